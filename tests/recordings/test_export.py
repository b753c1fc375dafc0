import numpy as np
import pytest

import evstudio
from evstudio import InputError, Progress, Sensor
from evstudio.jobs.progress import Cancelled
from evstudio.recordings.meta import read_meta, update_meta
from tests.recordings.takes import contents, random_batches, write_take

SENSOR = Sensor(346, 260, "GRGB", "virtual", simulated=True)
BATCHES = random_batches(sensor=SENSOR, events=20)


@pytest.fixture
def source(tmp_path):
    write_take(tmp_path / "in.aedat4", BATCHES)
    return tmp_path / "in.aedat4"


def test_a_stretch_keeps_its_clock_and_every_stream(source, tmp_path):
    start, stop = (int(BATCHES[number].imu["t"][0]) for number in (3, 9))
    fractions = []
    progress = Progress(lambda fraction, step: fractions.append(fraction))
    converted = evstudio.convert(source, tmp_path / "out.aedat4", start, stop, progress=progress)
    assert (converted.events, converted.warnings) == (120, [])
    assert contents(evstudio.open(tmp_path / "out.aedat4").batches()) == contents(BATCHES[3:9])
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.aedat4", "out.aedat4"]


def test_a_round_trip_through_npy_keeps_the_sensor_and_the_take(source, tmp_path):
    update_meta(source, take={"lamp": "dim"})
    with evstudio.open(source) as recording:
        converted = evstudio.convert(recording, tmp_path / "a.npy")
        events = recording.events()
    assert "frames, IMU samples, triggers" in converted.warnings[0]
    assert np.array_equal(np.load(tmp_path / "a.npy"), events.to_array())

    evstudio.convert(str(tmp_path / "a.npy"), str(tmp_path / "b.aedat4"))
    again = evstudio.open(tmp_path / "b.aedat4")
    assert (again.events(), again.sensor) == (events, SENSOR)
    assert read_meta(again.path).take == {"lamp": "dim"}


def test_an_output_is_replaced_only_when_asked_and_with_its_meta_file(source, tmp_path):
    out = tmp_path / "out.aedat4"
    out.write_text("old")
    update_meta(out, colour="mono")
    with pytest.raises(InputError, match="already exists"):
        evstudio.convert(source, out)
    assert out.read_text() == "old"
    evstudio.convert(source, out, overwrite=True)
    assert evstudio.open(out).sensor == SENSOR


def test_never_onto_the_input_under_any_name(source, tmp_path):
    (tmp_path / "link.aedat4").hardlink_to(source)
    for out in (source, tmp_path / "link.aedat4"):
        with pytest.raises(InputError, match="the recording itself"):
            evstudio.convert(source, out, overwrite=True)


@pytest.mark.parametrize("name", ["out.aedat4", "out.npy"])
def test_cancelling_leaves_nothing(name, source, tmp_path):
    progress = Progress(lambda fraction, step: progress.cancel())
    with pytest.raises(Cancelled):
        evstudio.convert(source, tmp_path / name, progress=progress)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("crop", [None, evstudio.Region(0, 0, 9, 9)])
def test_a_range_on_the_wrong_clock_is_pointed_out(crop, source, tmp_path):
    converted = evstudio.convert(source, tmp_path / "a.npy", 0, 1000, crop=crop)
    assert f"run from {BATCHES[0].events.t[0]}" in converted.warnings[-1]
    with pytest.raises(InputError, match="must come after"):
        evstudio.convert(source, tmp_path / "b.npy", 5, 5)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.aedat4", None, "does not exist"),
        ("a.aedat4", b"", "is empty"),
        ("a.aedat4", b"a shopping list", "not an AEDAT file"),
        ("a.npy", b"a shopping list", "not a NumPy file"),
        ("a.docx", b"a shopping list", "reads: .aedat4, "),
        ("", None, "is a folder"),
    ],
)
def test_what_is_no_recording_gets_a_clear_message(name, content, message, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        evstudio.convert(tmp_path / name, tmp_path / "out.npy")
