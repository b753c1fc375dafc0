"""Labels: objects' tracks through a recording. They are frozen; each edit gives a new value."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, field_validator, model_validator

from evstudio.jobs.errors import InputError
from evstudio.recordings.orientation import Orientation
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.side_files import Record, SideFile

MAX_CLASSES = 255

Time = Annotated[int, Field(ge=-(2**62), le=2**62)]
Span = tuple[Time, Time]
"""A time range in microseconds, both ends included."""


class Keyframe(Record):
    """A centre in pixels, with a circle's `r` or a box's `w` and `h`. `outside` opens a gap.

    Pixel (0, 0) has its centre at x = 0, y = 0.
    """

    t: Time
    x: float
    y: float
    r: PositiveFloat | None = None
    w: PositiveFloat | None = None
    h: PositiveFloat | None = None
    outside: bool | None = None

    @property
    def half_size(self) -> tuple[float, float]:
        """How far the shape reaches from its centre, along x and y."""
        return (self.r, self.r) if self.r else ((self.w or 0) / 2, (self.h or 0) / 2)

    def distance(self, x: float, y: float) -> float:
        """How far a point is from the centre, where the outline lies at 1."""
        across, down = (x - self.x) / self.half_size[0], (y - self.y) / self.half_size[1]
        return math.hypot(across, down) if self.r else max(abs(across), abs(down))

    def placed(self, t: int, dx: float = 0, dy: float = 0, scale: float = 1) -> "Keyframe":
        """This shape at time `t`, moved and scaled, to a hundredth of a pixel."""
        sizes = {name: size * scale for name in "rwh" if (size := getattr(self, name))}
        values = {"x": self.x + dx, "y": self.y + dy, **sizes}
        rounded = {name: round(value, 2) for name, value in values.items()}
        return Keyframe.model_validate({"t": t, **rounded})


class Track(Record):
    """One object, from its first keyframe to its last, moving linearly between them."""

    id: int
    class_name: str = Field(alias="class")
    shape: Literal["circle", "box"] = "circle"
    keyframes: tuple[Keyframe, ...] = Field(min_length=1)

    @field_validator("keyframes")
    @classmethod
    def _in_time_order(cls, keyframes: tuple[Keyframe, ...]) -> tuple[Keyframe, ...]:
        ordered = tuple(sorted(keyframes, key=lambda keyframe: keyframe.t))
        for before, after in pairwise(ordered):
            if before.t == after.t:
                raise ValueError(f"two keyframes lie at t = {before.t}")
        return ordered

    @model_validator(mode="after")
    def _sized(self) -> Self:
        circle = self.shape == "circle"
        for keyframe in self.keyframes:
            given = tuple(size is not None for size in (keyframe.r, keyframe.w, keyframe.h))
            if given != (circle, not circle, not circle):
                sizes = "r, and no w or h" if circle else "w and h, and no r"
                raise ValueError(f"the {self.shape} at t = {keyframe.t} needs {sizes}")
        return self

    @property
    def span(self) -> Span:
        return self.keyframes[0].t, self.keyframes[-1].t

    def at(self, t: int) -> Keyframe | None:
        """Where the object is at `t`, or None before its entry, in a gap and after its exit."""
        index = bisect_right(self.keyframes, t, key=lambda keyframe: keyframe.t) - 1
        if index < 0 or t > self.span[1] or self.keyframes[index].outside:
            return None
        before = self.keyframes[index]
        if before.t == t:
            return before
        after = self.keyframes[index + 1]
        part = (t - before.t) / (after.t - before.t)
        values = {
            name: start + part * (getattr(after, name) - start)
            for name in "xyrwh"
            if (start := getattr(before, name)) is not None
        }
        return Keyframe(t=t, **values)

    def nearest(self, t: int) -> Keyframe:
        return min(self.keyframes, key=lambda keyframe: abs(keyframe.t - t))

    def stretches(self) -> list[tuple[Keyframe, Keyframe]]:
        """The pairs of neighbouring keyframes between which the object is in view."""
        return [pair for pair in pairwise(self.keyframes) if not pair[0].outside]

    def until(self, t: int) -> "Track | None":
        """The part up to `t`, or None if the track begins later."""
        kept = tuple(keyframe for keyframe in self.keyframes if keyframe.t < t)
        kept += (end,) if (end := self.at(t)) else ()
        return self.model_copy(update={"keyframes": kept}) if kept else None

    def with_keyframe(self, keyframe: Keyframe) -> "Track":
        """With this keyframe added, in place of any at the same time."""
        others = [other for other in self.keyframes if other.t != keyframe.t]
        return Track.model_validate({**dict(self), "keyframes": (*others, keyframe)})

    def without_keyframe(self, t: int) -> "Track | None":
        """Without the keyframe at `t`, or None if that was the only one."""
        others = tuple(other for other in self.keyframes if other.t != t)
        return self.model_copy(update={"keyframes": others}) if others else None


class Origin(Record):
    """The recording that labels were drawn on, so that they follow a flip and a mismatch shows."""

    width: int
    height: int
    fingerprint: str
    orientation: Orientation | None = None


class Labels(SideFile):
    """`classes` count from 1; 0 is background. In `complete` ranges every object is labelled."""

    SUFFIX = ".labels.json"

    classes: tuple[str, ...] = Field((), max_length=MAX_CLASSES)
    complete: tuple[Span, ...] = ()
    tracks: tuple[Track, ...] = ()
    recording: Origin | None = None

    @field_validator("complete")
    @classmethod
    def _disjoint(cls, spans: tuple[Span, ...]) -> tuple[Span, ...]:
        return _merged(spans)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("a class is listed twice")
        if len({track.id for track in self.tracks}) < len(self.tracks):
            raise ValueError("two tracks have the same id")
        for track in self.tracks:
            if track.class_name not in self.classes:
                raise ValueError(f'track {track.id} has the unlisted class "{track.class_name}"')
        return self

    def class_number(self, name: str) -> int:
        return self.classes.index(name) + 1

    def track(self, track_id: int | None) -> Track | None:
        return next((track for track in self.tracks if track.id == track_id), None)

    def next_id(self) -> int:
        return max((track.id for track in self.tracks), default=0) + 1

    def with_track(self, track: Track) -> Self:
        """With this track in place of the one with its id, or added. A new class is listed."""
        classes = tuple(dict.fromkeys((*self.classes, track.class_name)))
        if len(classes) > MAX_CLASSES:
            raise InputError(f"Labels can have at most {MAX_CLASSES} classes.")
        tracks = {other.id: other for other in self.tracks} | {track.id: track}
        return self.model_copy(update={"classes": classes, "tracks": tuple(tracks.values())})

    def without_track(self, track_id: int) -> Self:
        tracks = tuple(track for track in self.tracks if track.id != track_id)
        return self.model_copy(update={"tracks": tracks})

    def until(self, t: int) -> Self:
        """The labels up to `t`."""
        tracks = tuple(part for track in self.tracks if (part := track.until(t)))
        complete = tuple((start, min(stop, t)) for start, stop in self.complete if start <= t)
        return self.model_copy(update={"tracks": tracks, "complete": complete})

    def turned(self, turn: Orientation, sensor: Sensor) -> Self:
        """The labels of this sensor, after it is turned."""

        def moved(keyframe: Keyframe) -> Keyframe:
            x, y = turn.of_point(keyframe.x, keyframe.y, sensor)
            sizes = {"w": keyframe.h, "h": keyframe.w} if turn.transpose else {}
            return keyframe.model_copy(update={"x": round(x, 9), "y": round(y, 9), **sizes})

        tracks = tuple(
            track.model_copy(update={"keyframes": tuple(map(moved, track.keyframes))})
            for track in self.tracks
        )
        return self.model_copy(update={"tracks": tracks})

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
