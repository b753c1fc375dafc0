"""ROS messages. rosbags decodes packets and images; what comes by the million is cut out in bulk.

ROS 1 packs fields tightly. ROS 2 (CDR) has four bytes of preamble, then aligns each to its size.
"""

import struct
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import kernel
from evstudio.recordings.formats.decoder import Room
from evstudio.recordings.formats.reader import Columns
from evstudio.recordings.formats.ros.bag import Damaged
from evstudio.recordings.streams import IMU_DTYPE, STANDARD_GRAVITY, Frame

PACKET_KINDS = ("event_camera_msgs/EventPacket", "event_array_msgs/EventArray")

_PACKET = "event_camera_msgs/msg/EventPacket"
_PACKET_FIELDS = """std_msgs/Header header
uint32 height
uint32 width
uint64 seq
uint64 time_base
string encoding
bool is_bigendian
uint8[] events"""
_HEADER = struct.Struct("<4xIII")
_SIZES = struct.Struct("<III")
_LITTLE_ENDIAN_CDR = 1
_IMU_BYTES = 37 * 8
_CHANNELS = {"mono8": 1, "8UC1": 1, "rgb8": 3, "bgr8": 3, "8UC3": 3, "rgba8": 4, "bgra8": 4}


class Head(NamedTuple):
    """How images and both kinds of event message begin. The `length` of what follows is next."""

    t: int
    height: int
    width: int
    length: int
    end: int


class Messages:
    def __init__(self, is_ros1: bool) -> None:
        self._is_ros1 = is_ros1

    def head(self, data: memoryview) -> Head:
        t, at = self._header(data, 4)
        if at + _SIZES.size > len(data):
            raise Damaged
        height, width, length = _SIZES.unpack_from(data, at)
        return Head(t, height, width, length, at + _SIZES.size)

    def array(self, data: memoryview) -> tuple[int, memoryview]:
        """The number of events in an `EventArray`, and their bytes."""
        head = self.head(data)
        size = 13 * head.length if self._is_ros1 else max(16 * head.length - 3, 0)
        if not 0 <= len(data) - head.end - size < 4:
            raise Damaged
        return head.length, data[head.end :]

    def events(self, arrays: list[tuple[int, memoryview]], room: Room) -> Columns:
        events, start = room(sum(count for count, _ in arrays)), 0
        stride, shift = (13, 0) if self._is_ros1 else (16, 2)
        for count, data in arrays:
            _unpack(np.frombuffer(data, np.uint8), stride, shift, start, count, *events)
            start += count
        return events

    def packet(self, data: memoryview) -> Any:
        return self._decode(data, _PACKET)

    def sample(self, data: memoryview) -> tuple[int, memoryview]:
        """An `Imu`'s time, and its numbers."""
        t, at = self._header(data, 8)
        if at + _IMU_BYTES > len(data):
            raise Damaged
        return t, data[at : at + _IMU_BYTES]

    def imu(self, samples: list[tuple[int, memoryview]]) -> NDArray[np.void]:
        """Orientation, rotation and acceleration each come with a covariance of nine numbers."""
        imu = np.zeros(len(samples), IMU_DTYPE)
        if samples:
            numbers = np.frombuffer(b"".join(data for _, data in samples), "<f8").reshape(-1, 37)
            imu["t"] = [t for t, _ in samples]
            with np.errstate(all="ignore"):
                imu["rotation_deg_s"] = np.degrees(numbers[:, 13:16])
                imu["acceleration_g"] = numbers[:, 25:28] / STANDARD_GRAVITY
        return imu

    def frame(self, data: memoryview) -> Frame | None:
        """An `Image` as 8-bit grey or RGB, or None if it is of some other encoding."""
        image = self._decode(data, "sensor_msgs/msg/Image")
        encoding = image.encoding
        if encoding.startswith("bayer_"):
            encoding = "mono8" if encoding.endswith("8") else "mono16"
        depth = 2 if encoding == "mono16" else _CHANNELS.get(encoding, 0)
        if not depth:
            return None
        if len(image.data) != image.height * image.step or image.step < image.width * depth:
            raise Damaged
        rows = image.data.reshape(image.height, image.step)[:, : image.width * depth]
        pixels = rows.reshape(image.height, image.width, depth)
        if depth < 3:
            pixels = pixels[..., 0 if image.is_bigendian else depth - 1]
        else:
            pixels = pixels[..., :3] if encoding.startswith("rgb") else pixels[..., 2::-1]
        return Frame(self.head(data).t, pixels.copy())

    def _header(self, data: memoryview, next_field_bytes: int) -> tuple[int, int]:
        """The stamp in µs, and where the field after the header begins."""
        if len(data) < _HEADER.size or not (self._is_ros1 or data[1] == _LITTLE_ENDIAN_CDR):
            raise Damaged
        seconds, nanoseconds, name_bytes = _HEADER.unpack_from(data)
        end = _HEADER.size + name_bytes
        padding = 0 if self._is_ros1 else -(end - 4) % next_field_bytes
        return seconds * 10**6 + nanoseconds // 1000, end + padding

    def _decode(self, data: memoryview, kind: str) -> Any:
        types = _types(self._is_ros1)
        try:
            return (types.deserialize_ros1 if self._is_ros1 else types.deserialize_cdr)(data, kind)
        except Exception as error:  # Its generated code fails in many ways.
            raise Damaged from error


@cache
def _types(is_ros1: bool) -> Any:
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    types = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    types.register(get_types_from_msg(_PACKET_FIELDS, _PACKET))
    return types


@kernel
def _uint16(data: NDArray[np.uint8], at: int) -> int:
    i = np.uint64(at)  # Unsigned, or each index is tested for being negative.
    return int(data[i] | data[i + np.uint64(1)] << 8)


@kernel
def _unpack(
    data: NDArray[np.uint8],
    stride: int,
    shift: int,
    start: int,
    count: int,
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
) -> None:
    """x, y (16 bits each), seconds, nanoseconds (32), polarity (8).

    In CDR, all but the first event's x and y move up by `shift`, into the padding before them.
    """
    for i in range(count):
        at, n = i * stride, np.uint64(start + i)
        seconds = _uint16(data, at + 4) | _uint16(data, at + 6) << 16
        nanoseconds = _uint16(data, at + 8) | _uint16(data, at + 10) << 16
        t[n], p[n] = seconds * 10**6 + nanoseconds // 1000, data[np.uint64(at + 12)] != 0
        at = max(at - shift, 0)
        x[n], y[n] = _uint16(data, at), _uint16(data, at + 2)
