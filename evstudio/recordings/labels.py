"""What is labelled in a recording. Labels are frozen; each edit gives a new value."""

import operator
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Self

from pydantic import Field, field_validator, model_validator

from evstudio.jobs.errors import InputError
from evstudio.recordings.orientation import UPRIGHT, Orientation
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.side_files import Record, SideFile
from evstudio.recordings.tracks import Keyframe, Span, Time, Track

if TYPE_CHECKING:  # Importing it loads numba, which would slow every command's start.
    from evstudio.recordings.recording import Recording

MAX_CLASSES = 255


class Origin(Record):
    """The recording that labels were drawn on, so that they follow a flip and a mismatch shows."""

    width: int
    height: int
    fingerprint: str
    orientation: Orientation | None = None

    @classmethod
    def of(cls, recording: Recording) -> Self:
        (height, width), turn = recording.sensor.shape, recording.meta.orientation
        orientation = None if turn == UPRIGHT else turn
        return cls(
            width=width, height=height, fingerprint=recording.fingerprint, orientation=orientation
        )

    def contradicts(self, other: Origin) -> bool:
        """Whether they are different recordings. An empty fingerprint fits any."""
        return len({self.fingerprint, other.fingerprint} - {""}) > 1


class Period(Record):
    """A class for all that happens from `start` to `stop`, both included."""

    class_name: str = Field(alias="class")
    start: Time
    stop: Time

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        _merged([(self.start, self.stop)])
        return self


