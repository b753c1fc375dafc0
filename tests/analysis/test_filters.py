"""Each filter against a slow, plain version, whole, in chunks and in random windows."""

from datetime import timedelta

import dv_processing as dv
import numpy as np
import pytest
from pydantic import ValidationError

import evstudio
from evstudio import Events, InputError, Keyframe, Labels, Region, Sensor, Track
from evstudio.analysis import filters
from evstudio.analysis.filters import Chain, Filters, neighbours
from evstudio.analysis.selection import Classes, Selection
from evstudio.devices.live import Live
from evstudio.jobs import kernels
from evstudio.recordings.streams import Batch, Frame
from tests.samples import SMALL, random_chunks, random_events, saved

EVENTS = random_events(4_000, duration_us=6_000)
HOT = np.random.default_rng(1).random(SMALL.shape) < 0.2
EVERYTHING = Filters(
    hot_pixels=True,
    refractory_us=300,
    background_us=400,
    polarity="on",
    channels=("red", "green2"),
    region=Region(3, 2, 31, 25),
    downsample=3,
)
CHAINS = [
    Filters(hot_pixels=True),
    *(Filters(refractory_us=period) for period in (10, 900)),
    *(Filters(background_us=window) for window in (1, 200)),
    *(Filters(background_us=20, background_radius_px=radius) for radius in (2, 8)),
    *(Filters(polarity=polarity) for polarity in ("on", "off")),
    Filters(channels=("green1",)),
    Filters(region=Region(5, 6, 35, 7)),
    Filters(downsample=7),
    EVERYTHING,
]


def rows(events):
    classes = np.zeros(len(events), int) if events.classes is None else events.classes
    columns = events.t, events.x, events.y, events.p, classes
    return list(zip(*(column.tolist() for column in columns), strict=True))


