"""Not even --overwrite lets a command replace what it reads."""

import evstudio
from evstudio import LabelFile, Labels
from tests.samples import random_events, saved


def test_a_plot_does_not_replace_a_recording(tmp_path, run):
    take = tmp_path / "take.csv"
    evstudio.convert(saved(random_events(), tmp_path / "take.aedat4"), take)
    refusal = run("evaluate", "any.model", tmp_path, "--plot", take, "--overwrite", fails=True)
    assert "one of the inputs" in refusal.stderr


def test_a_mask_does_not_replace_labels(tmp_path, run):
    take = saved(random_events(), tmp_path / "take.aedat4")
    with evstudio.open(take) as recording:
        file = LabelFile(recording)
    file.save(Labels(classes=["plum"]))
    run("characterize", "noise", take, "--mask", file.path, "--overwrite", fails=True)
    assert file.read().classes == ("plum",)
