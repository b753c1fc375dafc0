"""The EVK4 adapter, against a stand-in made from the driver's own types. No camera is involved."""

import time
from collections import deque
from dataclasses import fields
from unittest.mock import create_autospec

import numpy as np
import pytest

from evstudio.devices.cameras import usb
from evstudio.devices.cameras.camera import CameraEnded
from evstudio.devices.cameras.table import open_camera
from evstudio.jobs.errors import InputError
from evstudio.recordings.camera_settings import CameraSettings
from evstudio.recordings.sensor import Region
from evstudio.recordings.streams import TRIGGER_KINDS

nd = pytest.importorskip("neuromorphic_drivers")
evk4, status = nd.prophesee_evk4, nd.status

EVENT = np.dtype([("t", "<u8"), ("x", "<u2"), ("y", "<u2"), ("on", "?")])
TRIGGER = np.dtype([("t", "<u8"), ("id", "u1"), ("rising", "?")])


def packet(t, events=(), triggers=(), dropped=0, delay_s=0.0):
    content = nd.Evt3Packet()
    for name in nd.Evt3Packet.__annotations__:
        setattr(content, name, None)
    content.polarity_events = np.array(list(events), EVENT) if events else None
    content.trigger_events = np.array(list(triggers), TRIGGER) if triggers else None
    return status.Status(delay_s, status.RingStatus(0.0, 0, 1, False, t, dropped)), content


@pytest.fixture
def attached(monkeypatch):
    """The device, its queue of packets, and the camera."""
    queue = deque([packet(1000)])

    def next_packet():
        if not queue:
            time.sleep(0.01)
            return status.Status(0.0, None), None
        if isinstance(queue[0], Exception):
            raise queue[0]
        return queue.popleft()

    device = create_autospec(evk4.PropheseeEvk4DeviceOptional, instance=True)
    device.__next__.side_effect = next_packet
    device.properties.return_value = evk4.Properties()
    bounds = {field.name: evk4.Bounds(-50, 100) for field in fields(evk4.BiasesBounds)}
    device.biases_bounds.return_value = evk4.BiasesBounds(**bounds)
    listed = nd.ListedDevice(nd.Name.PROPHESEE_EVK4, next(iter(nd.Connection)), "", "0005", None)
    monkeypatch.setattr(nd, "list_devices", create_autospec(nd.list_devices, return_value=[listed]))
    monkeypatch.setattr(nd, "open", create_autospec(nd.open, return_value=device))
    camera = open_camera("evk4:0005")
    camera.read()
    return device, queue, camera


def test_settings_become_the_drivers_configuration(attached):
    device, _, camera = attached
    assert {spec.name for spec in camera.abilities.biases} == set(vars(evk4.Biases()))
    region = Region(8, 20, 200, 100)
    camera.apply(CameraSettings(biases={"diff_on": (-20,)}, region=region, triggers=False))
    sent = device.update_configuration.call_args.args[0]
    assert sent.serialize()
    assert sent.biases == evk4.Biases(diff_on=-20)
    assert not sent.enable_external_trigger
    mask = evk4.RowColumnMask(set=False)
    for bits, words in ((mask.x_unpacked, sent.x_mask), (mask.y_unpacked, sent.y_mask)):
        bits[:] = np.unpackbits(np.array(words, "<u8").view("u1"), bitorder="little")[: len(bits)]
    assert np.array_equal(mask.pixels(), region.mask(camera.sensor))

    camera.apply(CameraSettings())
    assert device.update_configuration.call_args.args[0] == evk4.Configuration(sent.biases)
    with pytest.raises(InputError, match="-50 to 100"):
        camera.apply(CameraSettings(biases={"fo": (101,)}))


def test_events_triggers_backlog_and_losses(attached):
    _, queue, camera = attached
    queue.append(packet(2000, [(1500, 1279, 719, True)], [(1600, 0, True), (1700, 0, False)]))
    batch = camera.read()
    assert batch.events.to_array().tolist() == [(1500, 1279, 719, True)]
    assert [TRIGGER_KINDS[kind] for kind in batch.triggers["kind"]] == [
        "input rising",
        "input falling",
    ]
    assert not camera.gaps
    queue.append(packet(9_000_000, dropped=3, delay_s=0.25))
    camera.read()
    assert (camera.now, camera.backlog_us) == (9_000_000, 250_000)
    assert [gap.stop for gap in camera.gaps] == [9_000_000]


def test_unplugging_ends_it_after_the_last_events(attached):
    device, queue, camera = attached
    queue.extend([packet(2000, [(1500, 0, 0, False)]), RuntimeError("no device")])
    assert len(camera.read().events) == 1
    with pytest.raises(CameraEnded, match="unplugged"):
        camera.read(), camera.read()
    camera.close()
    device.close.assert_called_once()


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr(usb, "has_evk4_driver", lambda: False)
    with pytest.raises(InputError, match=r"pip install .*\[evk4\]"):
        open_camera("evk4")
