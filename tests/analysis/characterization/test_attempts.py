"""A session's measure as the window and the report get it."""

import json

import pytest

from evstudio.analysis.characterization import Session, Trial
from evstudio.analysis.characterization.attempts import Attempt, attempt
from evstudio.analysis.characterization.report.contents import Report
from evstudio.recordings.meta import update_meta
from tests.analysis.characterization.planted_counts import take


@pytest.fixture
def ours(tmp_path):
    session = Session(tmp_path / "ours")
    session.add("noise", [take(tmp_path, 3).path])
    return session


def test_no_takes_are_no_problem_and_a_mistake_keeps_the_takes_in_sight(ours):
    assert attempt(ours, "snr") == Attempt()
    ours.add("snr", [trial.path for trial in ours.trials("noise")])
    tried = attempt(ours, "snr")
    assert (len(tried.trials), tried.result) == (1, None)
    assert "`scene`" in tried.problem


def test_a_take_stands_in_with_its_range_and_its_own_conditions(ours, tmp_path):
    update_meta(path := take(tmp_path, 8).path, take={"exposure_us": 500})
    tried = attempt(ours, "noise", take=Trial(path, {}, 100_000, 600_000))
    assert tried.trials == [Trial(path, {"exposure_us": 500}, 100_000, 600_000)]
    assert tried.result.values["rate_hz"]["all"] == pytest.approx(8, rel=0.05)


def test_another_session_is_laid_over_and_its_mistake_hides_nothing(ours, tmp_path):
    theirs = Session(tmp_path / "theirs")
    alone = attempt(ours, "noise", other=theirs).result
    theirs.add("noise", [path := take(tmp_path, 5).path])
    both = attempt(ours, "noise", other=theirs).result
    assert (list(both.values), both.values["ours"]) == (["ours", "theirs"], alone.values)
    path.unlink()
    left = attempt(ours, "noise", other=theirs).result
    assert left.values == alone.values
    assert left.notes[0].startswith("This could not be computed for theirs.")


def test_a_measure_that_is_unknown_or_has_no_takes_spoils_no_report(ours):
    content = json.loads((file := ours.folder / "session.json").read_text())
    content["panels"] |= {"polarimetry": {}, "roc": {}}
    file.write_text(json.dumps(content))
    report = Report.of_sessions([Session(ours.folder)])
    assert list(report.results) == ["noise"]
    assert "no measure called polarimetry" in report.chapters["polarimetry"].gist
    assert "no takes" in report.chapters["roc"].gist
