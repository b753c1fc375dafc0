"""The `.bin` files of N-MNIST and N-Caltech101."""

import tarfile

import numpy as np
import pytest

import evstudio
from evstudio import InputError, Sensor
from evstudio.recordings.formats import records
from tests.recordings.formats.by_hand import nmnist, rows
from tests.samples import random_events


@pytest.mark.parametrize("piece", [7, 2**16])
def test_round_trip_with_overflow_marks(tmp_path, monkeypatch, piece):
    monkeypatch.setattr(records, "BLOCK_EVENTS", piece)
    events = random_events(1_000, Sensor(34, 34), 30_000, start=0)
    periods = [events.between(start, start + 2**13) for start in range(0, 30_000, 2**13)]
    parts = [evstudio.Events(e.t % 2**13, e.x, e.y, e.p, e.sensor) for e in periods]
    (tmp_path / "a.bin").write_bytes(bytes([0, 240, 0, 0, 0]).join(map(nmnist, parts)))
    recording = evstudio.open(tmp_path / "a.bin")
    assert rows(recording.events()) == rows(events)
    assert (recording.sensor, recording.warnings) == (Sensor(34, 34, inferred=True), [])


@pytest.mark.parametrize(
    "content",
    [
        b"hello",
        b"\1\2",
        bytes(5_000),
        b"\1" * 5_000,
        "these are not events, ± a few\n".encode() * 50,
        np.random.default_rng(0).bytes(5_000),
        np.linspace(0, 1, 1_000, dtype="<f4").tobytes(),
        np.arange(1_000, dtype="<i4").tobytes(),
    ],
    ids=range(8),
)
def test_other_content_is_refused(tmp_path, content):
    (tmp_path / "a.bin").write_bytes(content)
    with pytest.raises(InputError, match="does not hold the 5-byte events"):
        evstudio.open(tmp_path / "a.bin")


def test_real_digits(real_recording, tmp_path):
    with tarfile.open(real_recording("nmnist.tar.xz")) as archive:
        files = [archive.extractfile(member).read() for member in archive if member.isfile()]
    assert len(files) >= 800
    for data in files[::4]:
        (tmp_path / "a.bin").write_bytes(data)
        with evstudio.open(tmp_path / "a.bin") as recording:
            assert recording.count == len(data) // 5
            assert max(recording.sensor.shape) <= 34
            assert not recording.warnings
