"""Making one rising clock from a file's times: wraps, resets, strays and jitter."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel
from evstudio.recordings.formats.reader import MAX_STEP_BACK_US, MAX_TIME_US, Columns

MAX_GAP_AT_WRAP_US = 60_000_000
"""A step back is a wrap if that leaves a silence shorter than this, and otherwise a reset."""

_UNSET = -MAX_TIME_US
_WRAPS, _RESETS, _STRAYS, _LATE = range(4)


@dataclass
class Clock:
    """Mends times piece by piece. `offset` and `latest` are all that it needs to go on."""

    wrap_us: int = 0
    offset: int = 0
    latest: int = _UNSET
    max_step_back_us: int = MAX_STEP_BACK_US

    def __post_init__(self) -> None:
        self._found = np.zeros(4, np.int64)

    @property
    def resets(self) -> int:
        return int(self._found[_RESETS])

    @property
    def late(self) -> int:
        """How many events came a little after later ones. They keep their times."""
        return int(self._found[_LATE])

    def mend(self, t: NDArray[np.int64], *others: NDArray[np.int64]) -> None:
        """Mend the events' times `t` in place, and those of `others` from the same stretch."""
        before, raw = (self.offset, self.latest), t.copy() if any(map(len, others)) else None
        gap = min(self.wrap_us // 2, MAX_GAP_AT_WRAP_US)
        self.offset, self.latest = _mend(
            t, self.offset, self.latest, self.wrap_us, gap, self.max_step_back_us, self._found
        )
        if raw is None:
            return
        for times in others:
            if self.offset == before[0]:
                times += self.offset
            else:
                # Each takes the offset of the event that is nearest on the file's clock.
                order = raw.argsort(kind="stable")
                later = raw[order].searchsorted(times).clip(1, max(len(raw) - 1, 1)) % len(raw)
                pair = order[later - 1], order[later]
                nearest = np.where(abs(raw[pair[0]] - times) <= abs(raw[pair[1]] - times), *pair)
                times += t[nearest] - raw[nearest]

    def notes(self) -> dict[str, str]:
        """What was done, by topic, in words that follow the file's name."""
        wraps, resets, strays, late = self._found.tolist()
        notes = {
            "wraps": wraps and f"has a clock that wraps round ({wraps:,}×): it was unwrapped.",
            "resets": resets
            and f"has a clock that restarts ({resets:,}×): later times were shifted to follow on.",
            "strays": strays and f"has stray times: {strays:,} events took their neighbour's.",
            "order": late and f"has steps back in time: {late:,} events were sorted into place.",
        }
        return {topic: note for topic, note in notes.items() if note}


def sort_by_time(events: Columns) -> None:
    """A stable sort in place, quick where few events are out of order."""
    if not _insert_late(*events):
        order = events.t.argsort(kind="stable")
        for column in events:
            column[:] = column[order]


@kernel
def _mend(
    t: NDArray[np.int64],
    offset: int,
    latest: int,
    wrap: int,
    wrap_gap: int,
    jitter: int,
    found: NDArray[np.int64],
) -> tuple[int, int]:
    if latest == _UNSET and len(t):
        latest = t[0] + offset
    if _steady(t, latest - offset, jitter):
        if offset:
            t += offset
        return offset, t[-1] if len(t) else latest
    for i in range(len(t)):
        now = t[i] + offset
        step = now - latest
        if abs(step) > jitter:
            following = t[i + 1] + offset if i + 1 < len(t) else now
            if wrap and wrap - jitter <= step < wrap:
                now -= wrap  # A late event from just before the last wrap.
            elif wrap and -jitter <= step + wrap < wrap_gap:
                offset, now = offset + wrap, now + wrap
                found[_WRAPS] += 1
            elif following >= latest - jitter and (step < 0 or following < now - jitter):
                now = latest
                found[_STRAYS] += 1
            elif step < 0:
                offset, now = offset - step, latest
                found[_RESETS] += 1
        found[_LATE] += now < latest
        t[i], latest = now, max(now, latest)
    return offset, latest


@kernel
def _steady(t: NDArray[np.int64], latest: int, jitter: int) -> bool:
    """Whether the times follow on from `latest` and never fall, as they nearly always do."""
    if len(t) == 0:
        return True
    falls = not 0 <= t[0] - latest <= jitter
    for i in range(len(t) - 1):
        falls |= t[i + 1] < t[i]
    return not falls


@kernel
def _insert_late(
    t: NDArray[np.int64], x: NDArray[np.uint16], y: NDArray[np.uint16], p: NDArray[np.bool_]
) -> bool:
    """Insertion sort, which gives up where it would take long."""
    moves_left = 8 * len(t)
    for i in range(1, len(t)):
        if t[i] < t[i - 1]:
            late, place = (t[i], x[i], y[i], p[i]), i
            while place and t[place - 1] > late[0]:
                place -= 1
                t[place + 1], x[place + 1] = t[place], x[place]
                y[place + 1], p[place + 1] = y[place], p[place]
            t[place], x[place], y[place], p[place] = late
            moves_left -= i - place
            if moves_left < 0:
                return False
    return True
