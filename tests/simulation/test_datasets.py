import json
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image
from pydantic import ValidationError

import evstudio
from evstudio import InputError, Progress
from evstudio.jobs.progress import Cancelled
from evstudio.recordings.label_file import read_labels
from evstudio.simulation import PixelModel, SensorModel, Simulation, simulate
from evstudio.simulation.scenes.table import make_scene

IDEAL = PixelModel(shot_noise_hz=0, leak_hz=0, hot_pixels=0, mismatch=0)


def events_of(take):
    with evstudio.open(take.path) as recording:
        return recording.events()


def places(takes, out):
    return [take.path.relative_to(out).as_posix() for take in takes]


def write_square(path, dtype=np.uint8):
    pixels = np.full((32, 40), np.iinfo(dtype).max // 8, dtype)
    pixels[10:22, 14:26] *= 7
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def write_video(path, levels_at_ms, rotation=0):
    """The left half takes these levels, and the right half stays grey."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("png", width=64, height=48, pix_fmt="rgb24")
        stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for ms, level in levels_at_ms.items():
            pixels = np.full((48, 64, 3), 128, np.uint8)
            pixels[:, :32] = level
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = ms, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def test_the_command_makes_a_labelled_split_dataset_that_its_meta_files_reproduce(run, tmp_path):
    out = tmp_path / "set"
    options = "--takes 3 --seconds 0.1 --test 0.3 --threshold 0.15-0.4 --lux 300 --json"
    result = json.loads(run("simulate", "discs", "--out", out, *options.split()).stdout)
    assert sorted(path.name for path in out.iterdir()) == ["test", "train"]
    assert [len(list(out.glob(f"{split}/*.aedat4"))) for split in ("train", "test")] == [2, 1]
    assert len({take["threshold"] for take in result["takes"]}) == 3
    for take in result["takes"]:
        with evstudio.open(take["path"]) as recording:
            facts, sensor = recording.meta.take["simulation"], recording.sensor
            assert (sensor.simulated, sensor.colour, facts["source"]) == (True, "RGBG", "discs")
            assert 0.15 <= facts["threshold"] <= 0.4
            scene, model = make_scene("discs", sensor, facts["seed"]), PixelModel(**facts["model"])
            again = SensorModel(scene, sensor, facts["seed"], model, facts["threshold"])
            assert recording.events() == again.advance(100_000).events
            assert (recording.count, len(recording.frame_times)) == (take["events"], 3)
            assert read_labels(recording).tracks == scene.labels(100_000).tracks
    assert "already exists" in run("simulate", "discs", "--out", out, fails=True).stderr


def test_a_video_keeps_its_own_times_and_its_contrast_in_linear_light(tmp_path):
    video = write_video(tmp_path / "a.mov", {0: 64, 30: 64, 37: 192, 200: 192, 2700: 64})
    [take] = simulate(video, tmp_path / "all", Simulation(), IDEAL.changed(refractory_us=1))
    events = events_of(take)
    assert (events.sensor.shape, events.sensor.colour, events.x.max()) == ((48, 64), None, 31)
    on, off = events[events.p], events[~events.p]
    assert 30_000 <= on.t[0] < on.t[-1] < 37_000
    assert 2_200_000 <= off.t[0] < off.t[-1] < 2_700_000
    assert len(on) / (32 * 48) == pytest.approx(np.log(0.5271 / 0.0513) / 0.2, rel=0.01)
    [take] = simulate(video, tmp_path / "part", Simulation(seconds=1, size="16x24"), IDEAL)
    events = events_of(take)
    assert (events.p.all(), events.sensor.shape, events.x.max()) == (True, (24, 16), 7)


def test_a_video_is_seen_upright(tmp_path):
    video = write_video(tmp_path / "a.mov", {0: 64, 30: 192}, rotation=90)
    events = events_of(simulate(video, tmp_path / "out", model=IDEAL)[0])
    assert (events.sensor.shape, events.y.min()) == ((64, 48), 32)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_an_image_moves_in_three_saccades(tmp_path, dtype):
    [take] = simulate(write_square(tmp_path / "a.png", dtype), tmp_path / "out", model=IDEAL)
    events = events_of(take)
    assert events.sensor.shape == (32, 40)
    assert 290_000 < events.t[-1] < 300_000
    for start, heading in ((0, (1, 1)), (100_000, (1, -1)), (200_000, (-1, 0))):
        leg = events.between(start + 20_000, start + 100_000)
        ahead = [axis[leg.p].mean() - axis[~leg.p].mean() for axis in (leg.x, leg.y)]
        assert tuple(np.sign(np.round(np.divide(ahead, 4)))) == heading


def test_folders_stay_classes_and_no_image_is_on_both_sides(tmp_path):
    for name in ("cat/a.png", "cat/a.jpg", "dog/b.png", "dog/c.1.png", "dog/.hidden.png"):
        write_square(tmp_path / "images" / name)
    (tmp_path / "images/dog/loop").symlink_to(tmp_path / "images")
    out, plan = tmp_path / "out", Simulation(takes=2, test=0.5, size="20", seconds=0.05)
    takes = simulate(tmp_path / "images", out, plan)
    splits, names = zip(*(place.split("/", 1) for place in places(takes, out)), strict=True)
    stems = ("cat/a.jpg", "cat/a.png", "dog/b", "dog/c.1")
    assert list(names) == [f"{stem}-00{n}.aedat4" for stem in stems for n in "12"]
    assert splits[::2] == splits[1::2]
    assert set(splits[:4]) == set(splits[4:]) == {"train", "test"}
    assert events_of(takes[0]) != events_of(takes[1])
    again = simulate(tmp_path / "images", tmp_path / "again", plan)
    assert list(map(events_of, again)) == list(map(events_of, takes))


def test_splits_are_kept_and_not_drawn_again(tmp_path):
    for split in ("train", "test"):
        write_square(tmp_path / "images" / split / "7" / "a.png")
    with pytest.raises(InputError, match="already split"):
        simulate(tmp_path / "images", tmp_path / "out", Simulation(test=0.5))
    takes = simulate(tmp_path / "images", tmp_path / "out")
    assert places(takes, tmp_path / "out") == ["test/7/a.aedat4", "train/7/a.aedat4"]


def test_bad_input_or_a_cancel_leaves_nothing(tmp_path):
    write_square(tmp_path / "images/a.png")
    (tmp_path / "images/b.png").write_bytes((tmp_path / "images/a.png").read_bytes()[:70])
    (tmp_path / "notes.mp4").write_text("no video")
    (tmp_path / "empty").mkdir()
    write_video(tmp_path / "one.mov", {0: 1})
    before = sorted(tmp_path.rglob("*"))
    for source, plan, message in [
        ("moon", Simulation(), "no file, folder or scene.*discs"),
        ("discs", Simulation(test=0.5), "at least two takes"),
        (tmp_path / "empty", Simulation(), "no images"),
        (tmp_path / "images", Simulation(), "b.png cannot be read"),
        (tmp_path / "notes.mp4", Simulation(), "notes.mp4 cannot be read"),
        (tmp_path / "one.mov", Simulation(), "fewer than two frames"),
    ]:
        with pytest.raises(InputError, match=message):
            simulate(source, tmp_path / "out", plan)
    for out in ("out", "empty"):
        progress = Progress(lambda done, _: done > 0.6 and progress.cancel())  # noqa: B023
        with pytest.raises(Cancelled):
            simulate("discs", tmp_path / out, Simulation(takes=2, seconds=0.1), progress=progress)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    "fields", [{"threshold": "0.5-0.1"}, {"threshold": "nan"}, {"threshold": 0}, {"size": "9999x9"}]
)
def test_a_bad_threshold_or_size_is_refused(fields):
    with pytest.raises(ValidationError, match="give a"):
        Simulation(**fields)
