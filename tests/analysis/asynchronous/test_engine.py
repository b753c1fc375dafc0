import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from evstudio import Events, Sensor
from evstudio.analysis.asynchronous import Conv, Engine, LeakyLayer, MaxPool, Surface
from evstudio.jobs.errors import InputError
from evstudio.jobs.kernels import one_blas_thread
from tests.analysis.asynchronous.plain import (
    EPOCH_US,
    PlainSurface,
    assert_close,
    conv,
    detector,
    moody_steps,
    plain_network,
    random_stack,
)
from tests.samples import SMALL, random_chunks, random_events

PACKAGE = "evstudio.analysis.asynchronous"
NOTHING = Events.empty(SMALL)


@pytest.fixture(autouse=True, scope="module")
def _small_products():
    with one_blas_thread():
        yield


def one_event(t, x, y, sensor=SMALL):
    return Events([t], [x], [y], [1], sensor)


def follow_random_case(seed, name="async"):
    rng = np.random.default_rng(seed)
    sensor = Sensor(*rng.integers(1, 36, 2).tolist(), "GRGB")
    surface = Surface(
        rng.choice([1_000, 7_777.7, 50_000]),
        rng.choice([1, 2.5, np.inf]),
        *(int(rng.choice([1, 1, 2, 3])), rng.random() < 0.5, rng.random() < 0.3),
    )
    stack = random_stack(rng, surface.shape(sensor))
    engine, plain = Engine(stack, surface, sensor, name), PlainSurface(surface, sensor)
    for number, (events, t) in enumerate(moody_steps(rng, sensor, surface.tau_us)):
        output, levels = engine.step(events, t), plain.step(events, t)
        if number % 3 == 0 or len(events) > 1:
            expected = plain_network(stack, levels)
            assert_close(output, expected, max(abs(expected).max(), levels.max(), 1))


@pytest.mark.parametrize("seed", range(24))
def test_any_stack_equals_the_plain_network_through_bursts_and_silences(seed):
    follow_random_case(seed, "async" if seed % 8 else "dense")


@pytest.mark.parametrize("seed", range(40, 46))
def test_so_it_does_on_three_threads_with_the_blocks_of_any_processor(seed, monkeypatch):
    monkeypatch.setattr(f"{PACKAGE}.layout.WIDTHS", (1, 2, 4) if seed % 3 else (1,))
    monkeypatch.setattr(f"{PACKAGE}.engine._THREAD_WORK", 1)
    monkeypatch.setattr(f"{PACKAGE}.engine.CORES", 3)
    follow_random_case(seed)


def test_threads_change_no_bit(monkeypatch):
    sensor, stack, surface = Sensor(346, 260), detector(1), Surface(20_000)
    engines = []
    for cores in (1, 4):
        monkeypatch.setattr(f"{PACKAGE}.engine.CORES", cores)
        engines.append(Engine(stack, surface, sensor))
    for chunk in filter(len, random_chunks(random_events(50_000, sensor), 20)):
        alone, shared = (engine.step(chunk, int(chunk.t[-1])) for engine in engines)
        assert np.array_equal(alone, shared)


@pytest.mark.parametrize("sensor", [Sensor(13, 9), Sensor(12, 10)])
def test_an_event_at_any_pixel_reaches_every_output_that_sees_it(sensor):
    stack, surface = detector(1), Surface(1_000)
    engine, plain = Engine(stack, surface, sensor), PlainSurface(surface, sensor)
    for number, (y, x) in enumerate(np.ndindex(sensor.shape)):
        step = one_event(1_500 * number, x, y, sensor), 1_500 * number
        assert_close(engine.step(*step), plain_network(stack, plain.step(*step)))


def test_a_million_events_leave_no_drift():
    stack, surface = detector(2), Surface(2_000, polarities=True)
    events = random_events(1_000_000, duration_us=2_000_000, start=EPOCH_US)
    engine = Engine(stack, surface, SMALL)
    at_rest = engine.step(NOTHING, EPOCH_US)
    for chunk in [*random_chunks(events[:-500], 1_000), *random_chunks(events[-500:], 500)]:
        if chunk:
            output = engine.step(chunk, int(chunk.t[-1]))
    last = int(events.t[-1])
    assert_close(output, plain_network(stack, LeakyLayer(surface, SMALL).add(events).at(last)))
    assert_close(engine.step(NOTHING, last + 10**10), at_rest)


def test_a_high_level_leaks_away_without_drift():
    engine = Engine([], Surface(333.3), SMALL)
    engine.step(Events(*np.zeros((4, 5_000), int), SMALL), 0)
    for t in range(0, 1_666_000, 251):
        output = engine.step(NOTHING, t)
    assert output[0, 0, 0] == pytest.approx(5_000 - t / 333.3, abs=1e-6)


@pytest.mark.parametrize("pieces", [1, 7, 400])
def test_chunking_changes_nothing(pieces):
    stack, surface = detector(8), Surface(20_000, 3, 2, polarities=True, colours=True)
    events, t = random_events(), 1_200_000
    engine, layer = Engine(stack, surface, SMALL), LeakyLayer(surface, SMALL)
    for chunk in filter(len, random_chunks(events, pieces)):
        engine.step(chunk, int(chunk.t[-1]))
        layer.add(chunk)
    levels = PlainSurface(surface, SMALL).step(events, t)
    assert_close(layer.at(t), levels)
    assert np.array_equal(layer.at(t), LeakyLayer(surface, SMALL).add(events).at(t))
    assert_close(engine.step(NOTHING, t), plain_network(stack, levels))


