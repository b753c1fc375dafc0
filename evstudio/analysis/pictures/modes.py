"""The 2D view modes: every representation, and a few that are only for looking at."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from evstudio.analysis.pictures.display import Display, ModeName
from evstudio.analysis.pictures.layers import Layer, pixels_of
from evstudio.analysis.pictures.learned import learned_layer
from evstudio.analysis.pictures.looks import LOOKS, Moment
from evstudio.analysis.pictures.recomputed import recomputed_layer
from evstudio.analysis.pictures.reconstruction import UNCHANGED_GREY, colour_preview
from evstudio.analysis.representations.memory import Surface
from evstudio.analysis.representations.surfaces import fading, thinned
from evstudio.analysis.representations.table import REPRESENTATIONS, Representation

Duration = Literal["tau_us", "window_us", "memory_us"]


@dataclass(frozen=True)
class Mode:
    """Of `Display`, `duration` sets how far back the mode looks, and it also uses `fields`."""

    title: str
    about: str
    layer: Callable[[Moment], Layer]
    duration: Duration
    fields: tuple[str, ...] = ()
    needs_colour: bool = False
    needs_model: Literal["network", "detector"] | None = None
    by_class: bool = True
    split: bool = False
    reach_taus: int = Surface.REACH_TAUS
    lead_us: Callable[[Display], int] = lambda display: 0
    """How long before its span events begin to matter."""

    def span_us(self, display: Display) -> int:
        duration_us: int = getattr(display, self.duration)
        return duration_us if self.duration == "window_us" else self.reach_taus * duration_us


def _showing(representation: Representation) -> Mode:
    def layer(moment: Moment) -> Layer:
        tensor = representation.tensor(moment.events, moment.display, moment.start, moment.t + 1)
        return LOOKS[representation.look](tensor, moment)

    title, about, fields = representation.title, representation.about, representation.fields
    if surface := representation.surface:
        others = tuple(name for name in fields if name != "tau_us")
        return Mode(title, about, layer, "tau_us", others, reach_taus=surface.REACH_TAUS)
    return Mode(title, about, layer, "window_us", fields, lead_us=representation.lead_us)


def _time_surface(moment: Moment) -> Layer:
    """Drawn event by event: a tensor would cost a pass over every pixel, however few fired."""
    events = thinned(moment.events)
    cover = fading(events, moment.display.tau_us, moment.t)
    return Layer.polar(pixels_of(events), cover, events.p, moment.palette)


def _polarity(moment: Moment) -> Layer:
    events = thinned(moment.events)
    cover = np.ones(len(events), np.float32)
    return Layer.polar(pixels_of(events), cover, events.p, moment.palette)


def _colour_events(moment: Moment) -> Layer:
    layer, sensor, colours = _time_surface(moment), moment.events.sensor, moment.palette.channels
    legend = list(zip(sensor.channels, colours, strict=True))
    ink = sensor.channel_map().take(layer.pixels)
    return replace(layer, ink=ink, colours=colours, legend=legend)


def _colour_preview(moment: Moment) -> Layer:
    display, grey = moment.display, int(255 * UNCHANGED_GREY)
    scene = colour_preview(moment.events, display.memory_us, display.contrast, moment.t)
    nothing = Layer.signed(np.zeros(0, np.float32), moment.palette)
    return replace(nothing, legend=[("no recent change", (grey, grey, grey))], scene=scene)


_ALL: dict[str, Mode] = {name: _showing(line) for name, line in REPRESENTATIONS.items()}
_ALL |= {
    "time-surface": replace(_ALL["time-surface"], layer=_time_surface),
    "polarity": Mode("Polarity", "Each pixel's latest event: ON or OFF.", _polarity, "window_us"),
    "colour-events": Mode(
        "Colour events",
        "The time surface, with each pixel in the colour of its filter.",
        _colour_events,
        "tau_us",
        needs_colour=True,
    ),
    "four-channels": Mode(
        "Four channels",
        "The time surfaces of the four colour channels, side by side.",
        _time_surface,
        "tau_us",
        needs_colour=True,
        split=True,
    ),
    "colour-preview": Mode(
        "Colour preview",
        "The colours of what moves, reconstructed from the events alone.",
        _colour_preview,
        "memory_us",
        ("contrast",),
        needs_colour=True,
    ),
    "learned": Mode(
        "Learned",
        "The image that the trained network makes of the window's events.",
        learned_layer,
        "window_us",
        ("first_channel",),
        needs_model="network",
    ),
    "recomputed": Mode(
        "Recomputed",
        "Where the detector works to take in the window's events as one batch.",
        recomputed_layer,
        "window_us",
        needs_model="detector",
        by_class=False,
    ),
}
MODES: dict[ModeName, Mode] = {name: _ALL[name] for name in get_args(ModeName)}
