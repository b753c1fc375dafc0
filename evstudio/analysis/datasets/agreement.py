"""How well two labellings of one recording agree. Proposals label nothing, and are left out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.datasets.overlaps import Pair, Times, match_tracks, middle_of_longest
from evstudio.analysis.membership import classes_of
from evstudio.analysis.metrics import Scores, confusion
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.labels import Labels, Origin
from evstudio.recordings.orientation import UPRIGHT
from evstudio.recordings.recording import Recording
from evstudio.recordings.tracks import Span, Track


@dataclass(frozen=True)
class Unmatched:
    """A track that only one side has. It is in view at `worst_t`."""

    id: int
    class_name: str
    worst_t: int


@dataclass(frozen=True)
class PeriodOverlap:
    """The time that both give to a class, over the time that either does."""

    class_name: str
    time_overlap: float
    worst_t: int


@dataclass(frozen=True)
class EventAgreement:
    """`confusion` has A's class by row and B's by column: background, and then `classes`.

    `agreement` is None with no events, and `kappa` also where both give all events one class.
    """

    events: int
    agreement: float | None
    kappa: float | None
    classes: tuple[str, ...]
    confusion: list[list[int]]
    within_complete: bool


@dataclass(frozen=True)
class Agreement:
    pairs: list[Pair]
    only_a: list[Unmatched]
    only_b: list[Unmatched]
    periods: list[PeriodOverlap]
    recording_class: tuple[str | None, str | None]
    per_event: EventAgreement | None
    warnings: tuple[str, ...] = ()

    def to_json(self) -> dict[str, object]:
        return asdict(self)


def compare_files(
    a: Path | str | Labels,
    b: Path | str,
    recording: Recording | None = None,
    progress: Progress = SILENT,
) -> Agreement:
    """Compare two label files, each turned to the recording's orientation, or else to A's.

    `a` may be the recording's labels as they were read for it.
    """
    origin = recording and Origin.of(recording)
    sides, warnings = [], []
    for letter, side in zip("AB", (a, b), strict=True):
        labels = side if isinstance(side, Labels) else Labels.read(side)
        drawn_on = None if isinstance(side, Labels) else labels.recording
        origin = origin or drawn_on
        if drawn_on and origin and drawn_on.contradicts(origin):
            warnings.append(f"{letter} was drawn on another recording, and is compared as it is.")
        elif (
            drawn_on
            and origin
            and (drawn_on.orientation or UPRIGHT) != (origin.orientation or UPRIGHT)
        ):
            warnings.append(f"{letter} was drawn in another orientation, and was turned to fit.")
            labels = labels.turned_to(origin)
        sides.append(labels)
    return replace(compare(sides[0], sides[1], recording, progress), warnings=tuple(warnings))


def compare(
    a: Labels, b: Labels, recording: Recording | None = None, progress: Progress = SILENT
) -> Agreement:
    """Compare labels in the same orientation. With the recording, event by event too."""
    pairs = match_tracks(a.tracks, b.tracks, progress.part(0, 0.3))
    return Agreement(
        pairs=pairs,
        only_a=_unmatched(a.tracks, {pair.id_a for pair in pairs}),
        only_b=_unmatched(b.tracks, {pair.id_b for pair in pairs}),
        periods=list(_period_overlaps(a, b)),
        recording_class=(a.recording_class, b.recording_class),
        per_event=_per_event(a, b, recording, progress.part(0.3, 1)) if recording else None,
    )


def kappa(counts: NDArray[np.int64]) -> float | None:
    """Cohen's κ = (p − e) / (1 − e), where e = Σ row share · column share is chance agreement."""
    scores = Scores(counts)
    if not scores.events:
        return None
    chance = float((counts.sum(axis=0) / scores.events) @ (counts.sum(axis=1) / scores.events))
    return (scores.accuracy - chance) / (1 - chance) if chance < 1 else None


def _unmatched(tracks: Iterable[Track], matched: set[int]) -> list[Unmatched]:
    def in_view_at(track: Track) -> int:
        middle = sum(track.span) // 2
        shown = (keyframe.t for keyframe in track.keyframes if not keyframe.outside)
        return middle if track.at(middle) else next(shown, middle)

    left = (track for track in tracks if track.id not in matched)
    return [Unmatched(track.id, track.class_name, in_view_at(track)) for track in left]


def _covered(a: Sequence[Span], b: Sequence[Span]) -> tuple[Times, NDArray[np.bool_]]:
    """The times at which a range begins or is over, and which steps between them each covers."""
    ends = [np.array(spans, np.int64).reshape(-1, 2) + np.array([0, 1]) for spans in (a, b)]
    edges = np.unique(np.concatenate(ends))
    passed = [[np.sort(t).searchsorted(edges[:-1], "right") for t in side.T] for side in ends]
    return edges, np.array([begun > over for begun, over in passed])


def _period_overlaps(a: Labels, b: Labels) -> Iterator[PeriodOverlap]:
    for name in dict.fromkeys(period.class_name for period in a.periods + b.periods):
        spans = (
            [(period.start, period.stop) for period in side.periods if period.class_name == name]
            for side in (a, b)
        )
        edges, (in_a, in_b) = _covered(*spans)
        lengths, alone = np.diff(edges), in_a ^ in_b
        overlap = float(lengths[in_a & in_b].sum() / lengths[in_a | in_b].sum())
        yield PeriodOverlap(name, overlap, middle_of_longest(edges, alone if alone.any() else in_a))


def _per_event(a: Labels, b: Labels, recording: Recording, progress: Progress) -> EventAgreement:
    edges, covered = _covered(a.complete, b.complete)
    shared = [edges[step : step + 2].tolist() for step in np.flatnonzero(covered.all(axis=0))]
    size = max(len(a.classes), len(b.classes)) + 1
    own_numbers = np.zeros((size, size), np.int64)
    for start, stop in shared or [(None, None)]:
        for chunk in recording.chunks(start, stop):
            own_numbers += confusion(classes_of(chunk, a), classes_of(chunk, b), size)
            progress.report(int(own_numbers.sum()) / recording.count)
    # Each file numbers its classes in its own order.
    names = tuple(dict.fromkeys(a.classes + b.classes))
    rows, columns = ([0, *(names.index(name) + 1 for name in side.classes)] for side in (a, b))
    counts = np.zeros((len(names) + 1,) * 2, np.int64)
    counts[np.ix_(rows, columns)] = own_numbers[: len(rows), : len(columns)]
    scores = Scores(counts)
    agreement = scores.accuracy if scores.events else None
    return EventAgreement(
        scores.events, agreement, kappa(counts), names, counts.tolist(), bool(shared)
    )
