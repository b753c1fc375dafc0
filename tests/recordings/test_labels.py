import json

import pytest

import evstudio
from evstudio import InputError, Keyframe, Labels, Track
from evstudio.recordings.dataset import find_recordings, training_files
from evstudio.recordings.label_file import LabelFile, OtherRecording
from tests.samples import random_events, saved

EXAMPLE = {
    "version": 1,
    "classes": ["fruit"],
    "complete": [[0, 2000]],
    "tracks": [
        {
            "id": 1,
            "class": "fruit",
            "shape": "circle",
            "note": "ripe",
            "keyframes": [
                {"t": 0, "x": 10.0, "y": 20.0, "r": 4.0},
                {"t": 1000, "x": 30.0, "y": 10.0, "r": 8.0, "outside": True},
                {"t": 2000, "x": 5.0, "y": 5.0, "r": 2.0},
            ],
        }
    ],
}
LABELS = Labels.model_validate(EXAMPLE)
TRACK = LABELS.tracks[0]


@pytest.fixture
def recording(tmp_path):
    with evstudio.open(saved(random_events(), tmp_path / "take.aedat4")) as recording:
        yield recording


def test_a_track_is_interpolated_and_has_gaps():
    assert TRACK.at(250) == Keyframe(t=250, x=15, y=17.5, r=5)
    assert [t for t in (-1, 0, 999, 1000, 1999, 2000, 2001) if TRACK.at(t)] == [0, 999, 2000]


def test_a_keyframe_replaces_the_one_at_its_time_and_keeps_unknown_fields():
    track = TRACK.with_keyframe(Keyframe(t=0, x=1, y=1, r=1)).with_keyframe(TRACK.at(500))
    assert [keyframe.t for keyframe in track.keyframes] == [0, 500, 1000, 2000]
    assert (track.keyframes[0].x, track.note) == (1, "ripe")


def test_complete_ranges_merge():
    labels = LABELS.with_complete(5000, 6000).with_complete(1500, 3000)
    assert labels.complete == ((0, 3000), (5000, 6000))


def test_until_ends_tracks_where_they_are():
    labels = LABELS.until(500)
    assert labels.complete == ((0, 500),)
    assert labels.tracks[0].keyframes[-1] == TRACK.at(500)


def test_the_file_keeps_everything_and_notes_the_recording(recording):
    file = LabelFile(recording)
    assert file.save(LABELS) is None
    content = json.loads(file.path.read_text())
    assert file.path.name == "take.aedat4.labels.json"
    assert content.pop("recording")["width"] == recording.sensor.width
    assert content == EXAMPLE


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_from_other_editors_read_alike(recording, encoding):
    text = json.dumps(EXAMPLE, indent=2).replace("\n", "\r\n")
    Labels.beside(recording.path).write_bytes(text.encode(encoding))
    assert evstudio.read_labels(recording) == LABELS


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "newer evstudio"),
        ('"version": 1,', "", "version"),
        ("}]}]}", "}]", "not valid JSON"),
        ('"r": 4.0', '"r": -4.0', "greater than 0"),
        ('"r": 4.0', '"w": 4.0', "needs r"),
        ('"x": 10.0', '"x": NaN', "finite"),
        ('"t": 1000', '"t": 0', "two keyframes"),
        ('["fruit"]', '["leaf"]', "unlisted class"),
        ("[0, 2000]", "[2000, 0]", "ends before"),
    ],
)
def test_bad_files_name_their_fault(recording, old, new, message):
    Labels.beside(recording.path).write_text(json.dumps(EXAMPLE).replace(old, new))
    with pytest.raises(InputError, match=message):
        evstudio.read_labels(recording)


def test_labels_of_another_recording_are_noticed(recording, tmp_path):
    LabelFile(recording).save(LABELS)
    other = evstudio.open(saved(random_events(seed=1), tmp_path / "other.aedat4"))
    Labels.beside(recording.path).rename(Labels.beside(other.path))
    with pytest.raises(OtherRecording):
        evstudio.read_labels(other)
    assert LabelFile(other).read(accept_other=True).tracks == LABELS.tracks


def moved(labels, x):
    return labels.with_track(TRACK.with_keyframe(Keyframe(t=0, x=x, y=0, r=1)))


def test_edits_made_in_two_places_are_joined(recording):
    LabelFile(recording).save(LABELS)
    ours, theirs = LabelFile(recording), LabelFile(recording)
    mine, other = ours.read(), theirs.read()
    pear, leaf = (
        TRACK.model_copy(update={"id": 2, "class_name": name}) for name in ("pear", "leaf")
    )
    theirs.save(moved(other, 7).with_track(leaf).with_complete(5000, 6000))
    mine = moved(mine, 8).with_track(pear)
    for edit in (mine, mine.with_complete(8000, 9000)):  # The second still does not know of theirs.
        ours.save(edit)
        saved = evstudio.read_labels(recording)
        assert [track.class_name for track in saved.tracks] == ["fruit", "pear", "leaf"]
        assert [track.keyframes[0].x for track in (saved.tracks[0], *saved.proposals)] == [8, 7]
    assert saved.complete == ((0, 2000), (5000, 6000), (8000, 9000))
    assert ours.refreshed(edit).drawn == saved.drawn


