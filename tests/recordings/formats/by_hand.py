"""Plain encoders of the formats that we only read, each written from its specification."""

import struct
from itertools import groupby

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore


def rows(events):
    return list(zip(*(c.tolist() for c in (events.t, events.x, events.y, events.p)), strict=True))


def header(*lines):
    return "".join(f"% {line}\n" for line in lines).encode()


def _vectors(events):
    """(t, y, p, xs): neighbours that differ only by a rising x within 32 aligned pixels."""
    for (t, y, p, _), group in groupby(rows(events), lambda e: (e[0], e[2], e[3], e[1] // 32)):
        xs = []
        for _, x, _, _ in group:
            if xs and x <= xs[-1]:
                yield t, y, p, xs
                xs = []
            xs.append(x)
        yield t, y, p, xs


def evt2(events, halves=None):
    """EVT2, or EVT2.1 with its `halves` in the "little" or the "legacy" order."""
    pairs, high = [], None
    for t, y, p, xs in _vectors(events):
        if t >> 6 != high:
            high = t >> 6
            pairs.append((8 << 28 | high % 2**28, 0))
        head = p << 28 | t % 64 << 22 | y
        if halves:
            pairs.append((head | xs[0] // 32 * 32 << 11, sum(1 << x % 32 for x in xs)))
        else:
            pairs += [(head | x << 11, 0) for x in xs]
    columns = {None: [0], "legacy": [0, 1], "little": [1, 0]}[halves]
    return np.array(pairs, "<u4")[:, columns].tobytes()


def evt3(events):
    words, high = [], None
    for t, y, p, xs in _vectors(events):
        for step in range(t >> 12 if high is None else high + 1, (t >> 12) + 1):
            words.append(0x8000 | step % 4096)
        high = t >> 12
        words += [0x6000 | t % 4096, y]
        if len(xs) == 1:
            words.append(0x2000 | p << 11 | xs[0])
        else:
            mask = sum(1 << x % 32 for x in xs)
            words += [0x3000 | p << 11 | xs[0] // 32 * 32, 0x4000 | mask % 4096]
            words += [0x4000 | mask >> 12 & 0xFFF, 0x5000 | mask >> 24]
    return np.array(words, "<u2").tobytes()


def dat(events, kind=12, bits=(14, 14)):
    pairs = [(t % 2**32, x | y << bits[0] | p << sum(bits)) for t, x, y, p in rows(events)]
    return bytes([kind, 8]) + np.array(pairs, "<u4").tobytes()


def nmnist(events):
    return b"".join(bytes([x, y]) + (p << 23 | t).to_bytes(3) for t, x, y, p in rows(events))


def payload(events, encoding):
    """An `EventPacket`'s time base and bytes."""
    first, listed = int(events.t[0]), rows(events)
    if encoding == "evt3":
        return 0, evt3(events)
    if encoding == "mono":
        words = [(t - first) * 1000 | x << 32 | y << 48 | p << 63 for t, x, y, p in listed]
        return first * 1000, np.array(words, "<u8").tobytes()
    if encoding == "libcaer":
        words = [1 | p << 1 | y << 2 | x << 17 | t % 2**31 << 32 for t, x, y, p in listed]
        return (first - first % 2**31) * 1000, np.array(words, "<u8").tobytes()
    words = []
    for t, x, y, p in listed:
        words += [t - first >> 12, 0x1000 | (t - first) % 4096, 0x2000 | x]
        vector = [0x4000 | p << 11 | y - y % 8, 0x5000 | 1 << y % 8]
        words += vector if t % 2 else [0x3000 | p << 11 | y]
    return first * 1000, np.array(words, "<u2").tobytes()


class BagMaker:
    """Collects messages, which rosbags serialises and writes."""

    def __init__(self, ros1=True):
        self.types = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
        self.ros1, self.messages = ros1, []
        sized = "std_msgs/Header header\nuint32 height\nuint32 width\n"
        for name, fields in {
            "dvs_msgs/msg/Event": "uint16 x\nuint16 y\nbuiltin_interfaces/Time ts\nbool polarity",
            "dvs_msgs/msg/EventArray": sized + "Event[] events",
            "event_camera_msgs/msg/EventPacket": sized
            + "uint64 seq\nuint64 time_base\nstring encoding\nbool is_bigendian\nuint8[] events",
        }.items():
            self.types.register(get_types_from_msg(fields, name))

    def new(self, kind, *fields):
        return self.types.types[kind.replace("/", "/msg/")](*fields)

    def time(self, t):
        return self.new("builtin_interfaces/Time", t // 10**6, t % 10**6 * 1000)

    def add(self, topic, kind, t, *fields):
        stamp = self.new("std_msgs/Header", *[0] * self.ros1, self.time(t), "cam" + "a" * (t % 8))
        message = self.new(kind, stamp, *fields)
        serialise = self.types.serialize_ros1 if self.ros1 else self.types.serialize_cdr
        data = bytes(serialise(message, message.__msgtype__))
        self.messages.append((t * 1000, topic, message.__msgtype__, data))

    def events(self, topic, events, encoding=None, each=97):
        for part in (events[start : start + each] for start in range(0, len(events), each)):
            head = int(part.t[-1]), *events.sensor.shape
            if encoding:
                base, data = payload(part, encoding)
                fields = 0, base, encoding, False, np.frombuffer(data, np.uint8)
                self.add(topic, "event_camera_msgs/EventPacket", *head, *fields)
            else:
                items = [
                    self.new("dvs_msgs/Event", x, y, self.time(t), p) for t, x, y, p in rows(part)
                ]
                self.add(topic, "dvs_msgs/EventArray", *head, items)
        return self

    def image(self, topic, t, pixels, encoding):
        data = pixels.view(np.uint8).reshape(len(pixels), -1)
        fields = *pixels.shape[:2], encoding, 0, data.shape[1], data.ravel()
        self.add(topic, "sensor_msgs/Image", t, *fields)

    def imu(self, topic, t, rotation, acceleration):
        spin, push = (self.new("geometry_msgs/Vector3", *v) for v in (rotation, acceleration))
        pose, spread = self.new("geometry_msgs/Quaternion", 0, 0, 0, 1), np.ones(9)
        self.add(topic, "sensor_msgs/Imu", t, pose, spread, spin, spread, push, spread)

    def save(self, path, compression=None, chunk_bytes=4_000):
        folder = path.with_name(path.name + "-folder")
        if self.ros1:
            writer = rosbag1.Writer(path)
            writer.chunk_threshold = chunk_bytes
            if compression:
                writer.set_compression(writer.CompressionFormat[compression])
        else:
            plugin = rosbag2.StoragePlugin["MCAP" if path.suffix == ".mcap" else "SQLITE3"]
            writer = rosbag2.Writer(folder, version=9, storage_plugin=plugin)
            if compression:
                writer.set_compression(
                    rosbag2.CompressionMode.STORAGE, rosbag2.CompressionFormat[compression]
                )
        with writer:
            connections = {
                topic: writer.add_connection(topic, kind, typestore=self.types)
                for topic, kind in sorted({message[1:3] for message in self.messages})
            }
            for t, topic, _, data in sorted(self.messages, key=lambda message: message[0]):
                writer.write(connections[topic], t, data)
        if not self.ros1:
            next(folder.glob(f"*{path.suffix}")).rename(path)
        return path


def never_closed(bag):
    """A ROS 1 bag as a killed recorder leaves it: no index, and no sizes in its last chunk."""
    data = bytearray(bag)
    field = data.index(b"index_pos=") + 10
    del data[struct.unpack_from("<Q", data, field)[0] :]
    data[field : field + 8] = bytes(8)
    size = data.rindex(b"size=") + 5
    del data[size + 8 + struct.unpack_from("<I", data, size + 4)[0] :]
    data[size : size + 8] = bytes(8)
    return bytes(data)
