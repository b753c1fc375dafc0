"""Files that other programs wrote."""

from itertools import pairwise

import dv_processing as dv
import numpy as np
import pytest

import evstudio
from evstudio import Events, InputError, Sensor
from evstudio.recordings.formats.aedat4.header import NO_INDEX, pack_header
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.streams import Batch
from tests.recordings.formats.by_dv import read_with_dv, write_with_dv
from tests.recordings.takes import contents
from tests.samples import SMALL, random_chunks, random_events

REAL = ["street.aedat4", "cradle.aedat4", "arm-zstd.aedat4", "dvxplorer.aedat4"]


@pytest.mark.parametrize("name", REAL)
def test_real_files_give_their_expected_values(name, manifest, real_recording):
    recording = evstudio.open(real_recording(name))
    events = recording.events()
    expected = {k: v for k, v in manifest[name]["expected"].items() if k != "checked_with"}
    assert expected == {
        "width": recording.sensor.width,
        "height": recording.sensor.height,
        "events": recording.count,
        "on": events.p.sum(),
        "t_first": recording.t_first,
        "t_last": recording.t_last,
        "sum_x": events.x.sum(),
        "sum_y": events.y.sum(),
        **recording.stream_counts,
    }
    assert recording.warnings == []


@pytest.mark.parametrize("name", REAL)
def test_every_stream_of_a_real_file_is_as_dv_reads_it(name, real_recording):
    path = real_recording(name)
    expected = contents([read_with_dv(path)])
    if name == "street.aedat4":
        # Early DV stamped the middle of the exposure. We keep the stamp; dv moves it to the start.
        expected["frames"] = [(t + us // 2, us, *rest) for t, us, *rest in expected["frames"]]
    assert contents(evstudio.open(path).batches()) == expected


@pytest.mark.parametrize("name", REAL)
def test_a_real_file_without_its_index_reads_the_same(name, real_recording):
    path = real_recording(name)
    whole = contents(evstudio.open(path).batches())
    path.write_bytes(path.read_bytes()[:-20])
    recording = evstudio.open(path)
    assert contents(recording.batches()) == whole
    assert "damaged index" in recording.warnings[0]


@pytest.mark.parametrize("compression", ["NONE", "LZ4", "LZ4_HIGH", "ZSTD", "ZSTD_HIGH"])
def test_every_compression(compression, tmp_path):
    events = random_events()
    packets = [chunk.to_array().tolist() for chunk in random_chunks(events)]
    recording = evstudio.open(write_with_dv(tmp_path / "a.aedat4", packets, compression))
    assert recording.events() == events
    assert recording.sensor == Sensor(40, 30, name="by_dv")
    assert recording.warnings == []


def test_frames_become_8_bit_grey_or_rgb(tmp_path):
    bgra = np.random.default_rng(0).integers(0, 2**16, (30, 40, 4), np.uint16)
    deep = [bgra[..., 0].copy(), bgra[..., :3].copy(), bgra]
    images = [*deep, *((image >> 8).astype(np.uint8) for image in deep)]
    recording = evstudio.open(write_with_dv(tmp_path / "a.aedat4", [], images=images))
    grey, rgb = bgra[..., 0] >> 8, bgra[..., [2, 1, 0]] >> 8
    for t, expected in enumerate([grey, rgb, rgb] * 2):
        assert recording.frame_at(t).pixels.dtype == np.uint8
        assert np.array_equal(recording.frame_at(t).pixels, expected)


def test_small_steps_back_keep_every_event(tmp_path):
    rows = [(t, 1, 2, True) for t in (100, 90, 120, 118, 130, 125)]
    recording = evstudio.open(write_with_dv(tmp_path / "a.aedat4", [rows, [(140, 1, 2, True)]]))
    assert recording.events().t.tolist() == [90, 100, 118, 120, 125, 130, 140]
    assert "sorted" in recording.warnings[0]


@pytest.mark.parametrize("indexed", [True, False])
def test_late_events_at_the_edges_of_packets_keep_their_times(indexed, tmp_path):
    chunks = [chunk.to_array() for chunk in random_chunks(random_events(300_000), pieces=200)]
    chunks = [chunk for chunk in chunks if len(chunk)]
    for before, after in pairwise(chunks):
        before[-1], after[0] = after[min(40, len(after) - 1)].copy(), before[-1].copy()
    path = tmp_path / "a.aedat4"
    with Aedat4Writer(path, SMALL) as writer:
        for chunk in chunks:
            writer._t_last = None  # It would refuse them.
            writer.write(Batch(Events.trusted(*(chunk[name] for name in "txyp"), SMALL)))
    path.write_bytes(path.read_bytes()[: None if indexed else -9])
    t = np.sort(np.concatenate(chunks)["t"])
    recording = evstudio.open(path)
    assert np.array_equal(recording.events().t, t)
    assert np.array_equal(recording.events(t[0], t[-1] + 1).t, t)
    assert np.array_equal(np.concatenate([chunk.t for chunk in recording.chunks()]), t)


def test_events_off_the_sensor_are_left_out(tmp_path):
    rows = [(1, -1, 0, True), (2, 39, 29, True), (3, 40, 0, True), (4, 0, 30, False)]
    recording = evstudio.open(write_with_dv(tmp_path / "a.aedat4", [rows]))
    assert recording.events().to_array().tolist() == [(2, 39, 29, True)]
    assert (recording.count, recording.t_first, recording.t_last) == (1, 2, 2)
    assert "3 were left out" in recording.warnings[0]


def test_a_choice_of_two_cameras(tmp_path):
    configs = (dv.io.MonoCameraWriter.DAVISConfig(name, (40, 30)) for name in ("left", "right"))
    writer = dv.io.StereoCameraWriter(str(tmp_path / "a.aedat4"), *configs)
    for x, camera in enumerate([writer.left, writer.right]):
        store = dv.EventStore()
        store.push_back(10, x, 0, True)
        camera.writeEvents(store)
    writer.right.writeFrame(dv.Frame(10, np.zeros((30, 40), np.uint8)))
    del writer, camera
    recording = evstudio.open(tmp_path / "a.aedat4")
    assert recording.events().x.tolist() == [0]
    assert len(recording.frame_times) == 0
    assert "left is read (--stream chooses right)" in recording.warnings[0]
    right = evstudio.open(tmp_path / "a.aedat4", stream="right")
    assert (right.events().x.tolist(), right.frame_times.tolist()) == ([1], [10])
    assert (right.streams, right.sensor.name, right.warnings) == (("right", "left"), "right", [])
    with pytest.raises(InputError, match="choose from left, right"):
        evstudio.open(tmp_path / "a.aedat4", stream="middle")


def test_a_file_by_faery(tmp_path):
    faery = pytest.importorskip("faery")
    events = random_events()
    stream = faery.events_stream_from_array(events.to_array().astype(faery.EVENTS_DTYPE), (40, 30))
    stream.to_file(tmp_path / "a.aedat4", zero_t0=False)
    recording = evstudio.open(tmp_path / "a.aedat4")
    assert recording.events() == events
    assert recording.warnings == []


def edited_header(path, sensor, old, new):
    header = pack_header(sensor, [b"EVTS"], NO_INDEX)
    assert old in header
    assert len(old) == len(new)
    path.write_bytes(header.replace(old, new))
    return path


@pytest.mark.parametrize(("number", "layout"), list(enumerate(["RGBG", "GRGB", "GBGR", "BGRG"])))
def test_colour_as_dv_numbers_it(number, layout, tmp_path):
    path = edited_header(tmp_path / "a.aedat4", SMALL, b"colourLayout", b"somethingNew")
    path.write_bytes(path.read_bytes().replace(b'"int">0<', b'"int">%d<' % number))
    assert evstudio.open(path).sensor.colour == layout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b">1000<", b">9000<", "each side must be"),
        (b">1000<", b">wide<", "size"),
        (b"sizeX", b"other", "size"),
        (b">EVTS<", b">BBOX<", "no stream of events"),
        (b"</dv>", b"</vd>", "header is damaged"),
        (b"DAT4.0", b"DAT9.0", "is AEDAT 9.0"),
    ],
)
def test_a_header_that_cannot_be_used(old, new, message, tmp_path):
    with pytest.raises(InputError, match=f"a.aedat4.*{message}"):
        evstudio.open(edited_header(tmp_path / "a.aedat4", Sensor(1000, 30), old, new))