def test_an_event_is_recomputed_around_itself_and_a_scene_at_rest_nowhere():
    sensor = Sensor(201, 150)
    engine = Engine(detector(1), Surface(1_000, shrink=2), sensor)
    engine.step(Events.empty(sensor), 0)
    engine.step(one_event(10, 150, 40, sensor), 10)
    shares = engine.recomputed()
    assert (shares.shape, shares.dtype, shares[40, 150]) == (sensor.shape, np.float32, 1)
    assert (abs(np.argwhere(shares) - (40, 150)) < 32).all()
    assert 0 < shares[40, 162] < 1
    for t in (2_000, 3_000):
        engine.step(Events.empty(sensor), t)
    assert not engine.recomputed().any()


def test_the_dense_engine_recomputes_everything():
    engine = Engine(detector(1), Surface(1_000), SMALL, "dense")
    for t in range(3):
        engine.step(NOTHING, t)
    assert (engine.recomputed() == 1).all()


def test_leak_costs_nothing_until_a_slope_changes():
    stack, surface = detector(1), Surface(1_000_000)
    engine, plain = Engine(stack, surface, SMALL), PlainSurface(surface, SMALL)
    outputs, idle = [], []
    for t in range(0, 20_000, 100):
        step = NOTHING if t else one_event(0, 20, 15), t
        outputs.append(engine.step(*step))
        idle.append(not engine.recomputed().any())
        levels = plain.step(*step)
    assert_close(outputs[-1], plain_network(stack, levels))
    assert np.mean(idle) > 0.5
    assert abs(outputs[-1] - outputs[0]).max() > 1e-4


@pytest.mark.parametrize(
    ("events", "t", "message"),
    [
        (one_event(99, 0, 0), 200, "cannot go back to 99 µs"),
        (NOTHING, 99, "cannot go back to 99 µs"),
        (one_event(201, 0, 0), 200, "cannot take an event at 201 µs"),
        (one_event(150, 40, 0, Sensor(41, 30)), 200, "41×30 sensor"),
        (NOTHING, 2**63, "beyond any clock"),
    ],
)
def test_a_step_that_does_not_continue_the_stream_is_refused_and_loses_nothing(events, t, message):
    stack, surface = detector(1), Surface(1_000)
    engine = Engine(stack, surface, SMALL)
    before = engine.step(one_event(50, 3, 4), 100)
    with pytest.raises(InputError, match=message):
        engine.step(events, t)
    assert_close(engine.step(NOTHING, 100), before)


FIRST = conv(np.random.default_rng(0), 1, 4)


@pytest.mark.parametrize(
    ("stack", "message"),
    [
        ([FIRST, FIRST], r"Layer 2 \(Conv\) takes 1 channels, and gets 4"),
        ([MaxPool()] * 5, r"Layer 5 \(MaxPool\) needs 2×2 cells, and gets only 2×1"),
        ([replace(FIRST, stride=(0, 1))], "needs a stride"),
        ([replace(FIRST, padding=(1, -1))], "needs a padding"),
        ([MaxPool(size=2)], "needs a size"),
        ([replace(FIRST, bias=FIRST.bias[:2])], "a bias for each"),
        ([replace(FIRST, weights=FIRST.weights * np.nan)], "not finite"),
        ([replace(FIRST, padding=(16_000, 16_000))], "more than 2 GiB"),
        ([replace(FIRST, padding=(16_000, 16_000), stride=(999, 999))], "more than 2 GiB"),
        (["linear"], "neither a Conv nor a MaxPool"),
    ],
)
def test_a_stack_that_does_not_fit_is_refused(stack, message):
    with pytest.raises(InputError, match=message):
        Engine(stack, Surface(1_000), SMALL)


@pytest.mark.parametrize(
    ("surface", "message"),
    [
        (Surface(0), "tau_us"),
        (Surface(1e-300), "tau_us"),
        (Surface(1, ceiling=np.nan), "ceiling"),
        (Surface(1, shrink=0), "shrink"),
        (Surface(1, polarities=True, colours=True), "more than 2 GiB"),
    ],
)
def test_an_impossible_surface_is_refused(surface, message):
    with pytest.raises(InputError, match=message):
        LeakyLayer(surface, Sensor(8192, 8192))


def test_an_unknown_engine_is_refused():
    with pytest.raises(InputError, match="use async or dense"):
        Engine([Conv(FIRST.weights, FIRST.bias)], Surface(1_000), SMALL, "sparse")


def test_inference_imports_no_torch():
    script = f"""
import sys
from evstudio import Events, Sensor
from {PACKAGE} import Engine, MaxPool, Surface
sensor = Sensor(2, 2)
output = Engine([MaxPool()], Surface(100), sensor).step(Events([0], [1], [1], [1], sensor), 25)
print(output.item(), "torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0.75 False\n"
