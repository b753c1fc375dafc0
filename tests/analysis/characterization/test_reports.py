"""Figures in files, overlays, reports, and the commands that make them."""

import csv
import json
import re
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader
from typer.testing import CliRunner

from evstudio import InputError, Progress
from evstudio.analysis import characterization
from evstudio.analysis.characterization import MEASURES, Session, Trial, overlaid, save_figure
from evstudio.analysis.characterization.figures import Figure, Plot, Result, Series, Table
from evstudio.analysis.characterization.report.conditions import summary
from evstudio.analysis.palette import LIGHT
from evstudio.app.commands.characterize import command
from evstudio.jobs.progress import Cancelled
from tests.samples import SMALL, random_events, saved
from tests.user import count_like

ODD = "=$\\frac$ <b>&Ж日"
LINE = Series(ODD, [1, 2], [3, np.nan], [2.5, 0], [3.5, 1], colour="red", takes=[Path("a")] * 2)
MAP = Plot("Map", "x (px)", "y (px)", image=np.array([[1.0, 2.0]]), scale_label="Hz")
FIGURE = Figure("Rates", "Caption", [Plot(ODD, "Light (lux)", "Rate (Hz)", [LINE]), MAP], 2)


def words(svg):
    return "|".join(ElementTree.fromstring(svg).itertext())


def characterize(*arguments):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def takes(tmp_path):
    """A moving take with ten times the still one's events."""
    sensor = replace(SMALL, simulated=True)
    return [
        saved(random_events(count, sensor), tmp_path / name)
        for name, count in (("moving.aedat4", 20_000), ("still.aedat4", 2_000))
    ]


def test_a_figure_keeps_text_as_text_and_says_that_it_is_simulated(tmp_path):
    with ThreadPoolExecutor() as threads:
        paths = [tmp_path / f"a.{kind}" for kind in ("svg", "png")]
        list(threads.map(lambda path: save_figure(FIGURE, path, simulated=True), paths))
    assert {ODD, "simulated", "Rate (Hz)"} <= set(words(paths[0].read_bytes()).split("|"))
    assert count_like(np.asarray(Image.open(paths[1]).convert("RGB")), LIGHT.channels[0], 9) > 99
    with pytest.raises(InputError, match="already exists"):
        save_figure(FIGURE, paths[0])
    with pytest.raises(InputError, match="must end in"):
        save_figure(FIGURE, tmp_path / "a.doc")


def test_a_dense_scatter_is_one_picture(tmp_path):
    cloud = Series("", *np.random.default_rng(0).random((2, 20_000)), style="points")
    save_figure(Figure("", "", [Plot("", "x", "y", [cloud])]), tmp_path / "a.svg")
    svg = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert (svg.count("<image"), svg.count("<use") < 100, "simulated" in svg) == (1, True, False)


