"""The words of a DAVIS that are not events: pixels of frames, IMU readings and input edges.

Bit 31 of the address is set on the first two. Bits 11 and 10 then tell a pixel's reset level (0),
its signal level (1) and an IMU reading (3) apart.
"""

import re

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel
from evstudio.recordings.streams import IMU_DTYPE, TRIGGER_DTYPE, TRIGGER_KINDS, Frame

Words = NDArray[np.uint32]
"""Rows of an address and a time."""

Numbers = NDArray[np.intp]

IMU_WORDS = 7
MAX_FRAME_WORDS = 2**23
"""The most that a frame may span, with the events among its pixels."""

NO_READOUT = (-9, -9, 0, 0, 0, 0, 0, 0, 0, 0)
"""The state of `find_frames` at the start of a file."""

_KIND, _READING = 0x8000_0C00, 0x7000_0000
_RESET, _SIGNAL, _IMU = 0x8000_0000, 0x8000_0400, 0x8000_0C00
_FALLING, _RISING = 0x402, 0x403


@kernel
def find_frames(
    words: Words, others: Numbers, first: int, last: bool, readout: NDArray[np.int64]
) -> tuple[NDArray[np.int64], bool]:
    """The frames that end here, as (t, first word, stop, exposure), and whether any was broken.

    Chips and shutters read pixels out in different orders. In all, the reset level moves along a
    line or on to the next, and leaps in both x and y only when a new frame begins. A frame is
    whole if it has as many signal levels as reset levels.
    """
    x, y, begun, start, stop, resets, signals, t_first, t, t_signal = readout
    frames, count, broken = np.empty((len(others) // 2 + 2, 4), np.int64), 0, False
    for i in others:
        address, now = np.int64(words[i, 0]), np.int64(words[i, 1])
        if address & _KIND == _RESET:
            column, row = (address >> 12) & 0x3FF, (address >> 22) & 0x1FF
            if abs(column - x) > 1 and abs(row - y) > 1:
                if 0 < resets == signals:
                    frames[count] = t, start, stop, (t_signal - t) & 0xFFFF_FFFF
                    count += 1
                # A recording begins in the middle of a frame as a rule.
                broken |= resets != signals and begun > 1
                begun, start, resets, signals, t_first = begun + 1, first + i, 0, 0, now
            x, y, resets = column, row, resets + 1
            # A global shutter opens after the last reset, and a rolling one with the first.
            t = t_first if signals else now
        elif address & _KIND == _SIGNAL:
            t_signal = t_signal if signals else now
            stop, signals = first + i + 1, signals + 1
    if last and 0 < resets == signals:
        frames[count] = t, start, stop, (t_signal - t) & 0xFFFF_FFFF
        count += 1
    readout[:] = x, y, begun, start, stop, resets, signals, t_first, t, t_signal
    return frames[:count], broken


def frame(words: Words, exposure_us: int, width: int) -> Frame | None:
    """Reset minus signal, from 10 bits to 8. It is mirrored, to match the addresses of events."""
    address = words[:, 0]
    resets, signals = address[address & _KIND == _RESET], address[address & _KIND == _SIGNAL]
    if not len(resets) == len(signals) > 0:
        return None
    both = np.concatenate([resets, signals]).astype(np.intp)
    x, y = width - 1 - ((both >> 12) & 0x3FF), (both >> 22) & 0x1FF
    left, top = int(x.min()), int(y.min())
    if left < 0:
        return None
    levels = np.zeros((2, y.max() - top + 1, x.max() - left + 1), np.int16)
    levels[(both >> 10) & 1, y - top, x - left] = both & 0x3FF
    pixels = ((levels[0] - levels[1]).clip(0) >> 2).astype(np.uint8)
    return Frame(0, pixels, exposure_us, left, top)


@kernel
def find_samples(words: Words, others: Numbers) -> tuple[Numbers, Numbers]:
    """The words at which IMU samples begin, and the input edges.

    A sample is seven readings in a row, numbered in bits 30 to 28.
    """
    starts, inputs = np.empty_like(others), np.empty_like(others)
    samples = edges = 0
    for i in others:
        if words[i, 0] < _RESET:
            inputs[edges] = i
            edges += 1
        elif words[i, 0] & (_KIND | _READING) == _IMU and i + IMU_WORDS <= len(words):
            whole = True
            for number in range(IMU_WORDS):
                whole &= words[i + number, 0] & (_KIND | _READING) == _IMU | number << 28
            starts[samples] = i
            samples += whole
    return starts[:samples], inputs[:edges]


def imu_steps(header: bytes, chip: str) -> tuple[float, float]:
    """One count in g and in °/s, by the ranges among jAER's settings, or else by its defaults."""

    def full_scale(setting: bytes, default: int) -> int:
        # The settings of the user's other cameras can be there too, under their names.
        own = header.find(b'key="%s.IMU.' % chip.encode())
        value = re.compile(b'"' + setting + rb'(\d{1,4})"')
        stated = value.search(header, max(own, 0)) or value.search(header)
        return int(stated[1]) if stated else default

    g, deg_s = full_scale(b"ImuAccelScaleG", 8), full_scale(b"GyroFullScaleDegPerSec", 1000)
    return g / 2**15, deg_s / 2**15


def imu(words: Words, starts: Numbers, step_g: float, step_deg_s: float) -> NDArray[np.void]:
    readings = words.take(2 * (np.arange(IMU_WORDS)[:, None] + starts))
    readings = (readings >> 12).astype(np.int16).astype(np.float32)
    samples = np.zeros(len(starts), IMU_DTYPE)
    samples["t"] = words.take(2 * starts + 1)
    samples["acceleration_g"] = readings[:3].T * step_g
    samples["temperature_c"] = readings[3] / 340 + 35
    samples["rotation_deg_s"] = readings[4:].T * step_deg_s
    return samples


def triggers(words: Words) -> NDArray[np.void]:
    """A DVS128, and older DAVIS logic, do not say which edge it was."""
    marks = np.empty(len(words), TRIGGER_DTYPE)
    marks["t"], marks["kind"] = words[:, 1], TRIGGER_KINDS.index("input pulse")
    marks["kind"][words[:, 0] == _RISING] = TRIGGER_KINDS.index("input rising")
    marks["kind"][words[:, 0] == _FALLING] = TRIGGER_KINDS.index("input falling")
    return marks
