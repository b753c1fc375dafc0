"""Listing and correcting a recording's labels with commands."""

import json

import pytest

import evstudio
from evstudio import Keyframe, LabelFile, Labels, Track
from tests.samples import random_events, saved

KEYFRAMES = Keyframe(t=1_000_000, x=4, y=5, r=2), Keyframe(t=1_100_000, x=9, y=5, r=2)


@pytest.fixture
def take(tmp_path):
    return saved(random_events(), tmp_path / "take.aedat4")


@pytest.fixture
def file(take):
    """Tracks 1 to 3 of plums, of which the last is locked, and proposal 4."""
    plums = [Track(id=n, class_name="plum", keyframes=KEYFRAMES, locked=n == 3) for n in (1, 2, 3)]
    with evstudio.open(take) as recording:
        file = LabelFile(recording)
    file.save(Labels(classes=["plum"], tracks=plums).with_proposals(plums[:1]))
    return file


def test_tracks_are_assigned_deleted_renamed_and_listed(take, file, run):
    run("labels", "assign", take, 2, 4, "--class", " pear ")
    run("labels", "delete", take, 1, 1)
    run("labels", "rename", take, "plum", "fig")
    listed = json.loads(run("labels", "list", take, "--json").stdout)
    assert listed["classes"] == ["fig", "pear"]
    assert [(row["id"], row["class"]) for row in listed["tracks"]] == [(2, "pear"), (3, "fig")]
    assert listed["proposals"] == [{"id": 4, "class": "pear", "start": 10**6, "stop": 1_100_000}]
    assert all(track.keyframes == KEYFRAMES for track in file.read().drawn)


@pytest.mark.parametrize(
    ("command", "arguments", "cause"),
    [
        ("delete", (1, 9), "no track 9. It has 1, 2, 3, 4"),
        ("delete", (1, 3), "Track 3 is locked"),
        ("assign", (1, "--class", " "), "needs a name"),
        ("rename", ("pear", "fig"), 'no class "pear". It has plum'),
    ],
)
def test_a_mistake_changes_nothing(take, file, run, command, arguments, cause):
    before = file.path.read_bytes()
    assert cause in run("labels", command, take, *arguments, fails=True).stderr
    assert file.path.read_bytes() == before