def slowly(events, chosen, hot=HOT):
    own, fired, kept = {}, {}, []
    reach, never, factor = chosen.background_radius_px, -(10**30), chosen.downsample
    around = [(dx, dy) for dx in range(-reach, reach + 1) for dy in range(-reach, reach + 1)]
    around.remove((0, 0))
    inside = (chosen.region or Region(0, 0, *events.sensor.shape[::-1])).mask(events.sensor)
    for (t, x, y, p, number), channel in zip(rows(events), events.channel(), strict=True):
        if chosen.hot_pixels and hot[y, x]:
            continue
        before, own[x, y] = own.get((x, y), never), t
        if t - before < (chosen.refractory_us or 0):
            continue
        fired[x, y] = t
        if (window := chosen.background_us) and not any(
            t - fired.get((x + dx, y + dy), never) < window for dx, dy in around
        ):
            continue
        if chosen.channels is not None and SMALL.channels[channel] not in chosen.channels:
            continue
        if inside[y, x] and chosen.polarity != ("off" if p else "on"):
            kept.append((t, x // factor, y // factor, p, number))
    return kept


def numbered(events):
    return events.with_classes(((events.t + events.x) % 200).astype(np.uint8))


def live(events, frames=()):
    source = Live(events.sensor)
    source.add(Batch(events, frames), int(events.t[-1]))
    return source


@pytest.mark.parametrize("chosen", CHAINS)
def test_any_chunking_and_any_window_give_the_plain_result(chosen):
    events = numbered(EVENTS)
    expected = slowly(events, chosen)
    assert expected
    assert expected != rows(events)
    for pieces in (1, 40):
        chain = Chain(chosen, SMALL, HOT)
        assert [
            row for part in random_chunks(events, pieces) for row in rows(chain(part))
        ] == expected
    selection = Selection(live(EVENTS), chosen, Classes((), lambda e: numbered(e).classes), HOT)
    for start, stop in np.sort(np.random.default_rng(0).integers(999_900, 1_006_100, (20, 2))):
        window = [row for row in expected if start <= row[0] < stop]
        assert rows(selection.events(start, stop)) == window


@pytest.mark.parametrize("window_us", [150, 5_000])
def test_threads_agree_and_hand_their_state_on(monkeypatch, window_us):
    monkeypatch.setattr(kernels, "CORES", 3)
    for module in (neighbours, filters.keeping):
        monkeypatch.setattr(module, "EVENTS_PER_THREAD", 200)
    for chosen in (Filters(background_us=window_us), Filters(refractory_us=window_us)):
        chain = Chain(chosen, SMALL)
        kept = [row for part in random_chunks(EVENTS, 3) for row in rows(chain(part))]
        assert kept == slowly(EVENTS, chosen)


@pytest.mark.parametrize("start", [-(2**40), 0, 1_700_000_000_000_000])
def test_times_outgrow_32_bits(start):
    base = random_events(3_000, duration_us=6_000, start=0)
    # The first gap ends just before the origin moves, and others are whole multiples of 2³².
    gaps = np.array([0, 2**31 - 1_500, 2**31 - 1_500, 2**31 + 2**32, 2**31 + 2**33, 2**45])
    events = Events(start + base.t + gaps[base.t // 1_000], base.x, base.y, base.p, SMALL)
    for chosen in (Filters(background_us=400), Filters(refractory_us=1_000_000)):
        assert rows(Chain(chosen, SMALL)(events)) == slowly(events, chosen)


def test_background_activity_keeps_what_dv_processing_keeps():
    store = dv.EventStore()
    for row in EVENTS.to_array().tolist():
        store.push_back(*row)
    peer = dv.noise.BackgroundActivityNoiseFilter((40, 30), timedelta(microseconds=50))
    peer.accept(store)
    ours = evstudio.analysis.filters.background_activity(EVENTS, window_us=50)
    assert ours.to_array().tolist() == peer.generateEvents().numpy().tolist()


def test_plain_functions_match_the_chain():
    for kept, chosen in [
        (filters.refractory(EVENTS, 500), Filters(refractory_us=500)),
        (filters.in_channels(EVENTS, {"blue"}), Filters(channels=("blue",))),
        (filters.in_channels(EVENTS, ()), Filters(channels=())),
        (filters.of_polarity(EVENTS, "both"), Filters()),
    ]:
        assert rows(kept) == slowly(EVENTS, chosen)
    assert not Chain(EVERYTHING, SMALL, HOT)(Events.empty(SMALL))


def test_misuse_is_refused():
    stream = filters.Refractory(SMALL)
    stream(EVENTS)
    for wrong, message in [
        (lambda: stream(EVENTS), "time order"),
        (lambda: stream(random_events(sensor=Sensor(99, 99))), "sensor sizes"),
        (lambda: filters.without_pixels(EVENTS, HOT.T), "shape"),
        (lambda: filters.in_region(EVENTS, Region(30, 0, 11, 1)), "does not fit"),
        (lambda: filters.in_channels(Events.empty(Sensor(4, 4)), ["red"]), "monochrome"),
        (lambda: Selection(Live(Sensor(4, 4)), Filters(channels=["red"])), "monochrome"),
        (lambda: filters.in_channels(EVENTS, ["green"]), "not one of"),
        (lambda: filters.background_activity(EVENTS, 0), "background_us"),
        (lambda: filters.downsample(EVENTS, 0), "downsample"),
    ]:
        with pytest.raises((InputError, ValidationError), match=message):
            wrong()


def test_downsampling_shrinks_sensor_frames_and_labels():
    pixels = np.arange(30 * 40, dtype=np.uint8).reshape(30, 40) // 8 * 8
    colour = np.full((5, 4, 3), (10, 20, 30), np.uint8)
    frames = (Frame(0, pixels), Frame(1_003_000, colour, x=7, y=4))
    selection = Selection(live(EVENTS, frames), Filters(downsample=3))
    assert selection.sensor == selection.events().sensor == Sensor(14, 10)
    whole, part = selection.frame_at(1_000_000), selection.frame_at(1_004_000)
    assert whole.pixels.shape == (10, 14)
    assert whole.pixels[1, 2] == pytest.approx(pixels[3:6, 6:9].mean(), abs=0.5)
    assert (part.x, part.y, part.pixels.tolist()) == (2, 1, [[[10, 20, 30]] * 2] * 2)
    track = Track(id=1, keyframes=[Keyframe(t=0, x=4, y=7, r=6)], **{"class": "fruit"})
    shrunk = filters.shrunk_labels(Labels().with_track(track), 3)
    assert shrunk.tracks[0].keyframes == (Keyframe(t=0, x=1, y=2, r=2),)


def test_a_selection_keeps_hot_pixels_until_it_has_their_mask():
    assert Selection(live(EVENTS), Filters(hot_pixels=True)).events() == EVENTS


@pytest.fixture
def take(tmp_path):
    """Noise, and a pixel that is hot in the first half only."""
    noise = random_events(20_000, duration_us=100_000)
    burst = (noise.t < 1_050_000) & (np.arange(len(noise)) % 10 == 0)
    x, y = np.where(burst, 6, noise.x), np.where(burst, 8, noise.y)
    with evstudio.open(saved(Events(noise.t, x, y, noise.p, SMALL), tmp_path / "a.aedat4")) as take:
        yield take


def test_the_hot_mask_covers_the_whole_recording(take, tmp_path):
    assert np.argwhere(filters.hot_mask(take)).tolist() == [[8, 6]]
    late = Selection.of(take, Filters(hot_pixels=True)).events(1_060_000)
    assert rows(late) == [row for row in rows(take.events(1_060_000)) if row[1:3] != (6, 8)]
    assert len(late) < len(take.events(1_060_000))
    with evstudio.open(saved(Events.empty(SMALL), tmp_path / "empty.aedat4")) as empty:
        assert not filters.hot_mask(empty).any()


def test_convert_filters_a_stretch_as_it_does_the_whole(take, run, tmp_path):
    out = tmp_path / "out.aedat4"
    options = "--hot-pixels --refractory-us 300 --background-us 400 --polarity on --downsample 3"
    pixels = ("--channels", "red,green2", "--region", "3,2,31,25")
    run("convert", take.path, out, "--start", 1_040_000, *options.split(), *pixels)
    whole = slowly(take.events(), EVERYTHING, filters.hot_mask(take))
    with evstudio.open(out) as copy:
        assert rows(copy.events()) == [row for row in whole if row[0] >= 1_040_000]
        assert (copy.sensor.shape, copy.sensor.colour) == ((10, 14), None)
    assert "monochrome" in run("convert", out, tmp_path / "b.npy", *pixels[:2], fails=True).stderr
