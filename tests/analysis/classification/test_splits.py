import shutil
from collections import Counter
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from evstudio import InputError, Keyframe, Labels, Progress, Sensor, Track
from evstudio.analysis.classification import Example, Examples, Holdout, read_dataset, read_test
from evstudio.analysis.classification.splits import for_tuning, held_out, read_training
from evstudio.analysis.classification.whole.recipes import KnnRecipe
from evstudio.jobs.progress import Cancelled
from evstudio.recordings.labels import Period
from evstudio.recordings.names import digest

SECOND = 1_000_000


def tracked(*names, complete=((0, SECOND),), span=(0, SECOND)):
    labels = Labels(complete=complete)
    for number, name in enumerate(names, start=1):
        keyframes = [Keyframe(t=t, x=5, y=5, r=3) for t in span]
        labels = labels.with_track(Track(id=number, class_name=name, keyframes=keyframes))
    return labels


def write(folder, *names, labels=None, side=20):
    """Small recordings of a second, each with its own events."""
    for name in names:
        rng = np.random.default_rng(digest(name))
        events = np.zeros(50, [("t", "i8"), ("x", "u2"), ("y", "u2"), ("p", "?")])
        events["t"] = np.linspace(0, SECOND - 1, 50)
        events["x"], events["y"] = rng.integers(0, side, (2, 50))
        events["x"][0] = events["y"][0] = side - 1
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(path, events)
        if labels:
            labels.write(Labels.beside(path))


def names(examples):
    return sorted({example.path.stem for example in examples})


def classed(**sizes):
    """Whole recordings that need no files."""
    return Examples.of(
        Example(Path(f"{name}{n}"), Sensor(9, 9), f"{name}{n}", ((0, SECOND),), Labels(), name)
        for name, size in sizes.items()
        for n in range(size)
    )


def one_recording(spans, labels=None):
    return Examples.of([Example(Path("a"), Sensor(9, 9), "a", spans, labels or tracked("fruit"))])


def test_class_folders_in_splits_of_any_letter_case(tmp_path):
    write(tmp_path, "TRAIN/10/a.npy", "TRAIN/2/b.npy", "Test/2/c.npy", "Test/7/d.npy", "loose.npy")
    write(tmp_path, "TRAIN/2/e.npy", labels=Labels(recording_class="1"))
    (tmp_path / "TRAIN/2/README.txt").write_text("Digits, shown on a screen.")
    split = read_dataset(tmp_path)
    assert (split.train.task, split.train.classes) == ("recording", ("1", "2", "10"))
    assert (names(split.train), names(split.test)) == (["a", "b", "e"], ["c", "d"])
    assert (split.how, split.data) == ("the test folder", tmp_path)
    for words in "README.txt: it is not a recording", "loose.npy", '"7" is only in the test':
        assert any(words in note for note in split.notes)


def test_files_that_are_skipped_for_one_reason_share_a_note(tmp_path):
    write(tmp_path, "a.npy", labels=tracked("fruit"))
    write(tmp_path, "b.npy", "c.npy")
    assert read_dataset(tmp_path).notes == ["Skipped b.npy, c.npy: each has no labels."]


def test_tracks_come_before_periods_and_periods_before_folders(tmp_path):
    labels = Labels()
    for start, name in enumerate(("wave", "clap", "wave")):
        labels = labels.with_period(Period(class_name=name, start=start * 10, stop=start * 10 + 5))
    write(tmp_path, "day1/a.npy", labels=labels)
    write(tmp_path, "day2/b.npy")
    clips = read_dataset(tmp_path).train
    assert [(each.class_name, *each.spans) for each in clips] == [
        ("wave", (0, 5)),
        ("clap", (10, 15)),
        ("wave", (20, 25)),
    ]
    write(tmp_path, "day2/b.npy", labels=tracked("fruit"))
    split = read_dataset(tmp_path)
    assert (split.train.task, names(split.train)) == ("event", ["b"])
    assert "a.npy: it has no events in a complete range" in split.notes[0]
    assert len(read_dataset(tmp_path, "recording").train) == 3


@pytest.mark.parametrize("name", ["a/bad.npy", "a/bad.aedat4", "labelled.csv"])
def test_a_damaged_recording_is_not_lost_in_silence(tmp_path, name):
    write(tmp_path, "a/1.npy", "b/2.npy")
    (tmp_path / name).write_text("not events")
    Labels(recording_class="a").write(tmp_path / "labelled.csv.labels.json")
    with pytest.raises(InputError, match=f"Cannot use .*{Path(name).name}"):
        read_dataset(tmp_path)


def test_data_that_cannot_train_says_why(tmp_path):
    write(tmp_path, "open/a.npy", labels=tracked("fruit", complete=()))
    write(tmp_path, "plain/a.npy", "one/class/a.npy", "only/test/a.npy")
    for folder, message in [
        ("open", '"Mark complete".*evstudio labels complete'),
        ("plain", "No object is labelled"),
        ("one", "needs two"),
        ("only", "no recordings to train on"),
        ("missing", "does not exist"),
    ]:
        with pytest.raises(InputError, match=message):
            read_dataset(tmp_path / folder)


