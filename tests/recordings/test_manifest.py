"""Every shared recording gives the values that other tools agree on."""

import json

import pytest

import evstudio
from evstudio.recordings.formats.table import WRITABLE
from evstudio.recordings.summary import summarise
from tests.conftest import RECORDINGS

MANIFEST = RECORDINGS / "manifest.json"
FILES = json.loads(MANIFEST.read_text())["files"] if MANIFEST.exists() else {}
CHECKED = [name for name in FILES if "expected" in FILES[name]] or ["no shared recordings"]


@pytest.mark.parametrize("name", CHECKED)
def test_expected_values(manifest, name):
    expected = dict(manifest[name]["expected"])
    del expected["checked_with"]
    with evstudio.open(RECORDINGS / name) as recording:
        events = recording.events()
        found = vars(summarise(recording)) | {"sum_x": events.x.sum(), "sum_y": events.y.sum()}
    assert {key: found[key] for key in expected} == expected


@pytest.mark.parametrize("suffix", WRITABLE)
@pytest.mark.parametrize("name", ["street.aedat4", "ncaltech-face.bin"])
def test_every_format_keeps_events_clock_and_sensor(manifest, tmp_path, name, suffix):
    recording = evstudio.open(RECORDINGS / name, colour="GRGB")
    evstudio.convert(recording, tmp_path / f"copy{suffix}")
    copy = evstudio.open(tmp_path / f"copy{suffix}")
    assert copy.events() == recording.events()
    assert copy.sensor == recording.sensor
    assert not copy.warnings
