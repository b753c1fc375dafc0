"""Size, orientation and colour as the user sets them, and crops."""

import errno
import itertools
import json

import numpy as np
import pytest

import evstudio
from evstudio import InputError, Keyframe, LabelFile, Labels, Region, Sensor, Track
from evstudio.analysis.membership import classes_of
from evstudio.recordings.meta import Meta
from evstudio.recordings.orientation import UPRIGHT, Orientation
from evstudio.recordings.streams import Frame
from tests.samples import random_events, saved

TURNS = [Orientation(*flags) for flags in itertools.product([False, True], repeat=3)]


def take(tmp_path, sensor):
    """Each pixel of its frame, which covers part of the sensor, has its own value."""
    pixels = np.arange(1, 31, dtype=np.uint8).reshape(5, 6)
    events = random_events(2000, sensor)
    return saved(events, tmp_path / "take.aedat4", [Frame(events.t[0], pixels, x=1, y=2)])


def under_each_event(recording):
    frame, events = recording.frame_at(recording.t_last), recording.events()
    image = np.zeros(recording.sensor.shape, np.uint8)
    rows, columns = frame.pixels.shape
    image[frame.y : frame.y + rows, frame.x : frame.x + columns] = frame.pixels
    return image[events.y, events.x]


def colours(events):
    return np.array(["red", "green", "green", "blue"])[events.channel()]


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize("sensor", [Sensor(10, 8, "RGBG"), Sensor(9, 8, "GRGB")])
def test_colour_frames_and_labels_follow_a_turn(tmp_path, turn, sensor):
    path = take(tmp_path, sensor)
    before = evstudio.open(path)
    box = [Keyframe(t=t, x=3, y=2, w=5, h=3) for t in (before.t_first, before.t_last)]
    labels = Labels().with_track(Track(id=1, class_name="a", shape="box", keyframes=box))
    evstudio.remember(path, flip_y=True)
    LabelFile(evstudio.open(path)).save(labels.turned(Orientation(flip_y=True), sensor))

    evstudio.remember(path, **vars(turn))
    after = evstudio.open(path)
    old, new = before.events(), after.events()
    x, y = np.where(turn.flip_x, sensor.width - 1 - old.x, old.x), old.y
    y = sensor.height - 1 - y if turn.flip_y else y
    assert np.array_equal((new.x, new.y), (y, x) if turn.transpose else (x, y))
    assert np.array_equal(colours(new), colours(old))
    assert np.array_equal(under_each_event(after), under_each_event(before))
    assert np.array_equal(classes_of(new, evstudio.read_labels(after)), classes_of(old, labels))

    evstudio.convert(path, tmp_path / "copy.npy")
    copy = evstudio.open(tmp_path / "copy.npy")
    assert (copy.events(), copy.sensor) == (new, after.sensor)


def test_turns_compose_and_undo():
    sensor = Sensor(5, 3)
    for first, second in itertools.product(TURNS, TURNS):
        stepwise = second.of_point(*first.of_point(1.0, 0.0, sensor), first.of_sensor(sensor))
        assert first.then(second).of_point(1.0, 0.0, sensor) == stepwise
        assert first.then(first.inverse()) == UPRIGHT


@pytest.mark.parametrize("region", [Region(3, 1, 5, 4), Region(0, 3, 4, 5), Region(2, 2, 8, 6)])
def test_a_crop_keeps_each_pixel_its_colour_and_frame(tmp_path, region):
    whole = evstudio.open(take(tmp_path, Sensor(10, 8, "RGBG")))
    evstudio.convert(whole, tmp_path / "part.aedat4", crop=region)
    part, events = evstudio.open(tmp_path / "part.aedat4"), whole.events()
    inside = region.mask(whole.sensor)[events.y, events.x]
    assert part.sensor.shape == (region.height, region.width)
    assert np.array_equal(part.events().x + region.x, events.x[inside])
    assert np.array_equal(part.events().channel(), events.channel()[inside])
    assert np.array_equal(under_each_event(part), under_each_event(whole)[inside])


def test_options_hold_for_one_command_and_set_remembers(tmp_path, run):
    path = take(tmp_path, Sensor(10, 8))
    on = int(evstudio.open(path).events().p.sum())

    def info(*options):
        found = json.loads(run("info", path, "--json", *options).stdout)
        return found["width"], found["colour"], found["on"]

    options = "--width", 12, "--height", 8, "--colour", "RGBG", "--flip-x", "--invert-polarity"
    assert info(*options) == (12, "GRGB", 2000 - on)
    assert info() == (10, None, on)
    run("set", path, *options)
    assert info() == (12, "GRGB", 2000 - on)
    run("set", path, "--reset")
    assert evstudio.open(path).sensor == Sensor(10, 8, name=evstudio.open(path).sensor.name)
    assert "together" in run("set", path, "--width", 5, fails=True).stderr


def test_a_bad_crop_leaves_nothing(tmp_path):
    path = take(tmp_path, Sensor(10, 8))
    with pytest.raises(InputError, match="does not fit"):
        evstudio.convert(path, tmp_path / "part.npy", crop=Region(8, 0, 5, 5))
    assert list(tmp_path.iterdir()) == [path]


def test_settings_for_a_read_only_folder_are_remembered_too(tmp_path, monkeypatch):
    path = take(tmp_path, Sensor(10, 8))
    write = Meta.write

    def refuse_beside(meta, where):  # Permissions would not stop root.
        if where.parent == tmp_path:
            raise PermissionError(errno.EACCES, "Permission denied")
        write(meta, where)

    with monkeypatch.context() as patch:
        patch.setattr(Meta, "write", refuse_beside)
        evstudio.remember(path, colour="RGBG")
    assert evstudio.open(path).sensor.colour == "RGBG"
    evstudio.remember(path, flip_y=True)
    assert Meta.read(Meta.beside(path)).stated() == {"colour": "RGBG", "flip_y": True}
    assert not Meta.spare(path).exists()
