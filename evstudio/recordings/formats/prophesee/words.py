"""EVT2, EVT2.1 and EVT3: words that give an event, or set a part of the events that follow."""

from abc import ABC, abstractmethod
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel
from evstudio.recordings.formats.decoder import Place, Room
from evstudio.recordings.formats.reader import Columns, OpenFile
from evstudio.recordings.streams import TRIGGER_DTYPE, TRIGGER_KINDS

_TIME_HIGH, _TRIGGER = 8, 10
_Y, _X, _VECTOR_X, _VECTOR_12, _VECTOR_8, _TIME_LOW = 0, 2, 3, 4, 5, 6
_NO_TIME = -1
_ZERO, _ONE = np.uint64(0), np.uint64(1)
"""Indexes are unsigned, or each use is tested for being negative."""

_REPLACED = (np.arange(16) == _Y) * (0x7FF << 12) | (np.arange(16) == _TIME_LOW) * (0xFFF << 24)
"""By kind, the bits that an EVT3 word replaces in what `_unpack_evt3` holds."""

_EDGE_KINDS = np.array([TRIGGER_KINDS.index(f"input {edge}") for edge in ("falling", "rising")])


class Decoded(NamedTuple):
    events: Columns
    triggers: NDArray[np.void]
    state: Place


class Encoding(ABC):
    """A state begins with the high part of the time, and `start` is the one before any word."""

    word_bytes: int
    start: Place
    wrap_us = 0
    _invalid: int
    """Bit k is set if no word is of kind k."""

    def __init__(self, name: str) -> None:
        self.name = name

    def decode(
        self, data: bytes | memoryview, state: Place, room: Room, opened: OpenFile
    ) -> Decoded:
        """The events and triggers of whole words. What is odd about them is told to `opened`."""
        if state[0] == _NO_TIME:
            timed = np.flatnonzero(self._kinds(data) == _TIME_HIGH)
            cut = int(timed[0]) * self.word_bytes if len(timed) else len(data)
            untimed, _ = self._run(data[:cut], state, Columns.empty)
            data, state = data[cut:], untimed.state
            if len(untimed.events.t):
                opened.warn("untimed", "has events before its first time word: they were left out.")
        decoded, damaged = self._run(data, state, room)
        if damaged:
            opened.warn("words", f"has words that are not valid {self.name}: they were skipped.")
        return decoded

    def fits(self, data: bytes) -> bool:
        """Whether these words could be of this encoding, give or take some damage."""
        invalid = self._invalid >> self._kinds(data).astype(np.int64) & 1
        return bool(invalid.sum() <= 1 + len(invalid) // 8)

    def _run(self, data: bytes | memoryview, state: Place, room: Room) -> tuple[Decoded, int]:
        after = np.array(state, np.int64)
        edges = np.empty(len(data) // self.word_bytes, np.int64)
        events, edge_count, damaged = self._unpack(data, after, room, edges)
        triggers = np.empty(edge_count, TRIGGER_DTYPE)
        if edge_count:
            edges = edges[:edge_count]
            triggers["t"], triggers["kind"] = edges >> 1, _EDGE_KINDS[edges & 1]
        return Decoded(events, triggers, tuple(after.tolist())), damaged

    @abstractmethod
    def _kinds(self, data: bytes | memoryview) -> NDArray[Any]: ...

    @abstractmethod
    def _unpack(
        self, data: bytes | memoryview, state: NDArray[np.int64], room: Room, edges: NDArray[Any]
    ) -> tuple[Columns, int, int]:
        """The events, and how many triggers (as 2·t + level in `edges`) and damaged words."""


class Evt2(Encoding):
    """32-bit words. EVT2.1 pairs each with a mask of 32 pixels, in the half `mask_half`."""

    start = (_NO_TIME,)
    wrap_us = 2**34
    _invalid = 1 << 9 | 1 << 11 | 1 << 12 | 0b11110000

    def __init__(self, name: str, mask_half: int | None = None) -> None:
        super().__init__(name)
        self._mask_half = mask_half
        self.word_bytes = 4 if mask_half is None else 8

    def _halves(self, data: bytes | memoryview) -> tuple[NDArray[Any], NDArray[Any] | None]:
        words = np.frombuffer(data, "<u4", len(data) // 4)
        if self._mask_half is None:
            return words, None
        return words[1 - self._mask_half :: 2].copy(), words[self._mask_half :: 2].copy()

    def _kinds(self, data: bytes | memoryview) -> NDArray[Any]:
        return np.asarray(self._halves(data)[0] >> 28)

    def _unpack(
        self, data: bytes | memoryview, state: NDArray[np.int64], room: Room, edges: NDArray[Any]
    ) -> tuple[Columns, int, int]:
        words, masks = self._halves(data)
        is_event = words < 2 << 28
        count = (
            np.count_nonzero(is_event)
            if masks is None
            else np.bitwise_count(masks * is_event).sum()
        )
        events = room(int(count))
        return events, *_unpack_evt2(words, masks, self._invalid, state, *events, edges)


class Evt3(Encoding):
    """16-bit words. The state is the time's two parts, y, and a vector's polarity and x.

    Time words go on through a silence, so the 24-bit clock is unwrapped here, where they are seen.
    """

    word_bytes = 2
    start = (_NO_TIME, 0, 0, 0)
    _invalid = 1 << 9 | 1 << 11 | 1 << 12 | 1 << 13

    def decode(
        self, data: bytes | memoryview, state: Place, room: Room, opened: OpenFile
    ) -> Decoded:
        decoded = super().decode(data, state, room, opened)
        if decoded.state[0] >= 2**12:
            opened.warn("short clock", "has a 24-bit clock that wraps round: it was unwrapped.")
        return decoded

    def _kinds(self, data: bytes | memoryview) -> NDArray[Any]:
        return np.asarray(np.frombuffer(data, "<u2", len(data) // 2) >> 12)

    def _unpack(
        self, data: bytes | memoryview, state: NDArray[np.int64], room: Room, edges: NDArray[Any]
    ) -> tuple[Columns, int, int]:
        words = np.frombuffer(data, "<u2", len(data) // 2)
        events = room(_total(words, _events_by_evt3_word()))
        return events, *_unpack_evt3(words, self._invalid, state, *events, edges)


EVT2, EVT3 = Evt2("EVT2"), Evt3("EVT3")
EVT21, EVT21_LEGACY = Evt2("EVT2.1", mask_half=0), Evt2("EVT2.1", mask_half=1)


@cache
def _events_by_evt3_word() -> NDArray[np.uint8]:
    counts, values = np.zeros((16, 2**12), np.uint8), np.arange(2**12)
    counts[_X], counts[_VECTOR_12], counts[_VECTOR_8] = (
        1,
        np.bitwise_count(values),
        np.bitwise_count(values & 0xFF),
    )
    return counts.ravel()


@kernel
def _total(words: NDArray[np.uint16], counts: NDArray[np.uint8]) -> int:
    total = 0
    for i in range(len(words)):
        total += counts[words[i]]
    return total


@kernel
def _is_stray(words: NDArray[Any], at: np.int64, bits: int, high: int) -> bool:
    """Whether this time word leaps from `high`, though the next one follows on from `high`."""
    mask = (1 << bits) - 1
    if high != _NO_TIME and (np.int64(words[at]) - high) & mask > 2:
        for i in range(at + 1, len(words)):
            if words[i] >> bits == _TIME_HIGH:
                return bool((np.int64(words[i]) - high) & mask <= 2)
    return False


@kernel
def _unpack_evt2(
    words: NDArray[np.uint32],
    masks: NDArray[np.uint32] | None,
    invalid: int,
    state: NDArray[np.int64],
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
    edges: NDArray[np.int64],
) -> tuple[int, int]:
    """From the top bit down: kind (4 bits), then time high (28), or time low (6), x and y (11)."""
    high = state[0]
    i, n = _ZERO, _ZERO
    edge_count = damaged = 0
    while i < np.uint64(len(words)):
        word, i = np.int64(words[i]), i + _ONE
        kind, value = word >> 28, word & 0xFFFFFFF
        if kind < 2 and masks is not None:
            mask = np.int64(masks[i - _ONE])
            while mask:
                t[n], y[n], p[n] = high << 6 | value >> 22, word & 0x7FF, kind == 1
                x[n] = (word >> 11 & 0x7FF) + trailing_zeros(mask)
                mask, n = mask & (mask - 1), n + _ONE
        elif kind < 2:
            first = i - _ONE
            while i < np.uint64(len(words)) and words[i] < 2 << 28:
                i += _ONE
            for k in range(i - first):
                word = words[first + k]
                t[n + k], p[n + k] = high << 6 | word >> 22 & 0x3F, word >= 1 << 28
                x[n + k], y[n + k] = word >> 11 & 0x7FF, word & 0x7FF
            n += i - first
        elif kind == _TRIGGER:
            edges[edge_count] = 2 * (high << 6 | value >> 22) + (word & 1)
            edge_count += 1
        elif kind == _TIME_HIGH and not _is_stray(words, np.int64(i) - 1, 28, high):
            high = value
        else:
            damaged += bool(kind == _TIME_HIGH or invalid >> kind & 1)
    state[0] = high
    return edge_count, damaged


@kernel
def _unpack_evt3(
    words: NDArray[np.uint16],
    invalid: int,
    state: NDArray[np.int64],
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
    edges: NDArray[np.int64],
) -> tuple[int, int]:
    """Kind (4 bits), then a value (12): t = 4096·high + low, and an x has its polarity on top.

    Each event is first put in `t` alone, as `held` (time since `t0`, and y) above 12 bits of x.
    """
    high, low, row, column = state[0], state[1], state[2], state[3]
    t0, held = high << 12, low << 24 | row << 12
    rare = invalid | 1 << _VECTOR_X | 1 << _VECTOR_12 | 1 << _VECTOR_8 | 1 << _TRIGGER
    repeat = -1 if high == _NO_TIME else _TIME_HIGH << 12 | high & 0xFFF
    i, n = _ZERO, _ZERO
    edge_count = damaged = 0
    while True:
        # The common kinds come in random order, so this loop does not branch on them: each word
        # is written down as an event, and the count moves on only if it was one.
        while i < np.uint64(len(words)):
            word = np.int64(words[i])
            kind, value = word >> 12, word & 0xFFF
            if (rare | np.int64(word != repeat) << _TIME_HIGH) >> kind & 1:
                break
            held = held & ~_REPLACED[kind] | (value << 24 | value << 12) & _REPLACED[kind]
            if n < np.uint64(len(t)):
                t[n] = held | value
            i, n = i + _ONE, n + np.uint64(kind == _X)
        else:
            break
        if kind in (_VECTOR_12, _VECTOR_8):
            mask = value if kind == _VECTOR_12 else value & 0xFF
            while mask:
                t[n] = held | (column + trailing_zeros(mask)) & 0xFFF
                mask, n = mask & (mask - 1), n + _ONE
            column += 12 if kind == _VECTOR_12 else 8
        elif kind == _VECTOR_X:
            column = value
        elif kind == _TRIGGER:
            edges[edge_count] = 2 * (t0 + (held >> 24)) + (word & 1)
            edge_count += 1
        elif kind == _TIME_HIGH and not _is_stray(words, np.int64(i), 12, high):
            before = max(high, 0)
            wraps = (before >> 12) + ((before & 0xFFF) - value >= 2048)
            high, repeat = wraps << 12 | value, word
            held = ((high << 12) - t0) << 24 | held & 0xFFFFFF
        else:
            damaged += 1
        i += _ONE
    state[0], state[1], state[2], state[3] = high, held >> 24 & 0xFFF, held >> 12 & 0x7FF, column
    for k in range(len(t)):
        x[k], y[k], p[k] = t[k] & 0x7FF, t[k] >> 12 & 0x7FF, t[k] >> 11 & 1
        t[k] = t0 + (t[k] >> 24)
    return edge_count, damaged