@pytest.mark.parametrize(
    ("inside", "given", "recordings", "tested"),
    [("d", "d", 4, 0), ("d", "d", 5, 1), ("d/train", "d", 9, 0), ("d/Train", "d/Train", 9, 0)],
)
def test_the_default_test(tmp_path, inside, given, recordings, tested):
    write(tmp_path / inside, *(f"{n}.npy" for n in range(recordings)), labels=tracked("fruit"))
    split = read_dataset(tmp_path / given)
    assert (len(split.train), len(split.test or ())) == (recordings - tested, tested)
    assert names(read_training(tmp_path / given).train) == names(split.train)


def test_test_files_stay_closed_unless_they_are_the_test(tmp_path):
    write(tmp_path, "train/a.npy", "train/b.npy", labels=tracked("fruit"))
    write(tmp_path, "test/c.npy")
    (tmp_path / "test/c.npy.labels.json").write_text("damaged")
    assert read_training(tmp_path).test is None
    assert len(read_dataset(tmp_path, holdout=Holdout(test_on="recordings")).test) == 1
    with pytest.raises(InputError, match="not valid JSON"):
        read_dataset(tmp_path)


def test_a_copy_of_a_training_recording_is_not_tested(tmp_path):
    write(tmp_path, "train/x/a.npy", "train/y/b.npy", "test/x/c.npy")
    shutil.copyfile(tmp_path / "train/x/a.npy", tmp_path / "test/x/copy.npy")
    split = read_dataset(tmp_path)
    assert names(split.test) == ["c"]
    assert "copy.npy out of the test" in split.notes[0]


def test_an_inferred_size_grows_to_the_datasets(tmp_path):
    write(tmp_path, "train/x/a.npy", "train/y/b.npy", side=19)
    write(tmp_path, "test/x/c.npy", side=20)
    assert read_dataset(tmp_path).train.sensor.shape == (20, 20)


def test_held_out_recordings_are_stratified_and_leave_every_class():
    examples = classed(a=50, b=20, c=1)
    split = held_out(examples, Holdout())
    assert Counter(each.class_name for each in split.test) == {"a": 10, "b": 4}
    assert split.train.classes == ("a", "b", "c")
    assert names(held_out(Examples.of(examples.items[::-1]), Holdout()).test) == names(split.test)
    assert held_out(classed(a=1, b=1, c=1, d=1, e=1), Holdout()).test is None
    with pytest.raises(InputError, match="each class must stay"):
        held_out(classed(a=1, b=1), Holdout(test_on="recordings"))


def test_folds_test_each_recording_once_with_its_clips_together():
    clips = Examples.of(
        Example(Path(f"{n}"), Sensor(9, 9), f"{n}", ((t, t + 5),), Labels(), name)
        for n in range(7)
        for t, name in enumerate("abab")
    )
    splits = for_tuning(clips, 3)
    assert sorted(name for split in splits for name in names(split.test)) == names(clips)
    for split in splits:
        assert not set(names(split.train)) & set(names(split.test))
        assert len(split.train) + len(split.test) == len(clips)
    with pytest.raises(InputError, match="too few recordings"):
        for_tuning(clips, 8)


def test_time_tests_the_end_of_the_complete_spans_after_a_gap():
    examples = one_recording(((0, 699), (10_000, 10_199), (20_000, 20_099)))
    split = held_out(examples, Holdout(test_on="time", gap_us=30))
    assert split.train.items[0].spans == ((0, 699), (10_000, 10_069))
    assert split.test.items[0].spans == ((10_100, 10_199), (20_000, 20_099))
    with pytest.raises(InputError, match="Too little time"):
        held_out(examples, Holdout(test_on="time"))


def test_a_class_that_appears_only_in_the_test_does_not_train():
    late = tracked("fruit", "bird", span=(900_000, SECOND)).tracks[1]
    examples = one_recording(((0, SECOND),), tracked("fruit").with_track(late))
    split = held_out(examples, Holdout(test_on="time"))
    assert (split.train.classes, split.test.classes) == (("fruit",), ("fruit", "bird"))


def test_folds_of_one_recording_keep_their_distance():
    splits = for_tuning(one_recording(((0, 3 * SECOND - 1),), tracked("a", span=(0, 10**7))), 3)
    assert [split.test.items[0].spans for split in splits] == [
        ((n * SECOND, (n + 1) * SECOND - 1),) for n in range(3)
    ]
    assert splits[1].train.items[0].spans == ((0, 799_999), (2_200_000, 2_999_999))


def test_a_model_is_scored_on_what_it_has_not_seen(tmp_path):
    write(tmp_path, "x/a.npy", "y/b.npy")
    seen = {each.fingerprint: each.spans for each in read_dataset(tmp_path).train}
    model = SimpleNamespace(recipe=KnnRecipe(), seen=seen)
    assert names(read_test(tmp_path, model)[0]) == ["a", "b"]
    write(tmp_path, "y/c.npy")
    assert names(read_test(tmp_path, model)[0]) == ["c"]
    write(tmp_path, "test/y/d.npy")
    assert names(read_test(tmp_path, model)[0]) == ["d"]


def test_reading_can_be_cancelled(tmp_path):
    write(tmp_path, *(f"{n % 2}/{n}.npy" for n in range(6)))
    reports = count()
    progress = Progress(lambda *_: next(reports) == 2 and progress.cancel())
    with pytest.raises(Cancelled):
        read_dataset(tmp_path, progress=progress)
