"""The pace and the size of a video, and its limits."""

import math
from pathlib import Path

from pydantic import Field

from evstudio.jobs.errors import InputError
from evstudio.jobs.parameters import Parameters
from evstudio.recordings.streams import EventSource, check_range

SUFFIXES = {".mp4": "MP4 video", ".gif": "Animated GIF"}
MAX_FRAMES = 200_000
MAX_GIF_FPS = 50
"""Browsers slow a faster GIF down to ten frames a second."""
MAX_SIDE_DOTS = 8192
MAX_DOTS = 4096**2


class Video(Parameters):
    speed: float = Field(
        1.0,
        ge=0.001,
        le=10,
        title="Speed",
        description="Seconds of recording in each second of video.",
    )
    fps: int = Field(25, ge=1, le=120, title="Frame rate", description="Frames a second.")
    scale: int | None = Field(
        None,
        ge=1,
        le=32,
        title="Scale",
        description="Dots per pixel of the 2D view, each way. Automatic: about 600 dots high.",
    )

    @property
    def step_us(self) -> float:
        """The recording's time from one frame to the next."""
        return self.speed * 1e6 / self.fps

    def moments(
        self, source: EventSource, start: int | None = None, stop: int | None = None
    ) -> list[int]:
        """Each frame's time: the last microsecond of its step of `start <= t < stop`."""
        check_range(start, stop)
        first = source.t_first if start is None else max(start, source.t_first)
        end = source.t_last + 1 if stop is None else min(stop, source.t_last + 1)
        if end <= first:
            raise InputError(
                f"The time range lies outside the recording, which runs from {source.t_first} "
                f"to {source.t_last} µs."
            )
        count = math.ceil((end - first - 0.5) / self.step_us)
        if count > MAX_FRAMES:
            raise InputError(
                f"That video would have {count:,} frames, and the limit is {MAX_FRAMES:,}. "
                "Raise the speed, or choose a shorter time range."
            )
        return [min(first + round(n * self.step_us), end) - 1 for n in range(1, count + 1)]

    def check_format(self, out: Path) -> None:
        if out.suffix.lower() not in SUFFIXES:
            raise InputError(f"{out.name} must end in {' or '.join(SUFFIXES)}.")
        if out.suffix.lower() == ".gif" and self.fps > MAX_GIF_FPS:
            raise InputError(f"A GIF plays at most {MAX_GIF_FPS} frames a second, not {self.fps}.")


def check_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE_DOTS or width * height > MAX_DOTS:
        raise InputError(
            f"A picture of {width}×{height} dots is too large: the limit is {MAX_SIDE_DOTS} a side "
            f"and {MAX_DOTS:,} in all. Lower the scale or the size, or downsample."
        )
