"""Characterization's experiments: their stimuli, and whole sessions."""

import math

import numpy as np
import pytest

from evstudio.analysis.characterization.session import Session
from evstudio.analysis.characterization.table import MEASURES, Measure
from evstudio.devices import experiments, record_session, whole_session
from evstudio.devices.experiments import (
    EXPERIMENTS,
    experiments_for,
    protocol_for,
    recordable,
    run_for,
    summary,
)
from evstudio.devices.protocols.planning import make_plan
from evstudio.devices.protocols.protocol import INKS, Display, Stimulus
from evstudio.devices.protocols.protocol_file import read_protocol
from evstudio.devices.protocols.scenery import Scenery
from evstudio.devices.protocols.virtual_lab import VirtualLab
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import Cancelled, Progress
from evstudio.recordings.opening import open_recording
from evstudio.recordings.sensor import Region
from evstudio.recordings.streams import TRIGGER_KINDS
from evstudio.simulation.hurried_model import HurriedModel
from evstudio.simulation.pixel_model import NO_FRAMES, USUAL_MODEL, VIRTUAL_DAVIS346, PixelModel
from evstudio.simulation.scenes.even_light import Flashing
from evstudio.simulation.scenes.scene import linear_from_srgb
from evstudio.simulation.scenes.stimuli import ColourTransition, Plain, RotatingDisc
from tests.devices.protocols.labs import Attendant, make, plan_of

ODD = Region(161, 47, 90, 91)
QUIET = PixelModel(shot_noise_hz=0, hot_pixels=0)
STILL = {"kind": "still", "length_s": 0.2}


def watched(scene, stop, model=QUIET, region=ODD):
    hurried = HurriedModel(scene, model=model, settings=NO_FRAMES.changed(region=region))
    return hurried, hurried.take_in(hurried.look(0, stop, scene.tick_us)).events


def taken(tmp_path, stimulus, **camera):
    plan = plan_of(pin=True, motion=STILL, stimuli=[stimulus], camera={"region": ODD, **camera})
    with VirtualLab(plan) as lab:
        return make(lab, plan.takes[0], tmp_path / f"{stimulus['name']}.aedat4")


def test_a_measures_experiments_state_its_conditions():
    assert len(recordable()) >= 14
    for name in recordable():
        measure = MEASURES[name]
        plans = [make_plan(protocol_for(each)) for each in experiments_for([name])]
        stated = {factor for plan in plans for take in plan.takes for factor in take.factors}
        assert plans
        assert stated >= set(measure.conditions) - {"threshold"}, name
    for name in EXPERIMENTS:
        plan = make_plan(protocol_for(name))
        assert plan.needs_rig == (plan.protocol.motion.kind != "still")
    assert summary(["red-edge"], repeats=1).startswith("1 take, about 5 s")


def test_a_measure_with_no_experiment_is_not_offered_for_recording(tmp_path, monkeypatch):
    monkeypatch.setitem(MEASURES, "glare", Measure("Glare", "A lamp in view.", "noise"))
    assert "glare" not in recordable()
    assert experiments_for(recordable()) == list(EXPERIMENTS)
    with pytest.raises(InputError, match=r"No experiment records glare.*A lamp in view"):
        record_session(tmp_path, ["glare"], virtual=True)


def test_the_stated_greys_and_added_colours_are_those_of_the_pictures():
    def light(colour):
        return linear_from_srgb(list(bytes.fromhex(INKS.get(colour, colour)[1:])))

    for edge in read_protocol("achromatic").stimuli:
        stated = edge.conditions["first_grey"], edge.conditions["second_grey"]
        assert [light(colour)[0] for colour in edge.colours] == pytest.approx(stated, abs=6e-4)
    for edge in read_protocol("chromatic").stimuli:
        share, ink = edge.conditions["added"], light(edge.conditions["added_colour"])
        mixed = (1 - share) * light("red") + share * ink
        assert light(edge.colours[1]) == pytest.approx(mixed, abs=0.005)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("flash = { contrast = 0 }", r"stimuli\[1\].flash.contrast"),
        ("flash = { contrast = 1, rate = 2 }", "rate_hz"),
        ("flash = { contrast = 1 }\ndark = true", "only one"),
        ("conditions = { added = true }", "a number or a text"),
        ("conditions = { added = nan }", "a number or a text"),
        ('conditions = { scene = "orchard" }', '"moving" or "still"'),
        ("conditions = { repeat = 1 }", "cannot name a condition"),
        ("conditions = { lux = 5 }\n[factors]\nlux = [1]", "lux is a factor already"),
    ],
)
def test_a_bad_stimulus_is_refused_by_its_field(tmp_path, line, message):
    (path := tmp_path / "bad.toml").write_text(f'[[stimuli]]\nname = "a"\n{line}\n')
    with pytest.raises(InputError, match=message):
        read_protocol(path)


@pytest.mark.parametrize("scene", [ColourTransition, RotatingDisc])
def test_a_region_gives_the_events_that_the_whole_sensor_gives_there(scene):
    _, whole = watched(scene(VIRTUAL_DAVIS346), 50_000, region=None)
    _, part = watched(scene(VIRTUAL_DAVIS346), 50_000)
    inside = ODD.mask(VIRTUAL_DAVIS346)[whole.y, whole.x]
    assert len(part) > 1000
    for column in "txyp":
        assert np.array_equal(getattr(part, column), getattr(whole, column)[inside])


