import numpy as np

from evstudio import Events
from evstudio.devices import live as live_module
from evstudio.devices.live import KEPT_US, Live
from evstudio.recordings.streams import Batch, Frame
from tests.samples import SMALL, random_chunks, random_events


def frame(t):
    return Frame(t, np.zeros(SMALL.shape, np.uint8))


def test_it_holds_the_last_seconds_and_old_windows_stay_valid():
    events = random_events(50_000, duration_us=4 * KEPT_US)
    live, windows = Live(SMALL), []
    assert (live.t_first, live.t_last, len(live.events()), live.frame_at(0)) == (0, 0, 0, None)
    for chunk in filter(len, random_chunks(events, pieces=200)):
        now = int(chunk.t[-1]) + 1
        live.add(Batch(chunk), now)
        windows.append((live.events(), live.events(now - 50_000, now - 100), now))
    for kept, window, now in windows:
        assert kept == events.between(now - KEPT_US, now)
        assert window == events.between(now - 50_000, now - 100)
    assert (live.t_first, live.t_last) == (kept.t[0], events.t[-1])


def test_the_clock_runs_on_in_a_quiet_scene_and_the_last_frame_stays():
    live = Live(SMALL)
    live.add(Batch(random_events(start=0), (frame(10), frame(20))), 200_000)
    assert [live.frame_at(t) and live.frame_at(t).t for t in (9, 10, 19, 20)] == [None, 10, 10, 20]
    live.add(Batch(Events.empty(SMALL)), 2 * KEPT_US)
    assert (live.now, len(live.events())) == (2 * KEPT_US, 0)
    assert live.frame_at(live.now).t == 20
    assert live.frame_at(10) is None


def test_a_busy_camera_is_held_to_the_limits(monkeypatch):
    monkeypatch.setattr(live_module, "MAX_EVENTS", 1_000)
    monkeypatch.setattr(live_module, "MAX_FRAME_BYTES", 3 * frame(0).pixels.nbytes)
    events, live = random_events(20_000), Live(SMALL)
    for index in range(100):
        live.add(Batch(events[index * 200 : (index + 1) * 200], (frame(index),)), 1_200_000)
        assert len(live.events().t.base) <= 1_700
    assert live.events() == events[-1_000:]
    assert (live.frame_at(96), live.frame_at(97).t) == (None, 97)
