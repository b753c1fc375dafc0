"""Which of a table's columns hold t, x, y and p: as the user says, by name, or by their values."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evstudio.recordings.formats.reader import OpenFile
from evstudio.recordings.formats.tabular.names import ROLES, is_placeholder, role_of
from evstudio.recordings.reading import Ambiguous
from evstudio.recordings.sensor import MAX_SIDE_PX

MAX_UNNAMED = 8
"""More columns than this are not worked out from their values."""

Column = NDArray[Any]
_MAX_CHOICES = 6
_USUAL_ORDERS = ("txyp", "xytp", "xypt")
_MEANINGS = {"t": "time", "x": "x", "y": "y", "p": "polarity"}


class Places(NamedTuple):
    """The number of the column that holds each."""

    t: int
    x: int
    y: int
    p: int

    @property
    def order(self) -> str:
        return "".join(role for _, role in sorted(zip(self, ROLES, strict=True)))

    def option(self) -> str:
        """As `Reading.columns` says it."""
        roles = dict(zip(self, ROLES, strict=True))
        return ",".join(roles.get(place, "_") for place in range(max(self) + 1))


def find_columns(
    source: OpenFile, names: Sequence[str], sample: Callable[[int], Column | None]
) -> Places:
    """`sample` gives a column's first values, or None if they are not numbers."""
    if source.meta.columns is not None:
        return _stated(source, source.meta.columns, len(names))
    roles = [role_of(name) for name in names]
    free = [place for place, role in enumerate(roles) if role is None]
    if len(names) > 4 and free and _counts_rows(sample(free[0])):
        del free[0]
    options = []
    for role in ROLES:
        named = [place for place in range(len(names)) if roles[place] == role]
        guessed = free if not named and len(free) <= MAX_UNNAMED else []
        options.append(named or [place for place in guessed if _could_be(role, sample(place))])
    found = [
        Places(*places)
        for places in product(*(places[:MAX_UNNAMED] for places in options))
        if len(set(places)) == 4 and (places[1] < places[2] or "x" in roles or "y" in roles)
    ]
    if not found:
        raise source.error(f"does not hold events: {_lack(names, roles)}")
    if len(found) > 1 and "t" not in roles:
        rising = {place for place in options[0] if _rises(sample(place))}
        found = [places for places in found if places.t in rising] or found
    if len(found) > 1 and not any(roles):
        found = [places for places in found if places.order in _USUAL_ORDERS] or found
    if (t := sample(found[0].t)) is not None and not len(t):
        del found[1:]  # With no rows, it makes no difference.
    # A name that we do not know may well mean something else.
    if len(found) == 1 and all(roles[at] or is_placeholder(names[at]) for at in found[0]):
        return found[0]
    raise Ambiguous(
        f"{source.file.name} does not say which of its columns are t, x, y and p.",
        "columns",
        {places.option(): _described(places, names, sample) for places in found[:_MAX_CHOICES]},
    )


def _stated(source: OpenFile, stated: str, width: int) -> Places:
    names = stated.replace(",", " ").split()
    roles = [role_of(name) or name for name in names]
    if sorted(role for role in roles if role != "_") != sorted(ROLES):
        raise source.error(
            f"cannot be read with the columns {stated}: name each of t, x, y and p once, and "
            "put _ for any other."
        )
    if len(roles) > width:
        raise source.error(f"has {width} columns, not the {len(roles)} of {stated}.")
    return Places(*map(roles.index, ROLES))


def _could_be(role: str, values: Column | None) -> bool:
    if values is None:
        return False
    if role == "t" or not len(values):
        return True
    low, high = values.min(), values.max()
    fits = (
        (low >= -1 and high <= 1) or (low, high) == (1, 2)
        if role == "p"
        else low >= 0 and high <= MAX_SIDE_PX
    )
    return bool(fits) and (values.dtype.kind != "f" or np.array_equal(values, np.rint(values)))


def _rises(values: Column | None) -> bool:
    return values is not None and bool((values[1:] >= values[:-1]).all())


def _counts_rows(values: Column | None) -> bool:
    """Whether this is an index, such as pandas adds."""
    if values is None or not len(values):
        return False
    return values[0] in (0, 1) and np.array_equal(values, values[0] + np.arange(len(values)))


def _lack(names: Sequence[str], roles: Sequence[str | None]) -> str:
    if not all(map(is_placeholder, names)):
        missing = " or ".join(role for role in ROLES if role not in roles)
        listed = ", ".join(names)[:200]
        advice = " If it has, say which with --columns." if len(names) >= 4 else ""
        return f"it has no column for {missing}, only {listed}.{advice}"
    if len(names) < 4:
        return f"it has {len(names)} columns, and t, x, y and p take four."
    return (
        f"its {len(names)} columns do not look like a time, two whole pixel coordinates and a "
        "polarity. If they are, say which with --columns."
    )


def _described(places: Places, names: Sequence[str], sample: Callable[[int], Column | None]) -> str:
    parts = []
    for role, place in zip(ROLES, places, strict=True):
        values = sample(place)
        first = f" = {values[0]:.16g}" if values is not None and len(values) else ""
        parts.append(f"{_MEANINGS[role]}{first} ({names[place] or f'column {place + 1}'})")
    return ", ".join(parts)