def test_a_region_keeps_its_hot_pixels():
    model, events = watched(Plain(VIRTUAL_DAVIS346), 200_000, USUAL_MODEL.changed(hot_pixels=60))
    counts = np.zeros(VIRTUAL_DAVIS346.shape, int)
    np.add.at(counts, (events.y, events.x), 1)
    planted = {(y, x) for x, y in model.hot_pixels if ODD.mask(VIRTUAL_DAVIS346)[y, x]}
    assert planted
    assert set(map(tuple, np.argwhere(counts > 10).tolist())) == planted


@pytest.mark.parametrize("lux", [10, 1000])
def test_a_flash_is_answered_when_the_photoreceptor_has_risen_by_a_threshold(lux):
    """From the last OFF event's level, a first-order pixel needs −τ ln(1 − θ / rise)."""
    even = PixelModel(lux=lux, shot_noise_hz=0, hot_pixels=0, leak_hz=0, mismatch=0)
    scene = Flashing(VIRTUAL_DAVIS346, math.exp(-0.35), rate_hz=10)
    # Blind until the light has settled, so that each step starts from the last one's level.
    model, events = watched(scene, 100_000, even.changed(refractory_us=20_000), Region(0, 0, 4, 4))
    tau_us = 1e6 / (2 * math.pi) * (1 / even.bandwidth_hz + 1 / (30 * lux))
    expected_us = -tau_us * math.log(1 - model.response.on / 0.35)
    assert len(events) == 16
    assert events.t - scene.hold_us == pytest.approx(expected_us, rel=0.03)


def test_a_flash_has_the_trigger_input_to_itself(tmp_path):
    made = taken(tmp_path, {"name": "step", "flash": {"contrast": 0.6, "rate_hz": 12.5}})
    edges = [(int(t), TRIGGER_KINDS[kind]) for t, kind in made.triggers.tolist()]
    kinds = "input falling", "input rising"
    assert edges[:7] == [(40_000 * n, kinds[n % 2]) for n in range(1, 8)]
    events = made.events
    assert np.mean(events.p == (events.t // 40_000 % 2 == 1)) > 0.99


def test_a_disc_turns_unless_it_is_said_to_be_still_and_darkness_is_dark(tmp_path):
    turning, resting = (
        taken(tmp_path, {"name": state, "scene": "rotating-disc", "conditions": {"scene": state}})
        for state in ("moving", "still")
    )
    assert turning.take.events > 5 * resting.take.events
    dark = taken(tmp_path, {"name": "cap", "dark": True}, frames=True, exposure_us=20_000)
    with open_recording(dark.take.path) as recording:
        assert np.mean((recording.frame_at(10**9).pixels / 255) ** 2) < 0.02


def test_the_operator_is_told_the_flash_and_the_dark():
    attendant = Attendant()
    scenery = Scenery(Display(by="operator"), attendant, screen=True)
    scenery.set(Stimulus(name="step", flash={"contrast": math.log(2)}), None)
    scenery.set(Stimulus(name="cap", dark=True), None)
    assert attendant.calls == [
        "Make the light step between full and 50.0% of it, at 5 Hz.",
        "Shut all light out of the camera.",
    ]


def test_a_session_goes_on_where_it_stopped_and_then_measures(tmp_path):
    def stop_at_the_second(_, step):
        if step.startswith("Take 2 of 2") and step.endswith("recording"):
            raise Cancelled

    def stamps():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("red-edge/*.aedat4")}

    with pytest.raises(Cancelled):
        record_session(tmp_path, ["layout"], True, 2, seed=3, progress=Progress(stop_at_the_second))
    first = stamps()
    assert len(run_for(Session(tmp_path), "red-edge").remaining) == 1
    session = record_session(tmp_path, ["layout"], virtual=True)
    both = stamps()
    assert (len(first), len(both)) == (1, 2)
    assert first.items() < both.items()
    assert session.measures == ["layout"]
    assert [len(run_for(session, "red-edge", n).remaining) for n in (None, 5)] == [0, 3]
    assert session.result("layout").values["layout"] == VIRTUAL_DAVIS346.colour
    assert len(record_session(tmp_path, ["layout"], virtual=True).trials("layout")) == 2
    assert stamps() == both


def test_a_bench_is_set_up_for_each_experiment_and_its_rig_is_opened_once(tmp_path, monkeypatch):
    def brief(name, repeats, folder):
        protocol = protocol_for(name, 1)
        motion = protocol.motion.changed(distance=1, length_s=0.1)
        return protocol.changed(motion=motion, settle_s=0, stimuli=protocol.stimuli[:1])

    opened, asked, open_rig = [], [], whole_session.open_rig
    monkeypatch.setattr(experiments, "protocol_for", brief)
    monkeypatch.setattr(whole_session, "open_rig", lambda *a: opened.append(a) or open_rig(*a))
    measures, bench = ["achromatic", "layout", "noise"], {"camera": "virtual", "port": "virtual"}
    with pytest.raises(InputError, match="no terminal"):
        record_session(tmp_path, measures, **bench)
    with pytest.raises(InputError, match="--port"):
        record_session(tmp_path, measures, camera="virtual", ask=asked.append)
    assert not list(tmp_path.iterdir())
    for _ in range(2):
        session = record_session(tmp_path, measures, ask=asked.append, **bench)
    titles = [request.partition(". ")[0] for request in asked]
    assert titles == ["Still scene", "Put up “white card”.", "Red edge", "Grey edges"]
    assert len(opened) == 1
    assert [len(session.trials(name)) for name in measures] == [1, 1, 1]
