"""The four kinds of packet, to and from their flatbuffers."""

from typing import Any

import flatbuffers
import numpy as np
from flatbuffers.number_types import Int8Flags, Int16Flags, Int64Flags, Uint8Flags
from numpy.typing import NDArray

from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import kernel
from evstudio.recordings.events import Events
from evstudio.recordings.formats.aedat4 import flat
from evstudio.recordings.formats.aedat4.flat import Bytes, Damaged, find_list, slot, unsigned
from evstudio.recordings.formats.reader import MAX_STEP_BACK_US, MAX_TIME_US
from evstudio.recordings.sensor import MAX_SIDE_PX
from evstudio.recordings.streams import IMU_DTYPE, TRIGGER_DTYPE, TRIGGER_KINDS, Frame

EVENTS, FRAMES, IMU, TRIGGERS = KINDS = b"EVTS", b"FRME", b"IMUS", b"TRIG"
NAMES = {EVENTS: "events", FRAMES: "frames", IMU: "imu", TRIGGERS: "triggers"}

EVENT_BYTES = 16
_EVENT = np.dtype([("t", "<i8"), ("x", "<u2"), ("y", "<u2"), ("p", "?")], align=True)
_EVENTS_IDENTIFIER = int.from_bytes(EVENTS, "little")

SAMPLE_DTYPES = {IMU: IMU_DTYPE, TRIGGERS: TRIGGER_DTYPE}
_SCHEMAS = {
    IMU: np.dtype([("t", "<i8"), *((f"value{place}", "<f4") for place in range(10))]),
    TRIGGERS: TRIGGER_DTYPE,
}
"""The same bytes as `SAMPLE_DTYPES`, with a field for each of the flatbuffer's."""

# The frame's fields by number. Older files give the exposure only by its start and end.
_T, _START, _END, _EXPOSURE_START, _EXPOSURE_END, _FORMAT = range(6)
_WIDTH, _HEIGHT, _X, _Y, _PIXELS, _EXPOSURE = range(6, 12)
_FRAME_FORMATS = {0: (1, 1), 16: (3, 1), 24: (4, 1), 2: (1, 2), 18: (3, 2), 26: (4, 2)}
"""OpenCV's type numbers, with their channels and their bytes to a sample."""


def contents(kind: bytes, buffer: bytes) -> tuple[int, int, int]:
    """A packet's count, earliest time and latest time."""
    if kind == EVENTS:
        start, count = find_list(np.frombuffer(buffer, np.uint8), EVENT_BYTES)
        if buffer[8:12] != EVENTS or count < 0:
            raise Damaged
        earliest, latest, step_back = _span(np.frombuffer(buffer, np.int64, 2 * count, start))
        if step_back > MAX_STEP_BACK_US:
            raise Damaged
    elif kind == FRAMES:
        count, earliest = 1, unpack_frame(buffer).t
        latest = earliest
    else:
        t = unpack_samples(kind, buffer)["t"].tolist() if kind in KINDS else []
        count, earliest, latest = len(t), min(t, default=0), max(t, default=0)
    if earliest <= -MAX_TIME_US or latest >= MAX_TIME_US:
        raise Damaged
    return count, earliest, latest


