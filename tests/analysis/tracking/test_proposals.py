"""Snapping and proposals, on discs whose events are worked out exactly."""

import json

import numpy as np
import pytest

import evstudio
from evstudio import Events, Keyframe, LabelFile, Sensor, Track
from evstudio.analysis.selection import Classes
from evstudio.analysis.tracking import (
    ClassDetector,
    Detection,
    Linker,
    propose_circles,
    snap,
    tracks_from_classes,
)
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import Cancelled, Progress
from tests.samples import random_chunks, saved

SENSOR = Sensor(200, 150)
MIDDLE = 10**15


def passing(discs, speed_px_s=100, travel_px=40, share=1.0, sensor=SENSOR, noise=0.1):
    """Discs that move right and are at (x, y) at `MIDDLE`, with noise and hot pixels.

    A pixel fires as an edge crosses it. An event's class is its disc's number.
    """
    rng, half_us = np.random.default_rng(0), travel_px / speed_px_s * 5e5
    y, x = np.indices(sensor.shape).reshape(2, -1)
    parts = []
    for number, (cx, cy, r) in enumerate(discs, start=1):
        chord = np.sqrt(np.maximum(r**2 - (y - cy) ** 2, 0))
        for on in (0, 1):
            t = (x - cx + (1 - 2 * on) * chord + rng.normal(0, 0.2, len(x))) / speed_px_s * 1e6
            fires = (chord > 0.3 * r) & (abs(t) < half_us) & (rng.random(len(x)) < share)
            parts.append(np.column_stack([t, x, y, 0 * x + on, 0 * x + number])[fires])
    stray = np.append(rng.integers(0, len(x), int(noise * len(x))), [len(x) // 2 + 97] * 500)
    times = rng.uniform(-half_us, half_us, len(stray))
    parts.append(np.column_stack([times, x[stray], y[stray], times // 1 % 2, 0 * stray]))
    rows = np.concatenate(parts).astype(np.int64)
    t, x, y, p, classes = rows[rows[:, 0].argsort()].T
    return Events(t + MIDDLE, x, y, p, sensor).with_classes(classes.astype(np.uint8))


@pytest.fixture
def opened(tmp_path):
    recordings = []

    def open_events(events):
        recordings.append(evstudio.open(saved(events, tmp_path / f"{len(recordings)}.aedat4")))
        return recordings[-1]

    yield open_events
    for recording in recordings:
        recording.close()


def fits(keyframe, disc):
    x, y, r = disc
    return max(np.hypot(keyframe.x - x, keyframe.y - y), abs(keyframe.r - 1 - r)) < 0.5 + r / 10


@pytest.mark.parametrize(
    ("disc", "motion"),
    [
        ((100, 70, 4), {}),
        ((100, 70, 66), {}),
        ((100, 4, 20), {}),
        ((100, 70, 15), {"speed_px_s": 5}),
        ((100, 70, 15), {"speed_px_s": 5000}),
        ((100, 70, 25), {"share": 0.15}),
        ((600, 300, 200), {"sensor": Sensor(1280, 720), "noise": 0.02}),
    ],
)
def test_a_click_inside_gives_the_edge(opened, disc, motion):
    recording, (x, y, r) = opened(passing([disc], **motion)), disc
    for click in ((x, y), (x + 0.6 * r, y + 0.6 * r)):
        found = snap(recording, MIDDLE, *click)
        assert fits(found, disc)
        assert (found.t, found.by) == (MIDDLE, "person")


@pytest.mark.parametrize("moving_us", [0, 30_000])
def test_a_click_as_the_disc_sets_off_gives_its_edge(opened, moving_us):
    disc = 100, 70, 30
    events = passing([disc], speed_px_s=30, travel_px=60).between(MIDDLE - moving_us)
    assert fits(snap(opened(events), MIDDLE, 95, 70), disc)


def test_no_circle_gives_none(opened):
    recording = opened(passing([(50, 70, 15)], noise=0.5))
    assert snap(recording, MIDDLE, 150, 70) is None
    assert snap(recording, MIDDLE, -500, 9000) is None
    assert snap(recording, 0, 50, 70) is None
    assert snap(opened(Events.empty(SENSOR)), 0, 50, 70) is None


def test_each_circle_is_proposed_once_unless_known(opened):
    discs = [(60, 40, 12), (130, 90, 25)]
    recording = opened(passing(discs))
    tracks = propose_circles(recording, None, None, "ball")
    tracks.sort(key=lambda track: track.keyframes[0].r)
    assert all(fits(track.at(MIDDLE), disc) for track, disc in zip(tracks, discs, strict=True))
    assert {keyframe.by for track in tracks for keyframe in track.keyframes} == {"tracker"}
    start, stop = MIDDLE - 50_000, MIDDLE + 50_000
    (other,) = propose_circles(recording, start, stop, "ball", known=tracks[:1])
    assert fits(other.at(MIDDLE), discs[1])
    assert start <= other.span[0] < other.span[1] < stop


def test_proposing_refuses_a_backward_range_and_can_be_cancelled(opened):
    recording, progress = opened(passing([(60, 40, 12)])), Progress()
    with pytest.raises(InputError, match="must come after"):
        propose_circles(recording, 5, 4, "ball")
    progress.cancel()
    with pytest.raises(Cancelled):
        propose_circles(recording, None, None, "ball", progress)


TOUCHING = [(60, 50, 14), (88, 50, 14), (120, 110, 18), (60, 110, 12)]


def predicted(events):
    """The first two discs are one class, the third another, the fourth none; a fifth is wrong."""
    rng = np.random.default_rng(1)
    classes = np.array([0, 1, 1, 2, 0], np.uint8)[events.classes]
    wrong = rng.random(len(events)) < 0.2
    classes[wrong] = rng.integers(0, 3, wrong.sum())
    return classes


def test_noisy_predictions_of_touching_objects_give_a_track_each(opened):
    events = passing(TOUCHING, travel_px=60)
    recording = opened(events)
    classes = Classes.stored(("apple", "pear"), recording, predicted(events))
    tracks = tracks_from_classes(recording, classes, None, None)
    tracks.sort(key=lambda track: track.keyframes[0].x)
    assert [track.class_name for track in tracks] == ["apple", "apple", "pear"]
    for track, disc in zip(tracks, TOUCHING, strict=False):
        assert fits(track.at(MIDDLE), disc)
        assert len(track.keyframes) <= 4
        assert {keyframe.by for keyframe in track.keyframes} == {"model"}
    assert tracks_from_classes(recording, classes, None, None, known=tracks) == []


def test_any_chunking_gives_the_same_detections():
    events = passing(TOUCHING)
    events, results = events.with_classes(predicted(events)), []
    for chunks in ([events], random_chunks(events, 30)):
        detector = ClassDetector(("apple", "pear"), SENSOR)
        results.append([step for one in chunks for step in detector.add(one)] + detector.finish())
    assert results[0] == results[1]
    assert any(detections for _, detections in results[0])


def box(t, x, y=50):
    return Detection(Keyframe(t=t, x=x, y=y, w=20, h=10, by="model"), "car")


def linked(linker, steps):
    return [track for t, found in enumerate(steps) for track in linker.add(t, found)] + (
        linker.finish()
    )


def test_boxes_are_linked_through_a_crossing_and_a_gap_and_flickers_are_dropped():
    steps = [[box(t, 8 * t), box(t, 160 - 8 * t, 52)] for t in range(21)]
    steps[5:8] = [[], [], []]
    steps[15].append(box(15, 400))
    tracks = linked(Linker(), steps)
    assert [[(key.t, key.x) for key in track.keyframes] for track in tracks] == [
        [(0, 0), (20, 160)],
        [(0, 160), (20, 0)],
    ]
    assert {track.shape for track in tracks} == {"box"}


@pytest.mark.parametrize(("max_pause_us", "count"), [(100, 1), (10, 2)])
def test_an_object_that_rests_keeps_its_track(max_pause_us, count):
    steps = [[box(t, 4 * t)] for t in range(5)] + [[]] * 30
    steps += [[box(t, 4 * (t - 31))] for t in range(35, 40)]
    assert len(linked(Linker(max_pause_us=max_pause_us), steps)) == count


def test_the_commands_propose_and_settle(opened, run):
    recording = opened(passing([(60, 40, 12), (130, 90, 25)]))
    drawn = Track(id=1, class_name="plum", keyframes=[Keyframe(t=0, x=1, y=1, r=1)])
    file = LabelFile(recording)
    file.save(file.read().with_track(drawn))
    result = json.loads(run("labels", "propose", recording.path, "--json").stdout)
    assert [(row["id"], row["class"]) for row in result["proposals"]] == [(2, "plum"), (3, "plum")]
    assert "no proposal 1" in run("labels", "reject", recording.path, 2, 1, fails=True).stderr
    assert (
        "lies outside" in run("labels", "propose", recording.path, "--stop", 9, fails=True).stderr
    )
    run("labels", "accept", recording.path, 3)
    run("labels", "reject", recording.path, "--all")
    labels = file.read()
    assert ([track.id for track in labels.tracks], labels.proposals) == ([1, 3], ())

    run("labels", "complete", recording.path, "--start", recording.t_last - 1000)
    assert file.read().complete == ((recording.t_last - 1000, recording.t_last),)
    late = run("labels", "complete", recording.path, "--start", recording.t_last, fails=True)
    assert "lies outside" in late.stderr
    run("labels", "complete", recording.path)
    assert file.read().complete == ((recording.t_first, recording.t_last),)
