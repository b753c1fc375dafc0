import re
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from evstudio import Events, Sensor
from evstudio.analysis.networks import EventBatch, EventDataset, dataset
from evstudio.analysis.networks.augmentation import augmented
from evstudio.analysis.networks.augmentation_settings import AugmentationSettings
from evstudio.analysis.networks.batches import Sample
from evstudio.jobs.errors import InputError
from evstudio.recordings.streams import Frame
from tests.samples import SMALL, random_chunks, random_events, saved

MONO = Sensor(40, 30)
USUAL = AugmentationSettings()
NONE = AugmentationSettings(time_crop=0, shift=0, zoom=0, rotation_deg=0, drop_events=0)


def varied(events, settings, frame=None, draws=20):
    sample = Sample(events, 0, frame)
    return [augmented(sample, settings, np.random.default_rng(seed)) for seed in range(draws)]


@pytest.fixture
def digits(tmp_path):
    """Only the training recordings have frames, of the greys 0, 51 and 102."""
    names = "train/0/a", "train/0/b", "train/1/c", "train/1/d", "test/1/e", "test/2/f"
    for seed, name in enumerate(names):
        (path := tmp_path / "digits" / f"{name}.aedat4").parent.mkdir(parents=True, exist_ok=True)
        greys = [np.full(MONO.shape, 51 * n, np.uint8) for n in range(3 * ("train" in name))]
        frames = [Frame(1_010_000 + 95_000 * n, grey) for n, grey in enumerate(greys)]
        saved(random_events(300, MONO, seed=seed), path, frames)
    return tmp_path / "digits"


def test_both_sides_are_read_with_the_training_classes(digits):
    train, test = EventDataset.read(digits), EventDataset.read(digits, "test")
    assert [sample.number for sample in train] == [0, 0, 1, 1]
    assert [sample.number for sample in test] == [1, -1]
    assert train[2].events == random_events(300, MONO, seed=2)


def test_the_frame_is_the_middle_one_and_a_recording_with_none_is_named(digits):
    frame = EventDataset.read(digits, frames=True)[0].frame
    np.testing.assert_allclose(frame, np.full((3, 30, 40), 0.2))
    with pytest.raises(InputError, match=r"e\.aedat4 has no camera frame"):
        EventDataset.read(digits, "test", frames=True)[0]


def test_recordings_are_kept_in_memory_up_to_a_bound(digits, monkeypatch):
    monkeypatch.setattr(dataset, "CACHE_BYTES", 10_000)
    data = EventDataset.read(digits)
    assert [data[n] is data[n] for n in range(4)] == [True, True, False, False]


@pytest.mark.parametrize(("limit", "step"), [(5_000, 1), (4_999, 2), (700, 8)])
def test_long_samples_are_thinned_alike_in_any_chunks(limit, step):
    events = random_events()
    for seed in range(3):
        assert dataset.gathered(random_chunks(events, seed=seed), SMALL, limit) == events[::step]


def test_seed_epoch_and_index_decide_a_sample_in_a_worker_too(digits):
    data = EventDataset.read(digits, augmentation=USUAL)
    loader = torch.utils.data.DataLoader(
        data, 4, collate_fn=EventBatch, num_workers=1, persistent_workers=True
    )
    firsts = [EventDataset.read(digits, augmentation=USUAL, seed=1)[0].events]
    for data.epoch in range(2):
        (batch,) = loader
        assert [each.events for each in batch.samples] == [each.events for each in data]
        assert data[0].events not in firsts
        firsts.append(data[0].events)


@pytest.mark.parametrize("sensor", [MONO, SMALL])
def test_no_amounts_change_nothing_and_no_events_stay_none(sensor):
    events = random_events(sensor=sensor)
    assert all(each.events == events for each in varied(events, NONE))
    assert not any(each.events for each in varied(Events.empty(sensor), USUAL))


def test_a_time_crop_is_one_stretch_and_dropping_keeps_to_its_share():
    events = random_events()
    crops = [each.events for each in varied(events, NONE.changed(time_crop=0.5))]
    assert all(crop == events.between(crop.t[0], crop.t[-1] + 1) for crop in crops)
    thinned = [each.events for each in varied(events, NONE.changed(drop_events=0.5))]
    for results in (crops, thinned):
        shares = [len(each) / len(events) for each in results]
        assert 0.47 < min(shares) < 0.7 < 0.85 < max(shares)


def test_the_frame_moves_with_the_events():
    frame = np.zeros((3, *MONO.shape), np.float32)
    frame[:, 10:13, 13:16] = 1
    wild = NONE.changed(shift=0.1, zoom=0.3, rotation_deg=180, flip_x=True, flip_y=True)
    samples = varied(Events([0], [14], [11], [1], MONO), wild, frame)
    assert all(each.frame[0, each.events.y[0], each.events.x[0]] > 0.5 for each in samples)
    assert len({each.events.x[0] for each in samples}) > 5


def test_by_default_place_direction_and_colour_stay():
    x, y = np.repeat([[4, 8, 13], [8, 9, 9]], 30, axis=1)
    events = Events(np.arange(90), x, y, np.ones(90, bool), SMALL)
    for moved in (each.events for each in varied(events, USUAL, draws=50)):
        assert moved.x[0] < moved.x[-1] < 20
        assert np.array_equal(moved.channel(), events.channel()[moved.t])
    assert {each.events.x[0] for each in varied(events, NONE.changed(flip_x=True))} > {4}


def test_the_manuals_example_trains_its_layer(digits, monkeypatch):
    page = (Path(__file__).parents[3] / "docs/reference/networks.md").read_text("utf-8")
    monkeypatch.chdir(digits.parent)
    exec(re.search(r"## In your own code\s+```python\n(.*?)```", page, re.DOTALL)[1], names := {})
    assert names["loss"].isfinite()
    assert any(each.grad.any() for each in names["layer"].parameters())
