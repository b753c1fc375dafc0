"""Making one rising clock from a file's times: wraps, resets, strays and jitter."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel
from evstudio.recordings.formats.reader import MAX_STEP_BACK_US, MAX_TIME_US, Columns

MAX_GAP_AT_WRAP_US = 60_000_000
"""A step back is a wrap if that leaves a silence shorter than this, and otherwise a reset."""

MAX_STRAYS = 1024
"""The longest run of wrong times, as from a damaged sector, that is told from a reset."""

RESTARTS = "has a clock that restarts ({:,}×): later times were shifted to follow on."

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
        others = tuple(times for times in others if len(times))
        offset, latest = self.offset, self.latest
        if latest == _UNSET and len(t):
            latest = self._first_time(t)
        if _steady(t, latest - offset, self.max_step_back_us):
            for times in (t, *others) if offset else ():
                times += offset
            self.latest = int(t[-1]) if len(t) else latest
        else:
            raw = np.append(latest - offset, t) if others else t
            limits = self.wrap_us, self._gap_at_wrap_us, self.max_step_back_us
            self.offset, self.latest = _mend(t, offset, latest, *limits, self._found)
            for times in others:
                same = self.offset == offset
                times += offset if same else _shifts(times, raw, np.append(latest, t) - raw)
        if self.wrap_us and latest != _UNSET:
            # A frame can come after the wrap that it preceded, and a sample before any event does.
            almost_a_period = self.wrap_us - self._gap_at_wrap_us // 8
            for times in others:
                times[times > self.latest + almost_a_period] -= self.wrap_us
                times[times < latest - almost_a_period] += self.wrap_us

    @property
    def _gap_at_wrap_us(self) -> int:
        return min(self.wrap_us // 2, MAX_GAP_AT_WRAP_US)

    def _first_time(self, t: NDArray[np.int64]) -> int:
        """The first event's, unless that alone is far ahead: it would take all others along."""
        fall = int(t[0]) - int(t[min(1, len(t) - 1)])
        wraps = 0 <= self.wrap_us - fall < self._gap_at_wrap_us
        return int(t[int(fall > self.max_step_back_us and not wraps)])

    def notes(self) -> dict[str, str]:
        """What was done, by topic, in words that follow the file's name."""
        wraps, resets, strays, late = self._found.tolist()
        notes = {
            "wraps": wraps and f"has a clock that wraps round ({wraps:,}×): it was unwrapped.",
            "resets": resets and RESTARTS.format(resets),
            "strays": strays and f"has stray times: {strays:,} events took their neighbour's.",
            "order": late and f"has steps back in time: {late:,} events were sorted into place.",
        }
        return {topic: note for topic, note in notes.items() if note}


def _shifts(
    times: NDArray[np.int64], raw: NDArray[np.int64], shifts: NDArray[np.int64]
) -> NDArray[np.int64]:
    """What to add to another stream's times, given the events' own times and what they got."""
    stages = shifts[np.append(True, shifts[1:] != shifts[:-1])]
    falls = np.append(0, np.cumsum(np.diff(times) < -MAX_STEP_BACK_US))
    if falls[-1] + 1 == len(stages):
        return np.asarray(stages[falls])
    # The stream missed a stage, so each takes that of the event nearest on the file's clock.
    order = raw.argsort(kind="stable")
    later = raw[order].searchsorted(times).clip(1, len(raw) - 1)
    pair = order[later - 1], order[later]
    nearest = np.where(abs(raw[pair[0]] - times) <= abs(raw[pair[1]] - times), *pair)
    return np.asarray(shifts[nearest])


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
    strays_end = 0
    for i in range(len(t)):
        now = t[i] + offset
        step = now - latest
        if i < strays_end:
            now = latest
        elif abs(step) > jitter:
            if wrap and wrap - jitter <= step < wrap:
                now -= wrap  # A late event from just before the last wrap.
            elif wrap and -jitter <= step + wrap < wrap_gap:
                offset, now = offset + wrap, now + wrap
                found[_WRAPS] += 1
            else:
                strays_end = i + _count_strays(t[i:], latest - offset, jitter)
                if strays_end > i:
                    now = latest
                    found[_STRAYS] += strays_end - i
                elif step < 0:
                    offset, now = offset - step, latest
                    found[_RESETS] += 1
        found[_LATE] += now < latest
        t[i], latest = now, max(now, latest)
    return offset, latest


@kernel
def _count_strays(t: NDArray[np.int64], latest: int, jitter: int) -> int:
    """How many times pass before the clock leaps back to `latest`, or 0 if it does not."""
    away = abs(t[0] - latest)
    leap, falls = max(jitter, min(away // 2, 1_000_000)), 0
    for i in range(1, min(len(t), MAX_STRAYS + 1)):
        # After a reset, too, the clock gets there in the end, but by small steps.
        if -jitter <= t[i] - latest < leap // 2 and abs(t[i] - t[i - 1]) > leap:
            # Damage is short, random or nearly constant. Times that rise for long are real.
            if i < 4 or 4 * falls >= i or (falls == 0 and t[i - 1] - t[0] < away // 8):
                return i
            break
        falls += t[i] < t[i - 1] - jitter
    alone = len(t) > 1 and t[1] >= latest - jitter and (t[0] < latest or t[1] < t[0] - jitter)
    return 1 if alone else 0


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