class Labels(SideFile):
    """`classes` count from 1; 0 is background. In `complete` ranges every object is labelled.

    `proposals` are tracks that nobody has accepted yet: they label nothing. `recording_class` is
    that of the recording as a whole, and is not one of `classes`.
    """

    SUFFIX = ".labels.json"

    classes: tuple[str, ...] = Field((), max_length=MAX_CLASSES)
    complete: tuple[Span, ...] = ()
    tracks: tuple[Track, ...] = ()
    proposals: tuple[Track, ...] = Field((), exclude_if=operator.not_)
    periods: tuple[Period, ...] = Field((), exclude_if=operator.not_)
    recording_class: str | None = Field(None, alias="class")
    recording: Origin | None = None

    @field_validator("complete")
    @classmethod
    def _disjoint(cls, spans: tuple[Span, ...]) -> tuple[Span, ...]:
        return _merged(spans)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("a class is listed twice")
        if len({track.id for track in self.drawn}) < len(self.drawn):
            raise ValueError("two tracks have the same id")
        for period in self.periods:
            if period.class_name not in self.classes:
                raise ValueError(f'a period has the unlisted class "{period.class_name}"')
        for track in self.tracks:
            if track.class_name not in self.classes:
                raise ValueError(f'track {track.id} has the unlisted class "{track.class_name}"')
        return self

    @property
    def drawn(self) -> tuple[Track, ...]:
        """The tracks and the proposals."""
        return self.tracks + self.proposals

    def class_number(self, name: str) -> int:
        """A proposal's class may not be listed yet, and gets the next number."""
        return (*self.classes, name).index(name) + 1

    def is_proposal(self, track_id: int | None) -> bool:
        return any(track.id == track_id for track in self.proposals)

    def track(self, track_id: int | None) -> Track | None:
        return next((track for track in self.drawn if track.id == track_id), None)

    def next_id(self) -> int:
        return max((track.id for track in self.drawn), default=0) + 1

    def with_track(self, track: Track) -> Self:
        """With this track in place of the one or the proposal with its id, or else added."""
        proposed = self.is_proposal(track.id)
        tracks = {other.id: other for other in (self.proposals if proposed else self.tracks)}
        replaced = tuple((tracks | {track.id: track}).values())
        if proposed:
            return self.model_copy(update={"proposals": replaced})
        return self.with_class(track.class_name).model_copy(update={"tracks": replaced})

    def without_tracks(self, *ids: int) -> Self:
        """Without the tracks and proposals that have these ids."""
        gone = set(ids)
        tracks, proposals = (
            tuple(track for track in group if track.id not in gone)
            for group in (self.tracks, self.proposals)
        )
        return self.model_copy(update={"tracks": tracks, "proposals": proposals})

    def with_class(self, *names: str) -> Self:
        classes = tuple(dict.fromkeys((*self.classes, *names)))
        if len(classes) > MAX_CLASSES:
            raise InputError(f"Labels can have at most {MAX_CLASSES} classes.")
        return self.model_copy(update={"classes": classes})

    def with_class_renamed(self, old: str, new: str) -> Self:
        """If there is a class called `new` already, the two become one."""
        update: dict[str, object] = {
            group: tuple(
                each.model_copy(update={"class_name": new}) if each.class_name == old else each
                for each in getattr(self, group)
            )
            for group in ("tracks", "proposals", "periods")
        }
        classes = dict.fromkeys(new if name == old else name for name in self.classes)
        return self.model_copy(update=update | {"classes": tuple(classes)})

    def with_proposals(self, tracks: Iterable[Track]) -> Self:
        """With these added as proposals, under new ids."""
        numbered = enumerate(tracks, start=self.next_id())
        new = tuple(track.model_copy(update={"id": number}) for number, track in numbered)
        return self.model_copy(update={"proposals": self.proposals + new})

    def accepted(self, *ids: int) -> Self:
        """With these proposals made tracks."""
        waiting = {track.id: track for track in self.proposals}
        new = tuple(waiting.pop(number) for number in ids if number in waiting)
        update = {"tracks": self.tracks + new, "proposals": tuple(waiting.values())}
        return self.with_class(*(track.class_name for track in new)).model_copy(update=update)

    def with_period(self, period: Period) -> Self:
        periods = sorted((*self.periods, period), key=lambda each: each.start)
        return self.with_class(period.class_name).model_copy(update={"periods": tuple(periods)})

    def without_period(self, period: Period) -> Self:
        periods = tuple(other for other in self.periods if other != period)
        return self.model_copy(update={"periods": periods})

    def until(self, t: int) -> Self:
        """The labels up to `t`."""
        tracks = tuple(part for track in self.tracks if (part := track.until(t)))
        complete = tuple((start, min(stop, t)) for start, stop in self.complete if start <= t)
        periods = tuple(
            period.model_copy(update={"stop": min(period.stop, t)})
            for period in self.periods
            if period.start <= t
        )
        return self.model_copy(update={"tracks": tracks, "complete": complete, "periods": periods})

    def turned(self, turn: Orientation, sensor: Sensor) -> Self:
        """The labels of this sensor, after it is turned."""

        def moved(keyframe: Keyframe) -> Keyframe:
            x, y = turn.of_point(keyframe.x, keyframe.y, sensor)
            sizes = {"w": keyframe.h, "h": keyframe.w} if turn.transpose else {}
            return keyframe.model_copy(update={"x": round(x, 9), "y": round(y, 9), **sizes})

        return self.with_each_keyframe(moved)

    def turned_to(self, origin: Origin) -> Self:
        """Moved to where their objects lie, now that the recording is read as `origin` says."""
        drawn_on = self.recording or origin
        then, now = drawn_on.orientation or UPRIGHT, origin.orientation or UPRIGHT
        if then == now == UPRIGHT or drawn_on == origin:
            return self
        upright = self.turned(then.inverse(), Sensor(drawn_on.width, drawn_on.height))
        turned = upright.turned(now, now.inverse().of_sensor(Sensor(origin.width, origin.height)))
        return turned.model_copy(update={"recording": origin})

    def with_each_keyframe(self, change: Callable[[Keyframe], Keyframe]) -> Self:
        tracks, proposals = (
            tuple(
                track.model_copy(update={"keyframes": tuple(map(change, track.keyframes))})
                for track in group
            )
            for group in (self.tracks, self.proposals)
        )
        return self.model_copy(update={"tracks": tracks, "proposals": proposals})

    def with_complete(self, start: int, stop: int) -> Self:
        return self.model_copy(update={"complete": _merged((*self.complete, (start, stop)))})

    def without_complete(self, span: Span) -> Self:
        complete = tuple(other for other in self.complete if other != span)
        return self.model_copy(update={"complete": complete})


def _merged(spans: Iterable[Span]) -> tuple[Span, ...]:
    merged: list[Span] = []
    for start, stop in sorted(spans):
        if stop < start:
            raise InputError(f"the range from {start} to {stop} ends before it starts")
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(stop, merged[-1][1]))
        else:
            merged.append((start, stop))
    return tuple(merged)
