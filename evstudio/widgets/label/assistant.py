"""Snapping, tracking and proposing as jobs, and the review of what they give."""

from collections.abc import Callable, Collection
from functools import partial

from pydantic import Field
from PySide6.QtCore import QTimer

from evstudio.analysis import tracking
from evstudio.analysis.classification.model import ObjectModel
from evstudio.analysis.classification.objects import propose_objects
from evstudio.jobs.parameters import Parameters
from evstudio.jobs.progress import Progress
from evstudio.recordings.recording import Recording
from evstudio.recordings.review import confirmed, doubtful_moments
from evstudio.recordings.track_edits import keyframe_at
from evstudio.recordings.tracks import Keyframe, Track
from evstudio.widgets.common import wording
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.jobs import Job
from evstudio.widgets.common.value import follow
from evstudio.widgets.label.brush import Brush

WAIT_MS = 50


class Assistance(Parameters):
    after_snap: bool = Field(
        True, title="Track after a click", description="A click in a fruit snaps, and then tracks."
    )
    after_correction: bool = Field(
        True,
        title="Fit after a correction",
        description="Moving a tracked label fits the stretch between your keyframes again.",
    )


class Assistant:
    """The user may go on editing meanwhile. A result never replaces an edit: it is made again."""

    def __init__(self, bench: Bench, brush: Brush) -> None:
        self.settings = bench.preferences.remembered("assistance", Assistance())
        self._bench, self._brush, self._document = bench, brush, bench.document
        self._fits: dict[tuple[int, int | None], Job] = {}
        self._proposing: Job | None = None
        self._snapping: Job | None = None
        bench.on_each(
            {
                "snap": self._snap_selected,
                "follow": lambda: self._fit(bench.document.selected.get() or 0, None, None),
                "propose": self._propose_circles,
                "propose_predicted": self._propose_predicted,
                "next_doubt": self._next_doubt,
                "accept": self._accept,
                "accept_all": partial(self._settle_all, True),
                "reject_all": partial(self._settle_all, False),
            }
        )
        self._document.corrected.connect(self._fit_around)
        self._document.rewound.connect(self._cancel_snap)
        self._document.tracks_rewound.connect(self._cancel_fits)
        self._document.labels.changed.connect(self._cancel_for_deleted)
        bench.jobs.changed.connect(self._enable)
        follow(self._enable, bench.labelling, bench.whole, bench.model, bench.playhead.time)
        follow(self._enable, self._document.labels, self._document.selected, self._document.problem)

    def snap_new(self, x: float, y: float) -> None:
        def begin(circle: Keyframe) -> None:
            track = self._brush.new_track(circle)
            step = self._document.edit("Snap label", self._document.labels.get().with_track(track))
            self._document.selected.set(track.id)
            if self.settings.get().after_snap:
                self._fit(track.id, None, step)

        self._snap(x, y, begin)

    def _snap_selected(self) -> None:
        def move(track_id: int, circle: Keyframe) -> None:
            if (track := self._document.labels.get().track(track_id)) and not track.locked:
                occluded = keyframe_at(track, circle.t).occluded
                circle = circle.model_copy(update={"occluded": occluded})
                self._document.correct("Snap label", track.with_keyframe(circle), circle.t)

        if track := self._brush.editable():
            shape = keyframe_at(track, self._bench.playhead.time.get())
            self._snap(shape.x, shape.y, partial(move, track.id))

    def _snap(self, x: float, y: float, then: Callable[[Keyframe], None]) -> None:
        bench = self._bench
        recording, t = bench.recording.get(), bench.playhead.time.get()

        def arrive(circle: Keyframe | None) -> None:
            if circle:
                then(circle)
            else:
                bench.read_out.set("No circle was found there. Drag to draw one.")

        self._cancel_snap()  # A double click is one.
        if recording:
            work = partial(_snap, recording, t, x, y)
            self._snapping = bench.jobs.start("Snapping", work, arrive)

    def _fit_around(self, track_id: int, t: int, step: object) -> None:
        track = self._document.labels.get().track(track_id)
        tracked = track and not all(keyframe.fixed for keyframe in track.around(t, t))
        if tracked and self.settings.get().after_correction:
            self._fit(track_id, t, step)

    def _fit(self, track_id: int, t: int | None, step: object) -> None:
        """Around the keyframe at `t`, or with None the whole. It may join the undo `step`."""
        recording, track = self._bench.whole.get(), self._document.labels.get().track(track_id)
        if not (recording and track) or track.locked:
            return
        if t is not None and not (track.nearest(t).t == t and track.nearest(t).fixed):
            return
        if t is None and not any(keyframe.fixed for keyframe in track.keyframes):
            start = keyframe_at(track, self._bench.playhead.time.get())
        else:
            start = None

        def work(progress: Progress) -> Track:
            if t is not None:
                return tracking.refit(recording, track, t, progress)
            return tracking.follow(
                recording, track.with_keyframe(start) if start else track, progress
            )

        def arrive(fitted: Track) -> None:
            labels, document = self._document.labels.get(), self._document
            now = labels.track(track_id)
            if job.progress.cancelled:
                return
            if document.dragging:
                QTimer.singleShot(WAIT_MS, document, partial(arrive, fitted))
            elif now and now.keyframes == track.keyframes and not now.locked:
                document.edit(
                    "Track", labels.with_track(now.with_keyframes(fitted.keyframes)), step
                )
                if t is None:
                    self._tell_of(fitted)
            else:
                self._fit(track_id, t, step)

        if earlier := self._fits.get((track_id, t)):
            earlier.cancel()
        job = self._bench.jobs.start(f"Tracking {track.class_name} {track.id}", work, arrive)
        self._fits[track_id, t] = job

    def _tell_of(self, track: Track) -> None:
        bench, (start, stop) = self._bench, track.span
        if start == stop:
            bench.warn("The object could not be followed from here. Try where it is clearer.")
        else:
            doubt = any(keyframe.doubt for keyframe in track.keyframes)
            advice = f" Press “{bench.keys('next_doubt')}” to see where it was unsure." * doubt
            length = wording.duration(stop - start)
            bench.read_out.set(
                f"Followed for {length}, in {len(track.keyframes)} keyframes.{advice}"
            )

    def _cancel_snap(self) -> None:
        if self._snapping:
            self._snapping.cancel()

    def _cancel_fits(self, track_ids: Collection[int]) -> None:
        for key in [key for key in self._fits if key[0] in track_ids]:
            self._fits.pop(key).cancel()

    def _cancel_for_deleted(self) -> None:
        """The next new track may get the same id, and must not be taken for this one."""
        labels = self._document.labels.get()
        self._cancel_fits({track_id for track_id, _ in self._fits if not labels.track(track_id)})

    def _propose_circles(self) -> None:
        self._propose(partial(tracking.propose_circles, class_name=self._brush.class_name.get()))

    def _propose_predicted(self) -> None:
        if isinstance(model := self._bench.model.get(), ObjectModel):
            self._propose(partial(propose_objects, model))

    def _propose(self, find: Callable[..., list[Track]]) -> None:
        bench, known = self._bench, self._document.labels.get().drawn
        start, stop = bench.playhead.selection.get() or bench.playhead.bounds
        work = partial(find, bench.whole.get(), start=start, stop=stop + 1, known=known)

        def arrive(found: list[Track]) -> None:
            self._document.edit("Propose", self._document.labels.get().with_proposals(found))
            keys = [bench.keys(name) for name in ("next_doubt", "accept", "delete_track")]
            advice = "Press “{}” to visit each, then “{}” to accept or “{}” to reject it."
            tracks = f"{len(found):,} tracks are" if found[1:] else "One track is"
            proposed = f"{tracks} proposed. {advice.format(*keys)}"
            bench.tell(proposed if found else "Nothing new was found.")

        self._proposing = bench.jobs.start("Proposing", lambda each: work(progress=each), arrive)

    def _next_doubt(self) -> None:
        playhead, document = self._bench.playhead, self._document
        moments = doubtful_moments(document.labels.get())
        if not moments:
            document.selected.set(None)  # Or a Delete out of habit takes the one just accepted.
            self._bench.tell("No doubtful moment or proposal is left.")
            return
        here = playhead.time.get(), document.selected.get() or 0
        t, track_id = next((moment for moment in moments if moment > here), moments[0])
        playhead.pause()
        playhead.seek(t)
        document.selected.set(track_id)

    def _accept(self) -> None:
        labels, track = self._document.labels.get(), self._document.selected_track()
        if track and labels.is_proposal(track.id):
            self._document.edit("Accept proposal", labels.accepted(track.id))
        elif track:
            sure = confirmed(track, self._bench.playhead.time.get())
            self._document.edit("Confirm stretch", labels.with_track(sure))

    def _settle_all(self, accept: bool) -> None:
        labels = self._document.labels.get()
        verdict = labels.accepted if accept else labels.without_tracks
        settled = verdict(*(track.id for track in labels.proposals))
        self._document.edit("Accept proposals" if accept else "Reject proposals", settled)

    def _enable(self) -> None:
        bench, labels = self._bench, self._document.labels.get()
        ready = bench.labelling.get() and bench.whole.get() and not self._document.problem.get()
        track = self._brush.editable() if ready else None
        idle = ready and not bench.jobs.is_running(self._proposing)
        unsure = track and track.nearest(bench.playhead.time.get()).doubt
        bench.enable(track, "follow")
        bench.enable(track and track.shape == "circle", "snap")
        bench.enable(idle, "propose")
        bench.enable(idle and isinstance(bench.model.get(), ObjectModel), "propose_predicted")
        bench.enable(ready, "next_doubt")
        bench.enable(track and (unsure or labels.is_proposal(track.id)), "accept")
        bench.enable(ready and labels.proposals, "accept_all", "reject_all")


def _snap(recording: Recording, t: int, x: float, y: float, _: Progress) -> Keyframe | None:
    return tracking.snap(recording, t, x, y)
