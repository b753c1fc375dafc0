"""Reading AEDAT 4 and 2, writing AEDAT 4, and fetching windows from it."""

import itertools
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import dv_processing as dv
import eventcv
import numpy as np

import evstudio
from benchmarks.data import sample_events, sample_file
from benchmarks.timing import Row, race
from evstudio.recordings.formats.aedat4.writer import PACKET_ITEMS, Aedat4Writer
from evstudio.recordings.streams import Batch

REAL_FILES = Path(__file__).parents[2] / "shared" / "recordings"
WINDOW_EVENTS = 42_000


def _read_with_dv(path: Path) -> dv.EventStore:
    recording = dv.io.MonoCameraRecording(str(path))
    first, last = recording.getTimeRange()
    return recording.getEventsTimeRange(first, last + 1)


def _read(path: Path, name: str, rounds: int) -> Row:
    count = evstudio.open(path).count
    version = 4 if path.suffix == ".aedat4" else 2
    peers = {"eventcv": lambda: eventcv.load(str(path))}
    if version == 4:
        peers["dv-processing"] = lambda: _read_with_dv(path)
    assert all(len(read()) == count for read in peers.values())
    return race(
        f"Open and read AEDAT {version}, {name}",
        count,
        lambda: evstudio.open(path).events(),
        peers,
        target=0.9,
        rounds=rounds,
    )


def _as_aedat2(path: Path) -> Path:
    events = sample_events()
    x, y, p = (column.astype(np.int64) for column in (345 - events.x, 259 - events.y, events.p))
    words = np.stack([y << 22 | x << 12 | p << 11, events.t - events.t[0]], axis=1).astype(">u4")
    header = b"#!AER-DAT2.0\r\n# AEChip: eu.seebetter.ini.chips.davis.Davis346red\r\n"
    path.write_bytes(header + words.tobytes())
    return path


def _write_batches(path: Path, batches: list[Batch]) -> None:
    with Aedat4Writer(path, batches[0].events.sensor) as writer:
        for batch in batches:
            writer.write(batch)


def writing(
    folder: Path, batch_events: int, write: Callable[[Path, list[Batch]], None] = _write_batches
) -> Row:
    events, store = sample_events(), _read_with_dv(sample_file())
    starts = range(0, len(events), batch_events)
    batches = [Batch(events[start : start + batch_events]) for start in starts]
    packets = [
        store.slice(start, min(PACKET_ITEMS, batch_events, len(events) - start)).toPacket()
        for start in range(0, len(events), min(PACKET_ITEMS, batch_events))
    ]
    paths = (folder / f"{batch_events}-{number}.aedat4" for number in itertools.count())

    def ours() -> None:
        write(next(paths), batches)

    def theirs() -> None:
        size = events.sensor.width, events.sensor.height
        config = dv.io.MonoCameraWriter.EventOnlyConfig("simulated", size)
        writer = dv.io.MonoCameraWriter(str(next(paths)), config)
        for packet in packets:
            writer.writeEventPacket(packet)

    work = f"Write AEDAT 4, {batch_events:,} events at a time"
    return race(work, len(events), ours, {"dv-processing": theirs}, target=1)


def _windows() -> Row:
    events, path = sample_events(), sample_file()
    firsts = np.random.default_rng(0).integers(0, len(events) - WINDOW_EVENTS, 100)
    windows = [(int(events.t[first]), int(events.t[first + WINDOW_EVENTS])) for first in firsts]
    ours, by_dv = evstudio.open(path), dv.io.MonoCameraRecording(str(path))
    by_eventcv = eventcv.open(str(path))
    peers = {
        "dv-processing": lambda: sum(len(by_dv.getEventsTimeRange(a, b)) for a, b in windows),
        "eventcv": lambda: sum(len(by_eventcv.slice(t0_us=a, t1_us=b)) for a, b in windows),
    }

    def fetch() -> int:
        return sum(len(ours.events(start, stop)) for start, stop in windows)

    assert all(peer() == fetch() for peer in peers.values())
    return race(
        f"Fetch random windows of {WINDOW_EVENTS:,} events, repeated", fetch(), fetch, peers
    )


def rows() -> Iterator[Row]:
    yield _read(sample_file(), "simulated", rounds=9)
    for path in sorted(REAL_FILES.glob("*.aedat4")):
        yield _read(path, f"real {path.stem}", rounds=40)
    for path in REAL_FILES.glob("boxes-davis240.aedat"):
        yield _read(path, f"real {path.stem}", rounds=40)
    with tempfile.TemporaryDirectory() as folder:
        yield _read(_as_aedat2(Path(folder, "a.aedat")), "simulated", rounds=9)
        yield writing(Path(folder), 250_000)
        yield writing(Path(folder), 5_000)
    yield _windows()
