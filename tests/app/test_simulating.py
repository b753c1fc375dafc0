import json

import pytest

from evstudio.recordings.label_file import read_labels
from evstudio.recordings.meta import Meta
from evstudio.simulation import Simulation, simulate
from evstudio.simulation.scenes.table import SCENES
from tests.simulation.test_shifted import classified
from tests.user import field


def test_a_dataset_is_simulated_to_match_another(new_user, tmp_path):
    target, out = tmp_path / "target", tmp_path / "made"
    simulate("orchard", target, Simulation(threshold=0.1, seconds=0.2, size="64x48"))
    user = new_user()

    def fill_in(dialog):
        user.choose(field(dialog, "Source"), SCENES["orchard"].title)
        user.choose(field(dialog, "Event rates"), "Match a dataset…")
        field(dialog, "Seconds").setValue(0.2)
        dialog.activateWindow()
        user.wait(dialog.isActiveWindow)
        user.type_into(field(dialog, "Size"), "64x48", finish=False)
        user.click("Simulate…", dialog)

    user.answering(user.bench.actions["simulate"].trigger, fill_in, target, out)
    take = user.bench.recording.get().path
    assert take.parent == out
    noted = json.loads(Meta.beside(take).read_text())["take"]["simulation"]["match"]
    assert noted["threshold"] == pytest.approx(0.1, rel=0.05)
    assert "match the event rates of target" in user.notice


def test_a_detection_set_is_composed_from_recordings(new_user, tmp_path):
    source, out = classified(tmp_path / "source"), tmp_path / "made"
    user = new_user()

    def fill_in(dialog):
        user.choose(field(dialog, "Source"), "Recordings by class…")
        field(dialog, "Objects").setValue(3)
        user.click("Simulate…", dialog)

    user.answering(user.bench.actions["simulate"].trigger, fill_in, source, out)
    take = user.bench.recording.get()
    assert take.path.is_relative_to(out)
    assert len(read_labels(take).tracks) == 3
    assert "Composed 6 samples for training and 2 for the test" in user.notice
