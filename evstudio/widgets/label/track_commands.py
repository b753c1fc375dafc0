"""What the Track menu does to the selected track."""

from collections.abc import Callable
from functools import partial

from evstudio.recordings import track_edits
from evstudio.recordings.tracks import Keyframe, Track
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.value import follow
from evstudio.widgets.label.brush import Brush
from evstudio.widgets.label.grips import grown

NUDGES = {"nudge_left": (-1, 0), "nudge_right": (1, 0), "nudge_up": (0, -1), "nudge_down": (0, 1)}
GROWTHS = {"narrow": (-0.5, 0), "widen": (0.5, 0), "flatten": (0, -0.5), "heighten": (0, 0.5)}

Command = Callable[[Track, int], object]


class TrackCommands:
    def __init__(self, bench: Bench, brush: Brush) -> None:
        self._bench, self._brush = bench, brush
        self._document, self._playhead = bench.document, bench.playhead
        self._merging: int | None = None
        self._edits: dict[str, Command] = {
            "add_keyframe": partial(self._reshape, "Add keyframe", lambda shape, _: shape),
            "delete_keyframe": self._delete_keyframe,
            "outside": partial(self._switch, "Entry or exit", track_edits.with_absence_switched),
            "occluded": partial(self._switch, "Occlusion", track_edits.with_occlusion_switched),
            "next_class": self._next_class,
            "set_class": lambda track, _: self._set(track, class_name=brush.class_name.get()),
            "split": self._split,
            "merge": self._merge,
            "delete_track": self._delete,
        }
        for name, (dx, dy) in NUDGES.items():
            moved = partial(Keyframe.placed, dx=dx, dy=dy)
            self._edits[name] = partial(self._reshape, "Move label", moved)
        for name, (across, down) in GROWTHS.items():
            resized = partial(grown, across=across, down=down)
            self._edits[name] = partial(self._reshape, "Resize label", resized)
        self._others: dict[str, Command] = {
            "lock": lambda track, _: self._set(track, locked=not track.locked or None),
            "hide": lambda track, _: self._set(track, hidden=not track.hidden or None),
            "previous_keyframe": partial(self._go_to_keyframe, -1),
            "next_keyframe": partial(self._go_to_keyframe, 1),
        }
        for name, command in (self._edits | self._others).items():
            bench.on(name, partial(self._run, command))
        bench.on("new_label", self._new_label)
        bench.on("previous_track", partial(self._go_to_track, -1))
        bench.on("next_track", partial(self._go_to_track, 1))
        self._document.rewound.connect(self._forget_merge)
        follow(self._enable, bench.labelling, bench.recording, self._playhead.time)
        follow(self._enable, self._document.selected, self._document.labels)

    def select(self, track: Track) -> None:
        """And go to a moment at which it is in view."""
        self._document.selected.set(track.id)
        t = self._playhead.time.get()
        if not track.at(t):
            in_view = [keyframe.t for keyframe in track.keyframes if not keyframe.outside]
            self._playhead.seek(min(in_view, key=lambda other: abs(other - t), default=t))

    def _run(self, command: Command) -> None:
        try:
            # While it is dragged, the selected track is a preview that a key must not make real.
            if (track := self._document.selected_track()) and not self._document.dragging:
                command(track, self._playhead.time.get())
        finally:
            self._enable()

    def _enable(self) -> None:
        bench, t = self._bench, self._playhead.time.get()
        active = bench.labelling.get() and bench.recording.get()
        track = self._document.selected_track() if active else None
        free, here = track and self._brush.editable(), track.at(t) if track else None
        on_keyframe = track and track.nearest(t).t == t
        able = dict.fromkeys(self._edits, bool(free)) | {
            "add_keyframe": free and not (on_keyframe and here and here.fixed),
            "delete_keyframe": free and on_keyframe,
            "occluded": free and here,
            "split": free and track and track.span[0] < t < track.span[1],
            "lock": track,
            "hide": track,
            "previous_keyframe": track and track.span[0] < t,
            "next_keyframe": track and t < track.span[1],
        }
        for name, enabled in able.items():
            bench.enable(enabled, name)
        bench.enable(active, "new_label", "previous_track", "next_track")
        for name, on in {
            "outside": track and not here,
            "occluded": here and here.occluded,
            "merge": self._merging is not None,
            "lock": track and track.locked,
            "hide": track and track.hidden,
        }.items():
            bench.actions[name].setChecked(bool(on))

    def _edit(self, name: str, track: Track) -> None:
        self._document.edit(name, self._document.labels.get().with_track(track))

    def _set(self, track: Track, **fields: object) -> None:
        self._edit("Change track", track.model_copy(update=fields))

    def _switch(
        self, name: str, switch: Callable[[Track, int], Track], track: Track, t: int
    ) -> None:
        self._edit(name, switch(track, t))

    def _reshape(
        self, name: str, change: Callable[[Keyframe, int], Keyframe], track: Track, t: int
    ) -> None:
        keyframe = change(track_edits.keyframe_at(track, t), t)
        self._document.correct(name, track.with_keyframe(keyframe), t)

    def _new_label(self) -> None:
        at, recording = self._brush.pointer, self._bench.recording.get()
        assert recording
        height, width = recording.sensor.shape
        on_sensor = at and -0.5 <= at.x < width and -0.5 <= at.y < height
        x, y = (at.x, at.y) if at and on_sensor else (width / 2, height / 2)
        track = self._brush.new_track(self._brush.shape_at(x, y))
        self._edit("Draw label", track)
        self._document.selected.set(track.id)

    def _delete_keyframe(self, track: Track, t: int) -> None:
        if rest := track.without_keyframe(t):
            self._edit("Delete keyframe", rest)
        else:
            self._delete(track, t)

    def _delete(self, track: Track, _: int) -> None:
        self._document.edit("Delete track", self._document.labels.get().without_tracks(track.id))

    def _next_class(self, track: Track, _: int) -> None:
        labels = self._document.labels.get().with_class(track.class_name)
        name = labels.classes[labels.class_number(track.class_name) % len(labels.classes)]
        self._set(track, class_name=name)

    def _split(self, track: Track, t: int) -> None:
        labels = self._document.labels.get()
        self._document.edit("Split track", track_edits.split(labels, track, t))
        self._document.selected.set(labels.next_id())

    def _merge(self, track: Track, _: int) -> None:
        """The first press chooses the track that stays, and the second the one that joins it."""
        labels = self._document.labels.get()
        first, self._merging = labels.track(self._merging), None
        self._bench.notice.set(None)
        if first is None or first.locked:
            self._merging = track.id
            self._bench.tell(
                f"Select the other track, and press {self._bench.keys('merge')} again."
            )
        elif first.id != track.id:
            self._document.edit("Merge tracks", track_edits.merged(labels, first, track))
            self._document.selected.set(first.id)

    def _forget_merge(self) -> None:
        self._merging = None

    def _go_to_keyframe(self, direction: int, track: Track, t: int) -> None:
        times = [keyframe.t for keyframe in track.around(t, t)[::direction]]
        self._playhead.pause()
        self._playhead.seek(next((other for other in times if direction * (other - t) > 0), t))

    def _go_to_track(self, direction: int) -> None:
        tracks = self._document.labels.get().drawn[::direction]
        ids = [track.id for track in tracks]
        selected = self._document.selected.get()
        if tracks:
            self.select(tracks[(ids.index(selected) + 1) % len(ids) if selected in ids else 0])
