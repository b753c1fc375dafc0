"""Protocol files: reading, saving, and what a mistake is told."""

import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from evstudio.devices.protocols.planning import make_plan
from evstudio.devices.protocols.protocol import Motion, Protocol, Stimulus
from evstudio.devices.protocols.protocol_file import (
    preset_names,
    protocol_path,
    read_protocol,
    save_protocol,
)
from evstudio.jobs.errors import InputError

MANUAL = Path(__file__).parents[3] / "docs/reference/protocols.md"
STIMULUS = '[[stimuli]]\nname = "a"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no protocol"),
        ("repeat = 3", "repeat: There is no such field. Did you mean repeats?"),
        ("repeats = 0", "repeats: "),
        ("repeats = true", "repeats: "),
        ("version = 2\nnew = 1", "version: A protocol of version 2 needs a newer"),
        ('version = "1"', "version: Give a whole number"),
        ("[motion]\nrepeats = 3", "motion.repeats: It belongs at the top"),
        ("distance = 3", "distance: It belongs under [motion]."),
        ("[motion]\nwaypoints = [[1, 2]]", 'set kind = "waypoints"'),
        ('[motion]\nkind = "still"\nspeed = 3', 'motion.speed: Kind "still" does not use it'),
        ("[motion]\nspeed = nan", "motion.speed: "),
        ('[motion]\nkind = "still"\n[factors]\nspeed = [1]', "factors.speed: A still motion"),
        ("[factors]\nthreshold = 0.2", "factors.threshold: Give a list"),
        ("[factors]\nthreshold = [0.2, 20]", "factors.threshold[2]: "),
        ("[factors]\nlux = [10, 10.0]", "factors.lux: 10.0 is listed twice"),
        ("[factors]\nexposure_us = [10]", "factors.exposure_us: An exposure needs camera.frames"),
        ("[camera]\nexposure_us = 10", "camera.exposure_us: An exposure needs"),
        ("[factors]\nthreshold = [0.2]\nbiases.On = [[5, 9]]", "factors.biases: A threshold sets"),
        ("[factors.biases]\nDiff = []", "factors.biases: Give Diff its levels"),
        ("[factors.biases]\nlux = [[1]]", "'lux' is not the name of a bias"),
        ("[camera]\nregion = {x = 0, y = 0, widht = 3, height = 3}", "Did you mean width?"),
        ("[camera]\nregion = {x = -1, y = 0, width = 3, height = 3}", "camera.region: The region"),
        ('[stimuli]\nname = "a"', "in double brackets"),
        (
            STIMULUS * 2 + 'clas = "b"',
            "stimuli[2].clas: There is no such field. Did you mean class",
        ),
        (STIMULUS + 'scene = "orchad"', "Did you mean orchard?"),
        (STIMULUS + 'colours = ["red", "gren"]', "Did you mean green?"),
        (STIMULUS + 'scene = "plain"\nimage = "a.png"', "stimuli[1]: Give only one of"),
        (STIMULUS + 'image = ""', "stimuli[1].image: '' is no path"),
        (STIMULUS + "image = 3", "stimuli[1].image: Give text in quotes"),
    ],
)
def test_a_mistake_names_the_file_and_the_field(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=rf"^mine\.toml: .*{re.escape(message)}"):
        read_protocol(tmp_path / "mine.toml")


def test_a_misspelt_preset_is_recognised():
    with pytest.raises(InputError, match="Did you mean quick-sweep"):
        read_protocol("quick_sweep")


@pytest.mark.parametrize("name", preset_names())
def test_a_preset_survives_saving(tmp_path, name):
    save_protocol(read_protocol(name), tmp_path / "new.toml")
    assert read_protocol(tmp_path / "new.toml") == read_protocol(name)


def test_saving_keeps_comments_and_changes_only_what_changed(tmp_path):
    path = shutil.copy(protocol_path("n-mnist"), tmp_path / "mine.toml")
    before = path.read_text("utf-8")
    save_protocol(read_protocol(path).changed(repeats=3), path)
    assert path.read_text("utf-8") == before.replace("repeats = 1", "repeats = 3")


def test_saving_leaves_out_defaults_and_what_the_motion_does_not_use(tmp_path):
    motion = Motion(kind="still", distance=3, waypoints=((1, 2),), length_s=5)
    save_protocol(Protocol(motion=motion), tmp_path / "a.toml")
    saved = tomllib.loads((tmp_path / "a.toml").read_text())
    assert saved == {"version": 1, "motion": {"kind": "still", "length_s": 5}}


def test_edits_to_a_saved_file_all_read_back(tmp_path):
    path = shutil.copy(protocol_path("quick-sweep"), tmp_path / "mine.toml")
    text = 'a "b"\n[c] # \\ é'
    edits = [
        {"about": text, "seed": 4, "stimuli": [Stimulus(name=text, class_="x")] * 2},
        {"factors": {"biases": {"Diff": [[4, 1], [4, 2]]}}, "motion": {"kind": "still"}},
        {"camera": {"region": {"x": 0, "y": 0, "width": 4, "height": 4}}, "stimuli": []},
        {"camera": {}, "factors": {}, "motion": {}},
    ]
    for edit in edits:
        protocol = read_protocol(path).changed(**edit)
        save_protocol(protocol, path)
        assert read_protocol(path) == protocol


def test_a_newer_file_is_not_saved_over(tmp_path):
    (tmp_path / "a.toml").write_text("version = 2")
    with pytest.raises(InputError, match="newer"):
        save_protocol(Protocol(), tmp_path / "a.toml")
    assert (tmp_path / "a.toml").read_text() == "version = 2"


def test_paths_follow_the_file_when_its_folder_moves(tmp_path):
    def protocol(folder):
        return Protocol(
            rig=str(folder / "rig.toml"),
            images=folder / "digits",
            motion=Motion(kind="gcode", gcode=folder / "path.nc"),
            display={"plugin": folder / "lamp.py"},
            stimuli=[Stimulus(name="a", image=folder / "pictures" / "a.png")],
        )

    old, new = tmp_path.resolve() / "old", tmp_path.resolve() / "new"
    old.mkdir()
    save_protocol(protocol(old), old / "a.toml")
    old.rename(new)
    assert read_protocol(new / "a.toml") == protocol(new)


def test_a_file_from_windows_reads_the_same(tmp_path):
    text = "[[stimuli]]\r\nname = 'é'\r\nimage = 'pictures\\a.png'\r\n"
    (tmp_path / "a.toml").write_bytes(text.encode("utf-8-sig"))
    expected = Stimulus(name="é", image=tmp_path / "pictures" / "a.png")
    assert read_protocol(tmp_path / "a.toml").stimuli == (expected,)


def test_the_manuals_example_plans_as_the_manual_says(tmp_path):
    manual = MANUAL.read_text("utf-8")
    (tmp_path / "a.toml").write_text(re.search("```toml\n(.*?)```", manual, re.S)[1], "utf-8")
    (tmp_path / "pictures").mkdir()
    (tmp_path / "pictures" / "apple.png").touch()
    takes = make_plan(read_protocol(tmp_path / "a.toml")).takes
    assert f"{len(takes)} takes" in manual
    shown = re.findall(r"^(?:train|test)/\S+aedat4$", manual, re.M)
    assert shown
    assert set(shown) <= {str(take.path) for take in takes}


def test_planning_loads_neither_numba_nor_qt():
    code = (
        "import sys\n"
        "from evstudio.devices.protocols import pictures, planning, protocol_file\n"
        "planning.make_plan(protocol_file.read_protocol('quick-sweep'))\n"
        "print({'numba', 'PySide6'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
