"""How each kind of tensor is drawn, with a legend that gives its scale."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.palette import Palette, Rgb
from evstudio.analysis.pictures.display import Display
from evstudio.analysis.pictures.layers import Layer, nonzero
from evstudio.analysis.representations.table import Look
from evstudio.recordings.events import Events

Tensor = NDArray[np.float32]

_FAINT_STEPS = 48
"""The start of a palette's scale is too close to its ground to tell a pixel from none."""


class Learned(Protocol):
    """A trained model, as far as it can be looked into."""

    @property
    def warm_up_us(self) -> int: ...

    def representation(self, events: Events) -> Tensor: ...

    def recomputed(self, events: Events, start: int, t: int) -> Tensor: ...


@dataclass(frozen=True, eq=False)
class Moment:
    """What a mode draws: the window from `start` to `t`. The events may begin earlier."""

    events: Events
    start: int
    t: int
    display: Display
    palette: Palette
    learned: Learned | None = None


def milliseconds(duration_us: float) -> str:
    return f"{_rounded(duration_us / 1000):g} ms"


def _polarity(tensor: Tensor, moment: Moment) -> Layer:
    return Layer.signed(tensor[0], moment.palette)


def _signed(tensor: Tensor, moment: Moment) -> Layer:
    layer, palette = _polarity(tensor, moment), moment.palette
    top = _top(layer.cover)
    legend = [(f"{top:+g} or more", palette.on), (f"{-top:+g} or less", palette.off)]
    return replace(layer, cover=_lifted(layer.cover, top), legend=legend)


def _amount(tensor: Tensor, moment: Moment) -> Layer:
    pixels, amounts = nonzero(tensor.sum(axis=0))
    top = max(2, round(_top(amounts)))
    marks = {"1 event": 1 / top, f"{top} or more": 1.0}
    return _ramped(pixels, amounts / np.float32(top), marks, moment.palette)


def _time(tensor: Tensor, moment: Moment) -> Layer:
    span_us = moment.t + 1 - moment.start
    marks = {f"{milliseconds(span_us)} ago": 0.0, f"{milliseconds(span_us / 2)} ago": 0.5}
    return _ramped(*nonzero(tensor.max(axis=0)), marks | {"now": 1.0}, moment.palette)


def _rank(tensor: Tensor, moment: Moment) -> Layer:
    marks = {"oldest or sparse": 0.0, "middle": 0.5, "newest": 1.0}
    return _ramped(*nonzero(tensor.max(axis=0)), marks, moment.palette)


def _bits(tensor: Tensor, moment: Moment) -> Layer:
    marks = {"early bins": 0.0, "last bin alone": 0.5, "every bin": 1.0}
    marks = marks if moment.display.bits > 1 else {"fired": 1.0}
    return _ramped(*nonzero(tensor[0]), marks, moment.palette)


def _bins(tensor: Tensor, moment: Moment) -> Layer:
    """The colour tells a pixel's mean bin, and its strength how much all its bins hold."""
    bins = len(tensor)
    pixels = np.flatnonzero(tensor.any(axis=0))
    totals, moments = np.zeros((2, len(pixels)), np.float32)
    for number, plane in enumerate(tensor):
        sizes = np.abs(plane.take(pixels))
        totals += sizes
        moments += number * sizes
    last = max(bins - 1, 1)
    marks = {f"bin {number + 1}": number / last for number in (0, bins // 2, bins - 1)}
    layer = _ramped(pixels, moments / totals / last, marks, moment.palette)
    return replace(layer, cover=_lifted(totals, _top(totals), floor=0.5))


def _cells(tensor: Tensor, moment: Moment) -> Layer:
    """Each histogram is stretched over its cell, in the colour of the stronger polarity."""
    cell, side = moment.display.cell_px, 2 * moment.display.radius_px + 1
    rows, columns = (
        (2 * np.arange(size) + 1) * side // (2 * cell) for size in moment.events.sensor.shape
    )
    off, on = tensor
    layer = Layer.signed(np.where(on >= off, on, -off)[rows].take(columns, axis=1), moment.palette)
    top = _top(layer.cover)
    legend = [(f"{name} {top:g} or more", colour) for name, colour in layer.legend]
    return replace(layer, cover=_lifted(layer.cover, top), legend=legend)


LOOKS: dict[Look, Callable[[Tensor, Moment], Layer]] = {
    "polarity": _polarity,
    "signed": _signed,
    "amount": _amount,
    "time": _time,
    "rank": _rank,
    "bits": _bits,
    "bins": _bins,
    "cells": _cells,
}


def _ramped(
    pixels: NDArray[np.intp], levels: Tensor, marks: dict[str, float], palette: Palette
) -> Layer:
    """Levels from 0 to 1 along the palette's scale. `marks` names some of them for the legend."""
    colours = _ramp(palette)
    ink = (np.minimum(levels, 1) * 255).astype(np.uint8)
    legend = [(name, colours[int(level * 255)]) for name, level in marks.items()]
    return Layer(pixels, np.ones(len(pixels), np.float32), ink, colours, legend)


@cache
def _ramp(palette: Palette) -> list[Rgb]:
    return palette.ramp(256 + _FAINT_STEPS)[_FAINT_STEPS:]


def _top(sizes: Tensor) -> float:
    """The top of a scale. It ignores the busiest few pixels, which may be hot."""
    if not len(sizes):
        return 1.0
    place = int(0.99 * (len(sizes) - 1))
    return _rounded(float(np.partition(sizes, place)[place]))


def _lifted(sizes: Tensor, top: float, floor: float = 0.0) -> Tensor:
    """Cover that rises with the square root, so that one event shows beside many."""
    return np.asarray(floor + (1 - floor) * np.sqrt(np.minimum(sizes, top) / top), np.float32)


def _rounded(value: float) -> float:
    return float(f"{value:.2g}") if value < 10 else round(value)
