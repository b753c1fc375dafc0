"""Reading Prophesee's formats, `.es`, N-MNIST and ROS bags, and writing `.es`."""

import itertools
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import eventcv
import evt3
import expelliarmus
import faery
import numpy as np
import tonic.io
from rosbags.highlevel import AnyReader

import evstudio
from benchmarks.data import sample_events
from benchmarks.timing import Row, race
from evstudio.recordings.formats.event_stream import EsWriter
from evstudio.recordings.streams import Batch
from tests.conftest import RECORDINGS
from tests.recordings.formats.by_hand import BagMaker

TONIC_DTYPE = np.dtype([(name, int) for name in "xytp"])
MESSAGE_EVENTS = 20_000


def _by_faery(path: Path) -> int:
    return sum(len(packet) for packet in faery.events_stream_from_file(path))


def _by_expelliarmus(path: Path) -> int:
    """Not for EVT3, whose times it gets wrong."""
    return len(expelliarmus.Wizard("dat" if path.suffix == ".dat" else "evt2").read(path))


def _by_rosbags(path: Path) -> int:
    decoder = evt3.Decoder()
    with AnyReader([path]) as bag:
        packets = [bag.deserialize(data, topic.msgtype) for topic, _, data in bag.messages()]
    return len(decoder.feed(b"".join(packet.events.data for packet in packets)))


PEERS: dict[str, Callable[[Path], int]] = {
    "eventcv": lambda path: len(eventcv.load(str(path))),
    "eventcv, told the size": lambda path: len(eventcv.load(str(path), sensor_size=(120, 100))),
    "evt3": lambda path: len(evt3.decode_file(str(path))),
    "expelliarmus": _by_expelliarmus,
    "faery": _by_faery,
    "rosbags and evt3": _by_rosbags,
    "tonic": lambda path: len(tonic.io.read_mnist_file(str(path), TONIC_DTYPE)),
}


def _read(name: str, paths: list[Path], *peers: str, rounds: int = 7) -> Row:
    def with_each(read: Callable[[Path], int]) -> Callable[[], int]:
        return lambda: sum(map(read, paths))

    ours = with_each(lambda path: len(evstudio.open(path).events()))
    theirs = {peer: with_each(PEERS[peer]) for peer in peers}
    count = ours()
    assert all(read() == count for read in theirs.values())
    return race(f"Open and read {name}", count, ours, theirs, target=0.9, rounds=rounds)


def _bag(path: Path) -> Path:
    """`dvs_msgs/EventArray`s, filled in bulk: rosbags would take a minute."""
    events, maker = sample_events(), BagMaker()
    fields = [("x", "<u2"), ("y", "<u2"), ("s", "<u4"), ("ns", "<u4"), ("p", "?")]
    columns = [events.x, events.y, events.t // 10**6, events.t % 10**6 * 1000, events.p]
    table = np.rec.fromarrays(columns, fields)
    for start in range(0, len(events), MESSAGE_EVENTS):
        part = table[start : start + MESSAGE_EVENTS]
        maker.events("/davis/left/events", events[start : start + 1])
        *about, data = maker.messages.pop()
        data = data[: -4 - table.itemsize] + len(part).to_bytes(4, "little") + part.tobytes()
        maker.messages.append((*about, data))
    return maker.save(path, chunk_bytes=768 * 1024)


def _simulated(folder: Path) -> Iterator[Row]:
    events = sample_events()
    array = np.rec.fromarrays([events.t, events.x, events.y, events.p], faery.EVENTS_DTYPE)
    stream = faery.events_stream_from_array(np.asarray(array), events.sensor.shape[::-1])
    for name, version, peers in (
        ("EVT2.raw", "evt2", ("eventcv", "expelliarmus", "faery")),
        ("EVT3.raw", "evt3", ("eventcv", "evt3", "faery")),
        ("DAT.dat", "dat2", ("eventcv", "expelliarmus", "faery")),
        ("Event Stream.es", None, ("faery",)),
    ):
        stream.to_file(folder / name, version=version)
        yield _read(f"{Path(name).stem}, simulated", [folder / name], *peers)
    yield _read("a dvs_msgs bag, simulated", [_bag(folder / "a.bag")], "eventcv")

    paths = (folder / f"{number}.es" for number in itertools.count())

    def write() -> None:
        with EsWriter(next(paths), events.sensor, int(events.t[0])) as writer:
            writer.write(Batch(events))

    peer = {"faery": lambda: stream.to_file(next(paths))}
    yield race("Write Event Stream", len(events), write, peer, rounds=3)


def _real(folder: Path) -> Iterator[Row]:
    for name, *peers in (
        ("gen3-evt2.raw", "eventcv", "expelliarmus", "faery"),
        ("gen4-evt3.raw", "eventcv", "evt3"),
        ("ncars.dat", "eventcv, told the size", "expelliarmus"),
        ("simulated.es", "faery"),
        ("ncaltech-face.bin", "tonic"),
        ("evt3-packets.bag", "rosbags and evt3"),
    ):
        yield _read(f"shared {name}", [RECORDINGS / name], *peers, rounds=20)
    with tarfile.open(RECORDINGS / "nmnist.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    yield _read("800 real N-MNIST files", sorted(folder.rglob("*.bin")), "tonic")


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _simulated(Path(folder))
        if RECORDINGS.is_dir():
            yield from _real(Path(folder))
