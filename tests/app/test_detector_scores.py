import numpy as np

from evstudio import Labels
from tests.analysis.classification.test_box_scoring import around_events, corners, labels_of, track


def test_a_detectors_scores_lead_to_its_worst_moment(new_user, tmp_path):
    path = corners(tmp_path / "gap.aedat4", np.r_[0:200_000:1000, 300_000:400_001:1000])
    labels_of(track()).write(Labels.beside(path))
    user = new_user()
    user.open(path)
    user.press("Ctrl+5")
    user.bench.model.set(around_events("fruit"))
    user.settle()
    user.click("Score", user.window.classify)
    user.settle()
    page = user.window.classify.scores
    rows = map(page.scores.topLevelItem, range(page.scores.topLevelItemCount()))
    shown = {row.text(0): row.text(1) for row in rows}
    assert (shown["mAP"], shown["AP of fruit"], shown["Recall"]) == ("0.752", "0.752", "0.750")
    assert page.scores.isColumnHidden(2)
    user.click_row(page.mistakes, page.mistakes.model().index(0, 0), twice=True)
    assert user.notice == "Worst moment 1 of 1: fruit missed."
