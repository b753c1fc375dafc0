"""The unit of a table's times, and those times in whole microseconds."""

import numpy as np
from numpy.typing import NDArray

from evstudio.recordings.formats.tabular.columns import Column
from evstudio.recordings.reading import Ambiguous, TimeUnit

DECIMALS: dict[TimeUnit, int] = {"s": 6, "ms": 3, "us": 0, "ns": -3}
"""A time in the unit, times ten to this power, is in microseconds."""

_NAMES = {"s": "Seconds", "ms": "Milliseconds", "us": "Microseconds", "ns": "Nanoseconds"}
_EPOCH_S = 1.2e9, 4.2e9
"""Unix time from 2008, when event cameras went on sale, to 2103."""


def unit_from_values(t: Column, enough: bool) -> TimeUnit | None:
    """The only unit in which these first times are those of an event camera, if there is one.

    Unless they are `enough` (a whole block, or all), a short span proves nothing.
    """
    t = t[np.isfinite(t)]
    if not len(t):
        return "us"
    start, span = float(t[0]), float(t.max()) - float(t.min())
    dated = [
        unit
        for unit, decimals in DECIMALS.items()
        if _EPOCH_S[0] <= start * 10.0 ** (decimals - 6) < _EPOCH_S[1]
    ]
    if on_grid(t, 1):
        if dated == ["ms"]:
            # A date in milliseconds, where most events share a time, or a fortnight of uptime.
            return "us" if 2 * np.count_nonzero(t[1:] != t[:-1]) >= len(t) else None
        if dated == ["ns"]:
            return "ns"
        return "us" if span or enough else None
    if dated:
        return dated[0]
    brief = span < 1 and enough  # Unless in seconds, it all happened within a millisecond.
    if on_grid(t, 1e-3, slack=2e-6):
        # Seconds, milliseconds, or microseconds with a thousands separator, as in 886,494.
        return "s" if brief and (start < 1 or len(t) > 10_000 * span) else None
    if brief:
        return "s"
    ticks_in_microseconds = on_grid(t, 1e-6, slack=2e-9) and span < 3600
    return "s" if ticks_in_microseconds or (enough and len(t) > 10_000 * span) else None


def unit_question(file_name: str, t: Column) -> Ambiguous:
    t = t[np.isfinite(t)]
    span = float(t.max()) - float(t.min())
    return Ambiguous(
        f"{file_name} does not say in which unit its times are, such as {t[-1]:.16g}.",
        "time_unit",
        {
            unit: f"{_NAMES[unit]}: {len(t):,} events take {span * 10.0 ** (decimals - 6):.3g} s"
            for unit, decimals in DECIMALS.items()
        },
    )


def on_grid(t: Column, step: float, slack: float = 0) -> bool:
    """Whether all are multiples of `step`, but for `slack` and the rounding of floats."""
    if t.dtype.kind != "f" or (step == 1 and np.array_equal(t, np.rint(t))):
        return True
    steps = t.astype(np.float64).clip(-1e30, 1e30) / step
    allowed = slack / step + 2 * float(np.finfo(t.dtype).eps) * np.abs(steps)
    return bool((np.abs(steps - np.rint(steps)) <= allowed).all())


def in_microseconds(t: Column, unit: TimeUnit) -> NDArray[np.int64]:
    """To the nearest, with halves going up. The times must fit."""
    decimals = DECIMALS[unit]
    if t.dtype.kind != "f" or decimals < 0:
        whole = t.astype(np.int64, copy=False)
        if decimals < 0:
            return (whole + 500) // 1000
        return whole * 10**decimals if decimals else whole
    # Scaling a date in one step would round it a second time, by a quarter of a microsecond.
    floor = np.floor(t, dtype=np.float64)
    fraction = (t - floor) * 10**decimals + 0.5
    return np.asarray(floor.astype(np.int64) * 10**decimals + fraction.astype(np.int64))
