"""A model on a running camera, and predictions against labels."""

import numpy as np
import pytest

import evstudio
from evstudio.analysis import classification
from evstudio.analysis.classification import verdicts
from evstudio.analysis.classification.live import CATCH_UP_US, KEPT_US, LiveModel
from evstudio.analysis.selection import Classes
from evstudio.devices.live import Live
from evstudio.recordings.events import Events
from evstudio.recordings.labels import Labels, Period
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import Batch
from evstudio.simulation.discs import write_sample
from tests.analysis.classification.test_box_scoring import around_events, corners


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    path = tmp_path_factory.mktemp("live") / "discs.aedat4"
    labels = write_sample(path, seconds=0.5, seed=3)
    with evstudio.open(path) as recording:
        examples = classification.Examples.of([classification.Example.of(recording, labels)])
        recipe = classification.read_recipe("feast").changed(neurons=8)
        return classification.train(examples, recipe), recording.events()


def run_live(model, events, every_us):
    camera = Live(events.sensor)
    running = LiveModel(model, camera)
    for now in range(every_us, int(events.t[-1]) + 1 + every_us, every_us):
        camera.add(Batch(events.between(now - every_us, now)), now)
        status = running.step()
    return running, status


def test_a_model_that_keeps_up_gives_the_classes_of_a_file(trained):
    model, events = trained
    running, status = run_live(model, events, 20_000)
    expected = model.predictor(events.sensor).classify(events)
    assert running.events() == events
    assert np.array_equal(running.events().classes, expected)
    assert running.events(101_234, 305_678) == events.between(101_234, 305_678)
    assert status.skipped_share == 0
    assert status.events == {"disc": expected.sum()}
    assert status.latency_us >= 20_000


def test_a_model_that_falls_behind_skips_and_says_so(trained):
    model, events = trained
    running, status = run_live(model, events, 300_000)
    assert running.events(None, 300_000) == events.between(300_000 - CATCH_UP_US, 300_000)
    assert status.skipped_share == pytest.approx(1 - CATCH_UP_US / 300_000)
    assert status.facts()["Skipped"] == "83% of the time"


def test_a_detector_counts_live_what_it_counts_in_the_file_and_forgets_the_old(tmp_path):
    times = np.r_[0:9_500_000:1000]
    unseen = np.repeat((times > 300_000) & (times < 3_000_000), 2)
    with evstudio.open(corners(tmp_path / "two.aedat4", times, unseen)) as recording:
        model, events = around_events("fruit"), recording.events()
        assert len(classification.find_objects(model, recording)) == 2
    running, status = run_live(model, events, 70_000)
    assert status.objects == {"fruit": 2}
    assert status.facts()["Counted"] == "2 objects of the class “fruit”"
    (track,) = running.found.tracks
    assert track.span[0] >= running.now - KEPT_US
    box = track.at(running.now)
    assert (box.x, box.y, box.w, box.h) == (4.5, 4.5, 10, 10)
    assert running.events(running.now - 100_000).classes.all()


def test_a_detector_that_skips_keeps_hold_of_its_object(tmp_path):
    with evstudio.open(corners(tmp_path / "one.aedat4", np.r_[0:3_000_000:1000])) as recording:
        _, status = run_live(around_events("fruit"), recording.events(), 300_000)
    assert status.skipped_share > 0.8
    assert status.objects == {"fruit": 1}


def test_verdicts_match_classes_by_name_and_respect_complete_ranges():
    events = Events(range(7), [0] * 7, [0] * 7, [1] * 7, Sensor(4, 4))
    periods = (Period(class_name="a", start=2, stop=4),)
    labels = Labels(classes=("a", "b"), periods=periods, complete=((0, 5),))
    said = Classes(("b", "a"), lambda _: np.array([0, 2, 0, 2, 1, 0, 2], np.uint8))
    judged = verdicts.verdicts(said, labels)
    words = [("", *judged.names)[number] for number in judged.of(events)]
    assert words == ["", "false alarm", "missed", "found", "wrong class", "", "not labelled"]
