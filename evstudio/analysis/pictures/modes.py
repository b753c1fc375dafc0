"""The 2D view modes. A new one is a function and a line in `MODES`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evstudio.analysis.palette import Palette
from evstudio.analysis.pictures.display import Display, ModeName
from evstudio.analysis.pictures.layers import Layer
from evstudio.analysis.representations import event_counts, latest_events, time_surface
from evstudio.recordings.events import Events

FADED_AFTER_TAUS = 5


@dataclass(frozen=True)
class Mode:
    """`duration` names the field of `Display` that sets how far back the mode looks."""

    layer: Callable[[Events, int, Display, Palette], Layer]
    duration: Literal["tau_us", "window_us"]
    needs_colour: bool = False
    split: bool = False

    def reach_us(self, display: Display) -> int:
        fades = self.duration == "tau_us"
        return FADED_AFTER_TAUS * display.tau_us if fades else display.window_us


def _time_surface(events: Events, t: int, display: Display, palette: Palette) -> Layer:
    return Layer.signed(time_surface(events, display.tau_us, t), palette)


def _polarity(events: Events, t: int, display: Display, palette: Palette) -> Layer:
    signs = np.append(events.p * np.float32(2) - 1, np.float32(0))
    return Layer.signed(signs[latest_events(events)], palette)


def _counts(events: Events, t: int, display: Display, palette: Palette) -> Layer:
    off, on = event_counts(events)
    counts = off + on
    # The top of the scale ignores the busiest few pixels, which may be hot.
    top = max(2, round(float(np.percentile(counts[counts > 0], 99)))) if len(events) else 2
    ink = (np.minimum(counts, top) * (255 / top)).astype(np.uint8)
    colours = palette.ramp(256)
    legend = [("1 event", colours[255 // top]), (f"{top} or more", colours[-1])]
    return Layer((counts > 0).astype(np.float32), ink, colours, legend)


def _colour_events(events: Events, t: int, display: Display, palette: Palette) -> Layer:
    sensor = events.sensor
    legend = list(zip(sensor.channels, palette.channels, strict=True))
    surface = time_surface(events, display.tau_us, t)
    return Layer(surface, sensor.channel_map(), palette.channels, legend)


MODES: dict[ModeName, Mode] = {
    "time-surface": Mode(_time_surface, "tau_us"),
    "counts": Mode(_counts, "window_us"),
    "polarity": Mode(_polarity, "window_us"),
    "colour-events": Mode(_colour_events, "tau_us", needs_colour=True),
    "four-channels": Mode(_time_surface, "tau_us", needs_colour=True, split=True),
}