def test_the_csv_holds_the_plotted_numbers(tmp_path):
    save_figure(FIGURE, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [[row[key] for key in ("x", "y", "low", "high", "value", "take")] for row in rows] == [
        ["1.0", "3.0", "2.5", "3.5", "", "a"],
        ["2.0", "", "0.0", "1.0", "", "a"],
        ["0.0", "0.0", "", "", "1.0", ""],
        ["1.0", "0.0", "", "", "2.0", ""],
    ]
    assert rows[0]["series"] == f"'{ODD}"


def test_an_overlay_shares_plots_and_matches_categories_by_name():
    def result(categories, level):
        bars = Series("ON", [0, 1], [level, level + 1], style="bars")
        plot = Plot(f"Bars: {level}", "", "", [bars], categories, handles=("corners", []))
        figure = Figure("F", "", [plot, replace(MAP, levels=(0, level))])
        return Result({"n": level}, {"N": str(level)}, [figure], [Table("T", ["n"], [[level]])])

    both = overlaid([("lab", result(["red", "all"], 1)), ("lab", result(["all", "blue"], 5))])
    assert both.values == {"lab": {"n": 1}, "lab 2": {"n": 5}}
    assert both.headlines == {"N (lab)": "1", "N (lab 2)": "5"}
    assert both.tables[0].rows == [("lab", 1), ("lab 2", 5)]
    bars, *maps = both.figures[0].plots
    assert (bars.title, bars.categories, bars.handles) == ("Bars", ["red", "all", "blue"], None)
    assert [(each.name, list(each.x), each.dashed) for each in bars.series] == [
        ("ON (lab)", [0, 1], False),
        ("ON (lab 2)", [1, 2], True),
    ]
    assert [(p.title, p.levels) for p in maps] == [("Map (lab)", (0, 5)), ("Map (lab 2)", (0, 5))]


def test_plots_that_use_dashes_stand_side_by_side():
    one = Result({}, {}, [Figure("F", "", [Plot("P", "", "", [replace(LINE, dashed=True)])])])
    plots = overlaid([("a", one), ("b", one)]).figures[0].plots
    assert [plot.title for plot in plots] == ["P (a)", "P (b)"]


def test_many_takes_make_few_lines():
    trials = [Trial(Path(f"{n}.raw"), {"lux": n % 27, "scene": "still"}) for n in range(270)]
    lines = summary(Result({}, {}, [], trials=trials))
    assert lines["Takes"] == "270, in 27 conditions with 10 each"
    assert lines["Lux"].endswith("26 (27 values)")


def test_conditions_and_settings_read_as_words(takes):
    trials = [
        Trial(takes[0], {"stimulus": f"blue-{share}", "threshold_on": 0.2}) for share in (100, 25)
    ]
    lines = summary(Result({}, {}, (), trials=trials, settings=MEASURES["advice"].settings()))
    assert (lines["Stimulus"], lines["ON threshold"]) == ("blue-25; blue-100", "0.2")
    assert lines["Settings"] == "Event budget: 1,000,000 events/s; Least signal: 0.25"


def test_a_result_says_under_which_of_several_conditions_it_holds(takes):
    trials = [Trial(path, {"lux": lux}) for path, lux in zip(takes, (10_000, 10), strict=True)]
    assert characterization.characterize("noise", trials).headlines["At"] == "10,000 lux"
    assert "At" not in characterization.characterize("noise", trials[:1]).headlines


@pytest.mark.parametrize("kind", ["html", "pdf"])
def test_a_report_goes_on_past_a_measure_that_fails(tmp_path, takes, kind):
    session = Session(tmp_path / "Жук")
    session.add("snr")
    session.add("noise", takes[1:])
    session.set_notes("<script>1 & 2</script> 日")
    characterization.report_sessions(session.folder, out := tmp_path / f"report.{kind}")
    if kind == "html":
        text = out.read_text(encoding="utf-8")
        assert "&lt;script&gt;1 &amp; 2" in text
        assert not re.search('<script|<link|(src|href)="(?!data:|#)', text)
        pictures = re.findall('base64,([^"]+)', text)
        assert len(pictures) == len(session.result("noise").figures)
        text += words(b64decode(pictures[0]))
    else:
        text = " ".join(page.extract_text() for page in PdfReader(out).pages)
        assert "<script>1 & 2</script>" in text
    expected = "Жук", "no takes to measure", "Simulated", "still.aedat4", "Figure 1.", "x (px)"
    assert [part for part in expected if part not in text] == []


def test_a_cancelled_report_leaves_the_old_file(tmp_path):
    (out := tmp_path / "report.html").write_text("old")
    progress = Progress(lambda *_: progress.cancel())
    with pytest.raises(Cancelled):
        characterization.write_report({"noise": Result({}, {}, [FIGURE] * 2)}, out, True, progress)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_every_measure_has_a_command():
    for name, measure in MEASURES.items():
        with pytest.raises(InputError, match=re.escape(measure.needs)):
            characterize(name)


def test_takes_join_a_session_with_their_conditions(tmp_path, takes):
    one, other = tmp_path / "one", tmp_path / "other"
    scenes = "--moving", takes[0], "--still", takes[1]
    found = json.loads(characterize("snr", *scenes, "--set", "Lux=80", "--session", one, "--json"))
    assert found["snr_db"]["all"] == pytest.approx(10, abs=0.02)
    assert Session(one).trials("snr")[1].conditions == {"scene": "still", "lux": 80}
    (table := tmp_path / "t.csv").write_text("file,scene\nmoving.aedat4,still\nstill.aedat4,moving")
    assert "-10.0 dB" in characterize("snr", "--conditions", table, "--session", other)
    both = json.loads(characterize("report", one, "--with", other, "--json"))["measures"]["snr"]
    assert both["one"] == found
    assert both["other"]["snr_db"]["all"] == pytest.approx(-found["snr_db"]["all"])


def test_a_measure_saves_its_outputs_and_replaces_none_unasked(tmp_path, takes):
    outputs = "--figures", tmp_path / "figures", "--mask", tmp_path / "mask.json"
    characterize("noise", takes[1], *outputs)
    names = {path.name for path in (tmp_path / "figures").iterdir()}
    assert {f"noise-1-rates.{kind}" for kind in ("svg", "png", "csv")} <= names
    with pytest.raises(InputError, match=r"mask\.json already exists"):
        characterize("noise", takes[1], *outputs)


def test_a_session_is_recorded_in_the_virtual_lab(run, tmp_path):
    options = "--virtual", "--measure", "noise", "--repeats", 1, "--json"
    recorded = json.loads(run("characterize", "record", tmp_path / "s", *options).stdout)
    assert recorded["takes"] == {"noise": 1}
    assert Session(tmp_path / "s").result("noise").simulated