def test_what_cannot_be_joined_is_kept_as_a_copy(recording, tmp_path):
    ours, theirs = LabelFile(recording), LabelFile(recording)
    ours.read()
    theirs.save(LABELS.model_copy(update={"recording_class": "ripe"}))
    note = ours.save(Labels(recording_class="green"))
    (copy,) = tmp_path.glob("*.labels.*.json")
    assert copy.name in note
    assert Labels.read(copy).recording_class == "ripe"
    assert evstudio.read_labels(recording).tracks == LABELS.tracks


@pytest.mark.parametrize("content", ['{"version": 1, "tracks": [', '{"version": 7}'])
def test_a_file_that_became_unreadable_is_not_written_over(recording, content):
    file = LabelFile(recording)
    file.save(LABELS)
    file.path.write_text(content)
    assert "kept in" in file.save(moved(LABELS, 9))
    assert file.path.read_text() == content
    assert evstudio.read_labels(recording).tracks[0].keyframes[0].x == 9


def test_labels_that_cannot_lie_beside_the_recording_are_kept_elsewhere(recording):
    file = LabelFile(recording)
    file.path.mkdir()  # Unlike a read-only folder, this stops root too.
    assert "kept in" in file.save(LABELS)
    file.path.rmdir()
    again = LabelFile(recording)
    assert again.read().tracks == LABELS.tracks
    again.save(LABELS.without_tracks(1))
    assert Labels.read(file.path).tracks == evstudio.read_labels(recording).tracks == ()


def test_a_box_is_hit_by_its_outline():
    box = Track(id=1, class_name="car", shape="box", keyframes=[Keyframe(t=0, x=0, y=0, w=8, h=2)])
    assert box.at(0).distance(4, 1) == 1
    assert box.at(0).placed(5, dx=1, scale=2) == Keyframe(t=5, x=1, y=0, w=16, h=4, by="person")


def test_a_dataset_never_offers_its_test_split(tmp_path):
    for name in ("Test/a.npy", "loose.AEDAT4", "cats/b.npy", ".hidden/c.npy", "notes.pdf"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "cats" / "circle").symlink_to(tmp_path)
    assert [path.name for path in find_recordings(tmp_path)] == ["a.npy", "b.npy", "loose.AEDAT4"]
    assert [path.name for path in training_files(tmp_path)] == ["b.npy", "loose.AEDAT4"]
    (tmp_path / "TRAIN").mkdir()
    with pytest.raises(InputError, match="no recordings"):
        training_files(tmp_path)
    (tmp_path / "TRAIN" / "d.npy").touch()
    assert [path.name for path in training_files(tmp_path)] == ["d.npy"]


def test_another_label_file_is_imported_unless_it_is_of_another_recording(recording, tmp_path):
    file = LabelFile(recording)
    file.save(LABELS.with_track(TRACK.with_keyframe(TRACK.at(0).placed(recording.t_last))))
    imported = evstudio.analysis.exchange.import_labels(recording, file.path, moved(LABELS, 3))
    assert [track.keyframes[0].x for track in imported.tracks] == [3, 10]
    other = evstudio.open(saved(random_events(seed=1), tmp_path / "other.aedat4"))
    with pytest.raises(InputError, match="another recording"):
        evstudio.analysis.exchange.import_labels(other, file.path, Labels())


def test_side_files_are_saved_with_no_home_to_write_in(recording, monkeypatch):
    monkeypatch.setenv("EVSTUDIO_HOME", str(recording.path / "home"))
    assert LabelFile(recording).save(Labels(classes=("ball",))) is None
    assert LabelFile(recording).read().classes == ("ball",)
    evstudio.remember(recording.path, flip_x=True)
    assert evstudio.open(recording.path).meta.flip_x


def test_folders_that_link_to_each_other_are_not_walked_round(tmp_path):
    for name, other in ("ab", "ba"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.es").touch()
        (tmp_path / name / "link").symlink_to(tmp_path / other)
    assert [path.name for path in find_recordings(tmp_path / "a")] == ["a.es", "b.es"]


def test_labels_drawn_on_a_take_in_progress_fit_the_finished_take(tmp_path):
    path, events = tmp_path / "take.aedat4", random_events()
    whole = saved(events, tmp_path / "whole.aedat4").read_bytes()
    path.write_bytes(whole[:-20])
    with evstudio.open(path) as beginning:
        file = LabelFile(beginning)
        file.read()
    with path.open("ab") as take:
        take.write(whole[-20:])
    file.save(LABELS)
    with evstudio.open(path) as finished:
        file = LabelFile(finished)
        assert file.read().tracks == LABELS.tracks
        file.save(LABELS)
        assert Labels.read(file.path).recording.fingerprint == finished.fingerprint
