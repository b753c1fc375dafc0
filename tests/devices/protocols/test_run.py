import csv
import itertools
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from evstudio.devices import run_protocol
from evstudio.devices.protocols.protocol_file import read_protocol
from evstudio.devices.protocols.run import Run
from evstudio.devices.protocols.virtual_lab import VirtualLab
from evstudio.devices.rigs.rig import Stopped
from evstudio.devices.rigs.virtual_rig import VirtualRig
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Cancelled, Progress
from evstudio.recordings.dataset import find_recordings, training_files
from evstudio.recordings.meta import read_meta
from tests.devices.protocols.labs import EDGE
from tests.devices.protocols.runs import events_of, recorded, small_plan, takes_in


def manifest_of(out):
    with (out / "takes.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def at_step(words, deed):
    return Progress(lambda _, step: all(word in step for word in words) and deed())


def test_the_folder_is_a_dataset_with_its_classes_splits_and_manifest(tmp_path):
    stimuli = [EDGE | {"class": "dark"}, EDGE | {"name": "=1+1", "class": "größe"}]
    plan = small_plan(stimuli=stimuli, repeats=2, test_share=0.5, seed=7)
    run = recorded(plan, tmp_path)
    assert (run.state.phase, run.state.total, len(run.state.done)) == ("ended", 4, 4)
    assert len(training_files(tmp_path)) == 2
    rows = manifest_of(tmp_path)
    assert (tmp_path / "takes.csv").read_text().splitlines()[0].count("class") == 1
    assert [row["stimulus"] for row in rows] == ["edge", "edge", "'=1+1", "'=1+1"]
    for row in rows:
        facts = read_meta(tmp_path / row["file"]).protocol
        assert Path(row["file"]).parts[0] == row["split"] == facts.split
        assert row["class"] == facts.class_name == facts.factors["class"]
        assert int(row["events"]) == len(events_of(tmp_path / row["file"]))
    assert {(row["split"], row["class"]) for row in rows} == {
        *itertools.product(("train", "test"), ("dark", "größe"))
    }
    assert Run.protocol_of(tmp_path) == read_protocol(tmp_path / "protocol-as-run.toml")
    assert Run.protocol_of(tmp_path) == plan.protocol


@pytest.mark.parametrize("pin", [False, True])
def test_a_take_holds_its_motion_and_tells_of_it(tmp_path, pin):
    plan = small_plan(pin=pin, about="Why.", factors={"threshold": [0.2]})
    run, path = recorded(plan, tmp_path), tmp_path / plan.takes[0].path
    meta = read_meta(path)
    facts, motion = meta.protocol, meta.protocol.motion
    assert (facts.about, facts.factors["threshold"], facts.simulated) == ("Why.", 0.2, True)
    assert (motion.source, run.state.warnings) == ("trigger" if pin else "host", ())
    assert meta.take["start"] + 40_000 < motion.start < motion.stop
    assert motion.stop + 40_000 < meta.take["start"] + meta.take["seconds"] * 1e6
    assert meta.marks == [(motion.start, "Motion starts"), (motion.stop, "Motion ends")]
    moving = events_of(path).between(motion.start, motion.stop + motion.uncertainty_us)
    assert len(moving) > 0.9 * len(events_of(path))
    assert (facts.rig.trace[0][1], facts.rig.trace[-1][1]) == ((0, 0), (1, 0))
    assert facts.rig.settings["$110"] > 0
    assert any("X1" in line for line in facts.rig.commands)


def test_a_pin_that_gives_no_edge_is_told_of(tmp_path):
    run = Run(small_plan(pin=True), tmp_path)
    with VirtualLab(small_plan(pin=False)) as lab:
        run.run(lab)
    motion = read_meta(tmp_path / run.state.done[0].path).protocol.motion
    assert motion.source == "host"
    assert "no edge came" in motion.note
    assert run.state.warnings == (motion.note,)


def test_a_gap_is_retaken_unasked_and_the_first_try_is_set_aside(tmp_path):
    run = recorded(small_plan(repeats=2), tmp_path, "gap", None, "gap", "gap")
    first, second = run.state.done
    assert first.doubt is None
    assert "a gap, 7 ms" in second.doubt
    assert [row["doubt"] for row in manifest_of(tmp_path)] == ["", second.doubt]
    aside = sorted(path.name for path in (tmp_path / ".set-aside").rglob("*.aedat4*"))
    assert aside == sorted(takes_in(tmp_path))
    assert len([path for path in find_recordings(tmp_path) if path.suffix == ".aedat4"]) == 2


def test_a_failed_take_never_enters_the_dataset(tmp_path):
    plan = small_plan(repeats=2)
    with pytest.raises(InputError, match=r"edge_002\.aedat4 failed\. The camera fell off"):
        recorded(plan, tmp_path, "fault", None, "fault", "fault")
    assert [take.path for take in Run(plan, tmp_path).state.done] == ["edge_001.aedat4"]
    assert not (tmp_path / "edge_002.aedat4").exists()
    assert len(list((tmp_path / ".set-aside").rglob("*.aedat4"))) == 3


def test_an_odd_count_is_doubted_later_and_replaced_only_by_a_whole_take(tmp_path):
    plan = small_plan(repeats=3)
    run = recorded(plan, tmp_path, "dark")
    assert [bool(take.doubt) for take in run.state.done] == [True, False, False]
    assert Run(plan, tmp_path).state.done == run.state.done
    before = takes_in(tmp_path)
    run.retake(["edge_001.aedat4"])
    cancelling = at_step(["settling"], run.abort)
    with VirtualLab(plan) as lab:
        with pytest.raises(Cancelled):
            run.run(lab, cancelling)
        assert takes_in(tmp_path) == before
        run.run(lab)
    assert not any(take.doubt for take in run.state.done)
    changed = {name for name, stamp in takes_in(tmp_path).items() if stamp != before[name]}
    assert changed == {name for name in before if name.startswith("edge_001")}
    with pytest.raises(InputError, match="not a finished take"):
        run.retake(["edge_009.aedat4"])


def test_a_pause_comes_after_the_take_and_keeps_other_runs_out(tmp_path):
    plan = small_plan(repeats=2)
    run = Run(plan, tmp_path)
    with VirtualLab(plan) as lab, ThreadPoolExecutor() as thread:
        running = thread.submit(run.run, lab, at_step(["Take 1", "settling"], run.pause))
        while run.state.phase != "paused" and not running.done():
            time.sleep(0.005)
        try:
            assert len(run.state.done) == 1
            with pytest.raises(InputError, match="Another run"):
                recorded(plan, tmp_path)
        finally:
            run.resume()
        running.result()
    assert len(run.state.done) == 2


@pytest.mark.parametrize("how", ["abort", "cancel", "stop"])
def test_ending_a_run_stops_a_moving_rig_and_it_can_go_on(tmp_path, how):
    plan = small_plan(motion={"kind": "waypoints", "waypoints": [(10, 0)], "speed": 0.2})
    run, progress = Run(plan, tmp_path), Progress()
    with VirtualLab(plan) as lab:
        deed = {"abort": run.abort, "cancel": progress.cancel, "stop": lab.rig.stop}[how]

        def end_once_recording():
            while not lab.live:
                time.sleep(0.002)
            deed()

        threading.Thread(target=end_once_recording, daemon=True).start()
        with pytest.raises(Stopped if how == "stop" else Cancelled):
            run.run(lab, SILENT if how == "abort" else progress)
        assert lab.rig.state.activity == "idle"
        assert not SILENT.cancelled
        lab.rig.wait(0)
    assert not list(tmp_path.rglob("*.aedat4*"))
    assert len(Run(plan, tmp_path).remaining) == 1


class Killed(BaseException):
    pass


def test_a_kill_between_any_two_moves_of_a_retake_loses_nothing(tmp_path, monkeypatch):
    plan, rename = small_plan(), Path.rename
    recorded(plan, tmp_path / "begun")
    names = set(takes_in(tmp_path / "begun"))
    for moves in range(2 * len(names) + 1):
        out, left = shutil.copytree(tmp_path / "begun", tmp_path / str(moves)), iter(range(moves))
        old = takes_in(out)

        def mortal_rename(*paths, left=left):
            if next(left, None) is None:
                raise Killed
            return rename(*paths)

        run = Run(plan, out)
        run.retake(["edge_001.aedat4"])
        with monkeypatch.context() as patch, VirtualLab(plan) as lab:
            patch.setattr(Path, "rename", mortal_rename)
            with pytest.raises(Killed):
                run.run(lab)
        assert "edge_001.aedat4" not in takes_in(out) or takes_in(out) == old
        assert run_protocol(plan, out, virtual=True).recorded == 0
        assert set(takes_in(out)) == names
        assert takes_in(next((out / ".set-aside").iterdir())) == old


def test_a_torn_journal_line_and_a_removed_take_are_made_good(tmp_path):
    plan = small_plan(repeats=2)
    recorded(plan, tmp_path)
    with (tmp_path / ".run" / "journal.jsonl").open("a") as journal:
        journal.write('{"path": "edg')
    (tmp_path / "edge_001.aedat4").unlink()
    assert len(Run(plan, tmp_path).state.done) == 1
    recorded(plan, tmp_path)
    assert len(Run(plan, tmp_path).state.done) == 2


def test_a_folder_refuses_other_terms_and_takes_more_repeats(tmp_path):
    image, out = tmp_path / "a.png", tmp_path / "out"
    Image.new("L", (8, 8), 200).save(image)
    fields = {"stimuli": [{"name": "a", "image": image}], "repeats": 2}
    recorded(small_plan(**fields), out)
    before = takes_in(out)
    for other, difference in [
        ({"seed": 1}, "seed was 0, and is now 1"),
        ({"repeats": 1}, "repeats was 2"),
        ({"display": {"size": 0.5}}, r"display\.size was 1"),
        ({"pin": True}, r"rig\.sync_pin was False"),
    ]:
        with pytest.raises(InputError, match=difference):
            Run(small_plan(**fields | other), out)
    with VirtualLab(plan := small_plan(**fields)) as lab:
        lab.rig.simulated = False
        with pytest.raises(InputError, match="virtual rig, and this is a virtual camera on a real"):
            Run(plan, out).run(lab)

    moved = image.rename(tmp_path / "moved.png")
    more = {"stimuli": [{"name": "a", "image": moved}], "repeats": 3}
    assert len(recorded(small_plan(**more), out).state.done) == 3
    assert before.items() < takes_in(out).items()
    assert Run.protocol_of(out).repeats == 3
    Image.new("L", (8, 8), 100).save(moved)
    with pytest.raises(InputError, match="the image of a has changed"):
        Run(small_plan(**more), out)


def test_a_changed_image_is_noticed_though_another_class_has_its_name(tmp_path):
    images, out = [tmp_path / "images" / name / "1.png" for name in "ab"], tmp_path / "out"
    for image in images:
        image.parent.mkdir(parents=True)
        Image.new("L", (8, 8), 200).save(image)
    plan = small_plan(images=tmp_path / "images", stimuli=[], repeats=1)
    recorded(plan, out)
    Image.new("L", (8, 8), 100).save(images[0])
    with pytest.raises(InputError, match="the image of a/1 has changed"):
        Run(plan, out)


@pytest.mark.parametrize("name", ["edge_001.aedat4", "takes.csv"])
def test_a_file_in_the_way_is_refused(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name} is in the way"):
        Run(small_plan(), tmp_path)
    with pytest.raises(InputError, match="is a file"):
        Run(small_plan(), tmp_path / name / "out")
    assert list(tmp_path.iterdir()) == [tmp_path / name]


def test_nothing_moves_or_is_written_before_all_is_checked(tmp_path, monkeypatch):
    def refusal(plan, rig=None):
        with VirtualLab(plan) as lab, monkeypatch.context() as patch:
            patch.setattr(lab, "rig", rig := rig or lab.rig)
            with pytest.raises(InputError) as refused:
                Run(plan, tmp_path / "out").run(lab)
        assert not any("G1" in line for line in rig.log)
        assert not any(tmp_path.iterdir())
        return str(refused.value)

    plan = small_plan()
    assert "GB free" in refusal(replace(plan, bytes=10**18))
    assert "lux" in refusal(small_plan(factors={"lux": [100, 0.000001]}))
    assert "zero it first" in refusal(plan, VirtualRig(plan.profile, real_time=False))
    short = plan.profile.changed(axes=[axis.changed(most=0.5) for axis in plan.profile.axes])
    rig = VirtualRig(short, real_time=False)
    rig.zero()
    assert "outside the travel" in refusal(plan, rig)