@kernel
def _span(words: NDArray[np.int64]) -> tuple[int, int, int]:
    """The events' earliest time, their latest, and the most by which one is late."""
    earliest = latest = words[0] if len(words) else 0
    step_back = 0
    for i in range(len(words) // 2):
        earliest, latest = min(earliest, words[2 * i]), max(latest, words[2 * i])
        step_back = max(step_back, latest - words[2 * i])
    return earliest, latest, step_back


def whole_events(start_of_buffer: bytes) -> bytes:
    """A packet of the whole events in the start of a cut-off one."""
    start, count = find_list(np.frombuffer(start_of_buffer, np.uint8), 0)
    count = min(count, (len(start_of_buffer) - start) // EVENT_BYTES)
    if start_of_buffer[8:12] != EVENTS or count <= 0:
        raise Damaged
    size = EVENT_BYTES * count
    return flat.list_head(EVENTS, count, size) + start_of_buffer[start : start + size]


def pack_events(events: Events) -> memoryview:
    # No kernel here: loading the first takes a second, and a recorder must not stall.
    buffer = np.zeros(flat.LIST_HEAD.size + EVENT_BYTES * len(events), np.uint8)
    head = flat.list_head(EVENTS, len(events), EVENT_BYTES * len(events))
    buffer.data[: len(head)] = head
    records = buffer[len(head) :].view(_EVENT)
    records["t"], records["x"], records["y"], records["p"] = events.t, events.x, events.y, events.p
    return buffer.data


@kernel
def unpack_events(
    data: Bytes,
    expected: NDArray[np.int64],
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
) -> bool:
    """Copy the events of flatbuffers that lie end to end. False if any is not as expected.

    `expected` has a row for each: its count, its first time and its last, and the shift that those
    include. The columns have room for the sum of the counts.
    """
    at = filled = 0
    for packet in range(len(expected)):
        buffer = data[at : at + 4 + unsigned(data, at, 4)]
        start, count = find_list(buffer, EVENT_BYTES)
        if count != expected[packet, 0] or unsigned(buffer, 8, 4) != _EVENTS_IDENTIFIER:
            return False
        words: Any = buffer[start : start + EVENT_BYTES * count].view(np.int64)
        part = slice(filled, filled + count)
        _, t_first, t_last, shift = expected[packet]
        latest = _split(words, shift, t_first, t[part], x[part], y[part], p[part])
        if latest - MAX_STEP_BACK_US > t_last:
            return False
        at += len(buffer)
        filled += count
    return at == len(data)


@kernel
def _split(
    words: NDArray[np.int64],
    shift: int,
    latest: int,
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
) -> int:
    """Two words to an event: t, then x | y << 16 | p << 32.

    Returns the latest time, or an impossible one if time steps back too far from `latest` on.
    """
    for i in range(len(t)):
        t[i], rest = words[2 * i] + shift, words[2 * i + 1]
        x[i], y[i], p[i] = rest, rest >> 16, (rest >> 32) & 0xFF != 0
    backwards = t[0] < latest
    for i in range(len(t) - 1):
        backwards |= t[i + 1] < t[i]
    if not backwards:
        return int(t[-1])
    for time in t:
        if time < latest - MAX_STEP_BACK_US:
            return MAX_TIME_US + MAX_STEP_BACK_US
        latest = max(latest, time)
    return latest


def pack_samples(kind: bytes, samples: NDArray[np.void]) -> bytes:
    ours = np.ascontiguousarray(samples, SAMPLE_DTYPES[kind])
    return flat.pack_tables(kind, ours.view(_SCHEMAS[kind]))


def unpack_samples(kind: bytes, buffer: bytes) -> NDArray[np.void]:
    """IMU samples or triggers."""
    samples = flat.unpack_tables(buffer, kind, _SCHEMAS[kind]).view(SAMPLE_DTYPES[kind])
    if kind == TRIGGERS and (samples["kind"].astype(np.uint8) >= len(TRIGGER_KINDS)).any():
        raise Damaged
    return samples


def _red_for_blue(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Plane by plane, which is four times as fast as copying `image[..., 2::-1]`."""
    return np.stack([image[..., channel] for channel in (2, 1, 0)], axis=-1)


def pack_frame(frame: Frame) -> bytes:
    pixels = frame.pixels
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)):
        raise InputError(f"A frame must be grey or RGB uint8, not {pixels.dtype} {pixels.shape}.")
    colour = pixels.ndim == 3
    builder = flatbuffers.Builder(pixels.size + 256)
    vector = builder.CreateByteVector((_red_for_blue(pixels) if colour else pixels).tobytes())
    builder.StartObject(_EXPOSURE + 1)
    for field in (_T, _START, _EXPOSURE_START):
        builder.PrependInt64Slot(field, frame.t, 0)
    for field in (_END, _EXPOSURE_END):
        builder.PrependInt64Slot(field, frame.t + frame.exposure_us, 0)
    builder.PrependInt64Slot(_EXPOSURE, frame.exposure_us, 0)
    builder.PrependUOffsetTRelativeSlot(_PIXELS, vector, 0)
    box = {_WIDTH: pixels.shape[1], _HEIGHT: pixels.shape[0], _X: frame.x, _Y: frame.y}
    for field, value in box.items():
        builder.PrependInt16Slot(field, value, 0)
    builder.PrependInt8Slot(_FORMAT, 16 if colour else 0, 0)
    builder.FinishSizePrefixed(builder.EndObject(), FRAMES)
    return bytes(builder.Output())


def unpack_frame(buffer: bytes) -> Frame:
    """As 8-bit grey or RGB: 16-bit samples keep their high byte, and alpha is dropped."""
    with flat.root_table(buffer, FRAMES) as table:
        t, opened, closed, exposure_us = (
            table.GetSlot(slot(field), 0, Int64Flags)
            for field in (_T, _EXPOSURE_START, _EXPOSURE_END, _EXPOSURE)
        )
        width, height, x, y = (
            table.GetSlot(slot(field), 0, Int16Flags) for field in (_WIDTH, _HEIGHT, _X, _Y)
        )
        layout = _FRAME_FORMATS.get(table.GetSlot(slot(_FORMAT), 0, Int8Flags))
        fits = 0 <= x < x + width <= MAX_SIDE_PX and 0 <= y < y + height <= MAX_SIDE_PX
        if not (layout and fits):
            raise Damaged
        samples = table.GetVectorAsNumpy(Uint8Flags, table.Offset(slot(_PIXELS)))
        image = samples.reshape(height, width, *layout)[..., -1]
    pixels = np.ascontiguousarray(image[..., 0]) if image.shape[2] == 1 else _red_for_blue(image)
    pixels.setflags(write=False)
    exposure_us = exposure_us or closed - opened
    return Frame(t, pixels, exposure_us if 0 <= exposure_us < 2**32 else 0, x, y)
