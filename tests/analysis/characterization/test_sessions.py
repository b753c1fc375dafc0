"""Trials, their cache, and the sessions that hold them."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from evstudio import Events, InputError, Region
from evstudio.analysis.characterization import Scope, Session, Trial, characterize
from evstudio.analysis.characterization.cache import digests
from evstudio.analysis.characterization.repeats import Estimate, plain, series_over, varying
from evstudio.analysis.characterization.trials import opened, trials_of
from evstudio.analysis.characterization.typed_conditions import with_table
from evstudio.jobs.progress import SILENT
from evstudio.recordings.folders import folder_path
from evstudio.recordings.meta import update_meta
from tests.samples import SMALL, random_events, saved

START = 5_000_000
WHOLE = Scope()
READ = []


def ticking(path, count=1001):
    """An event each millisecond."""
    path.parent.mkdir(parents=True, exist_ok=True)
    zeros = np.zeros(count, int)
    return saved(Events(START + 1000 * np.arange(count), zeros, zeros, zeros, SMALL), path)


def counted(sitting, progress):
    READ.append(sitting.recording.path)
    return sum(map(len, sitting.chunks())), sitting.seconds


def digest(trial, scope=WHOLE):
    return next(digests([trial], scope, SILENT, counted))[1]


@pytest.fixture
def take(tmp_path):
    return ticking(tmp_path / "take.aedat4")


@pytest.mark.parametrize(
    ("ends", "scope", "expected"),
    [
        ((None, None), Scope(), (1001, 1)),
        ((None, None), Scope(from_s=0.25, to_s=0.75), (500, 0.5)),
        ((0, START + 100_000), Scope(), (100, 0.1)),
        ((START + 500_000, None), Scope(from_s=0.1, to_s=9), (401, 0.4)),
    ],
)
def test_a_range_has_its_events_and_its_duration(take, ends, scope, expected):
    assert digest(Trial(take, {}, *ends), scope) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("scope", "message"),
    [
        (Scope(from_s=2), "outside take.aedat4"),
        (Scope(from_s=0.5, to_s=0.2), "must end after"),
        (Scope(region=Region(38, 0, 8, 8)), "does not fit"),
    ],
)
def test_a_scope_that_misses_the_take_says_so(take, scope, message):
    with pytest.raises(InputError, match=message):
        digest(Trial(take), scope)


def test_gaps_last_no_time_even_where_they_overlap(take):
    gaps = [(200, 400), (100, 300), (250, 260), (900, 2000)]
    listed = [{"start": START + a * 1000, "stop": START + b * 1000} for a, b in gaps]
    update_meta(take, take={"gaps": listed})
    assert digest(Trial(take))[1] == pytest.approx(0.6)
    with pytest.raises(InputError, match="lies in a gap"):
        digest(Trial(take), Scope(from_s=0.15, to_s=0.35))


def test_a_take_with_no_events_needs_its_duration(tmp_path):
    empty = ticking(tmp_path / "empty.aedat4", 0)
    with pytest.raises(InputError, match="holds no events"):
        digest(Trial.of(empty))
    assert digest(Trial.of(empty, seconds=3)) == (0, 3)
    with pytest.raises(InputError, match="must be a number"):
        digest(Trial.of(empty, seconds="long"))


@pytest.mark.parametrize("seconds", [0, -1, 1e300, np.nan])
def test_an_impossible_duration_is_refused(take, seconds):
    with pytest.raises(InputError, match=r"seconds of take\.aedat4 must be above 0"):
        digest(Trial.of(take, seconds=seconds))


def test_a_condition_may_have_any_name(tmp_path, take):
    session, odd = Session(tmp_path), {"takes": 3, "path": "left", "measure": "first"}
    session.add("noise", [take])
    session.set_conditions("noise", [take], **odd)
    assert session.trials("noise") == trials_of(take, **odd) == [Trial(take, odd)]


def test_unequal_thresholds_with_one_mean_are_no_repeats():
    even, leaning, higher = (
        Trial(Path("a"), {"threshold": (on + off) / 2, "threshold_on": on, "threshold_off": off})
        for on, off in ((2, 2), (3, 1), (3, 3))
    )
    assert varying([even, leaning]) == ["threshold_on", "threshold_off"]
    assert varying([even, even, higher]) == ["threshold"]
    assert varying([even, Trial(Path("b"), {"threshold": 2})]) == []


def test_the_region_is_cut_to_what_was_read_out(take):
    update_meta(take, take={"region": {"x": 10, "y": 10, "width": 10, "height": 10}})
    with opened(Trial(take), Scope(region=Region(15, 3, 20, 10), colour="mono")) as sitting:
        assert (sitting.region, sitting.sensor.colour) == (Region(15, 10, 5, 3), None)
    with pytest.raises(InputError, match="misses"):
        digest(Trial(take), Scope(region=Region(0, 0, 5, 5)))


def test_a_take_is_no_repeat_of_itself(take):
    assert len(trials_of([take, take.parent, take.parent / ".." / take.parent.name])) == 1


def test_a_take_is_read_again_only_when_it_or_its_meta_file_changes(take):
    READ.clear()
    assert digest(Trial(take)) == digest(Trial(take, {"lux": 5})) == (1001, 1)
    assert len(READ) == 1
    update_meta(take, take={"start": START, "seconds": 2})
    assert digest(Trial(take)) == (1001, 2)
    ticking(take.with_name("new.aedat4"), 501).replace(take)
    assert digest(Trial(take)) == (501, 2)


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:40] + b"??" + b[42:]]
)
def test_a_damaged_cache_is_made_again(take, damage):
    before = digest(Trial(take))
    (file,) = folder_path("cache").glob("*.measured")
    file.write_bytes(damage(file.read_bytes()))
    READ.clear()
    assert digest(Trial(take)) == digest(Trial(take)) == before
    assert len(READ) == 1


def test_a_session_moves_with_its_takes_and_their_conditions(tmp_path, monkeypatch):
    first, second = (ticking(tmp_path / "old" / "takes" / f"{n}.aedat4") for n in "ab")
    outside = saved(random_events(), tmp_path / "outside.aedat4")
    monkeypatch.chdir(first.parent)
    session = Session("..")
    session.add("noise", [first.parent, outside, "not yet recorded"])
    session.set_conditions("noise", [first], lux=10, stimulus="card")
    session.set_conditions("noise", [first], stimulus=None)
    session.leave_out("noise", [second])
    session.configure("noise", scope=Scope(region=Region(1, 1, 9, 9)))
    monkeypatch.chdir(tmp_path)
    moved = Session.existing((tmp_path / "old").rename(tmp_path / "new"))
    assert [(trial.path, trial.conditions) for trial in moved.trials("noise")] == [
        (tmp_path / "new/takes/a.aedat4", {"lux": 10}),
        (outside, {}),
    ]
    assert moved.result("noise").scope.region == Region(1, 1, 9, 9)


def test_two_holders_of_a_session_keep_each_others_changes(tmp_path, take):
    one, other = Session(tmp_path), Session(tmp_path)
    one.add("noise", [take])
    other.set_notes("Warm")
    one.add("roc")
    reopened = Session(tmp_path)
    assert (reopened.measures, reopened.contents.notes) == (["noise", "roc"], "Warm")


def test_a_condition_that_cannot_be_saved_leaves_the_session_whole(tmp_path, take):
    Session(tmp_path).add("noise", [take])
    with pytest.raises(ValueError, match="finite"):
        Session(tmp_path).set_conditions("noise", [take], lux=np.nan)
    assert Session(tmp_path).trials("noise") == [Trial(take)]


def test_mistaken_names_are_explained(tmp_path):
    with pytest.raises(InputError, match="not a session"):
        Session.existing(tmp_path)
    with pytest.raises(InputError, match="noise"):
        characterize("nois", [])


def test_intervals_are_students():
    values = np.random.default_rng(0).normal(5, 2, 4)
    estimate = Estimate.of(values)
    expected = stats.t.interval(0.95, 3, values.mean(), stats.sem(values))
    assert (estimate.low, estimate.high) == pytest.approx(expected)
    assert plain(Estimate.of([3])) == {"mean": 3, "low": None, "high": None, "n": 1}


def test_a_point_is_the_mean_of_its_repeats_and_opens_the_nearest():
    a, b, c = (Trial(Path(name), {"lux": lux}) for name, lux in zip("abc", (1, 1, 2), strict=True))
    series = series_over("", {2: [(a, 1), (b, 4), (c, 10)], 1: [(c, 7)]})
    assert (series.x, series.y, series.takes) == ([1, 2], [7, 5], [c.path, b.path])
    assert (varying([a, b]), varying([a, c])) == ([], ["lux"])


@pytest.mark.parametrize(
    "text",
    [
        "file,exposure_us,scene,added\nx/a.aedat4,1500,moving,0.25\nb.aedat4,,still,0.5\n",
        "\ufeffBench 2\r\n\r\nFile name;Exposure (µs);Scene;Added;Notes\r\n"
        "x\\a.aedat4;1 500;Moving;0,25;warm\r\n;;;;\r\nb;;STILL;50%;\r\n",
    ],
)
def test_a_table_of_conditions_as_people_save_it(tmp_path, text):
    (table := tmp_path / "table.csv").write_bytes(text.encode())
    trials = with_table(trials_of([tmp_path / "x/a.aedat4", tmp_path / "x/b.aedat4"]), table)
    assert [trial.conditions for trial in trials] == [
        {"exposure_us": 1500, "scene": "moving", "added": 0.25},
        {"scene": "still", "added": 0.5},
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lux\n5\n", 'column "file"'),
        ("file,lux\nx/a.raw,5\n", "no row for a.raw"),
        ("file,lux\na.raw,5\n", "fits 2 takes"),
        ("file,lux\nx/a.raw,5\nx/a.raw,6\n", "line 3.*comes again"),
        ("file,lux\nx/a.raw,#DIV/0!\n", "line 2, lux must be a number"),
        ("file;lux\nx/a.raw;1,500\n", "decimals or thousands"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, text, message):
    (table := tmp_path / "table.csv").write_text(text)
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        with_table(trials_of([tmp_path / "x/a.raw", tmp_path / "y/a.raw"]), table)


def test_a_folder_from_outside_that_is_gone_is_named_and_can_be_left_out(tmp_path):
    session = Session(tmp_path / "session")
    session.add("noise", [ticking(tmp_path / "a.aedat4"), tmp_path / "unplugged"])
    with pytest.raises(InputError, match="unplugged"):
        session.result("noise")
    session.leave_out("noise", [tmp_path / "unplugged"])
    assert session.result("noise").values["takes"] == 1


def test_wrong_settings_name_their_file(tmp_path):
    (tmp_path / "session.json").write_text(
        '{"version": 1, "panels": {"noise": {"settings": {"bogus": 1}}}}'
    )
    with pytest.raises(InputError, match=r"session\.json.*bogus"):
        Session(tmp_path).settings("noise")


def test_a_take_keeps_its_range_through_a_typed_condition_until_it_is_left_out(tmp_path, take):
    session = Session(tmp_path / "session")
    session.add_trials("noise", [Trial(take, start=100, stop=900)])
    session.set_conditions("noise", [take], lux=30)
    assert Session(session.folder).trials("noise") == [Trial(take, {"lux": 30}, 100, 900)]
    session.leave_out("noise", [take])
    session.add("noise", [take])
    assert session.trials("noise")[0].start is None
