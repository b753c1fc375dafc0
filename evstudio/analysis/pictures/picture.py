"""One moment of a source, drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.palette import DARK, Palette, Rgb
from evstudio.analysis.pictures import mosaic
from evstudio.analysis.pictures.display import Display
from evstudio.analysis.pictures.layers import Layer, backdrop, paint
from evstudio.analysis.pictures.looks import Learned, Moment, milliseconds
from evstudio.analysis.pictures.modes import MODES
from evstudio.analysis.pictures.recent import affordable_start
from evstudio.analysis.representations import latest_events
from evstudio.jobs.errors import InputError
from evstudio.recordings.events import Events
from evstudio.recordings.streams import EventSource, Frame


@dataclass(frozen=True, eq=False)
class Picture:
    """An RGBA image, with what it was made from. `split` marks the four-channel mosaic."""

    image: NDArray[np.uint8]
    t: int
    events: Events
    frame: Frame | None
    legend: Sequence[tuple[str, Rgb]]
    split: bool

    def describe(self, x: int, y: int) -> str:
        """What lies at (x, y) of the image, in words. Empty outside the sensor."""
        sensor = self.events.sensor
        if not (0 <= x < self.image.shape[1] and 0 <= y < self.image.shape[0]):
            return ""
        if self.split:
            x, y = mosaic.sensor_pixel(sensor, x, y)
        here = self.events[(self.events.x == x) & (self.events.y == y)]
        parts = [f"x {x}, y {y}"]
        if sensor.colour:
            parts.append(sensor.channels[sensor.channel_tile()[y % 2, x % 2]])
        parts.append(f"{here.p.sum()} ON, {(~here.p).sum()} OFF")
        if len(here):
            parts.append(f"last {(self.t - here.t[-1]) / 1000:.1f} ms ago")
        if self.frame:
            row, column = y - self.frame.y, x - self.frame.x
            if 0 <= row < self.frame.pixels.shape[0] and 0 <= column < self.frame.pixels.shape[1]:
                levels = np.atleast_1d(self.frame.pixels[row, column])
                parts.append("frame " + " ".join(str(level) for level in levels))
        return " · ".join(parts)


def draw(
    source: EventSource,
    t: int,
    display: Display = Display(),
    palette: Palette = DARK,
    class_names: Sequence[str] = (),
    highlight: bool = False,
    learned: Learned | None = None,
) -> Picture:
    """The picture at time `t`, which includes the events at `t` itself.

    With `class_names`, events that have a class take its colour, and the background's turn grey.
    With `highlight`, the background's stay as they are. Of more than `recent.MAX_EVENTS` only the
    latest are drawn, and the legend says so. Modes that look into a model need `learned`.
    """
    mode = MODES[display.mode]
    sensor = source.sensor
    if mode.needs_colour and not sensor.colour:
        raise InputError(f"The {display.mode} mode needs a sensor with a colour layout.")
    start = t + 1 - mode.span_us(display)
    wanted = start - (learned.warm_up_us if learned and mode.needs_model else mode.lead_us(display))
    since = min(affordable_start(source, wanted, t + 1), t)
    events = source.events(since, t + 1)
    layer = mode.layer(Moment(events, max(start, since), t, display, palette, learned))
    by_class = mode.by_class and (class_names or highlight)
    if by_class and events.classes is not None and layer.scene is None:
        classes = np.append(events.classes, np.uint8(0))[latest_events(events).take(layer.pixels)]
        layer = _by_class(layer, classes, class_names, palette)
    frame = source.frame_at(t) if display.frames else None
    image = backdrop(sensor, palette, frame) if layer.scene is None else layer.scene
    paint(layer, image)
    if mode.split:
        image = mosaic.split(image, sensor, palette)
    legend = list(layer.legend)
    if since > wanted:
        shown = milliseconds(t + 1 - since)
        legend.append((f"too many events: only the last {shown}", palette.neutral))
    return Picture(image, t, events, frame, legend, mode.split)


def _by_class(
    layer: Layer, classes: NDArray[np.uint8], names: Sequence[str], palette: Palette
) -> Layer:
    """Without `names`, only the pixels that have a class change."""
    colours = [palette.of_class(number) for number in range(256)]
    if names:
        legend = list(zip(("background", *names), colours, strict=False))
        return replace(layer, ink=classes, colours=colours, legend=legend)
    # Class colours repeat, so a few of the inks hold them all.
    own = min(len(layer.colours), 256 - len(palette.classes))
    ink = np.where(
        classes, own + (classes - 1) % len(palette.classes), np.minimum(layer.ink, own - 1)
    )
    return replace(layer, ink=ink, colours=[*layer.colours[:own], *palette.classes])
