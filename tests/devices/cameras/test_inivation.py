"""The iniVation adapter, against a stand-in. None of this involves a camera."""

import time

import dv_processing as dv
import numpy as np
import pytest

from evstudio.devices.cameras.camera import CameraEnded
from evstudio.devices.cameras.table import open_camera
from evstudio.devices.presets import read_preset
from evstudio.jobs.errors import InputError
from evstudio.recordings.camera_settings import CameraSettings
from evstudio.recordings.sensor import Region
from evstudio.recordings.streams import TRIGGER_KINDS
from tests.devices.cameras.stand_ins import Device, attach

DAVIS = dv.io.camera.DAVIS
T = 1_700_000_000_000_000


def davis(model="DAVIS346", layout="RGBG"):
    return Device(
        DAVIS,
        (346, 260),
        SensorModel=DAVIS.SensorModel.__members__[model],
        PixelArrangementEvents=dv.PixelArrangement.__members__[layout],
    )


@pytest.fixture
def opened(monkeypatch):
    def opened(device):
        attach(monkeypatch, device)
        device.send(T)
        camera = open_camera("00000123")
        assert camera.now == T
        assert camera.read().events.t.tolist() == [T]
        return device, camera

    return opened


def test_the_stand_in_refuses_what_the_library_would():
    with pytest.raises(AttributeError):
        davis().setContrastThresholdOn(3)
    with pytest.raises(TypeError):
        davis().setExposureDuration(100)
    with pytest.raises(TypeError):
        davis().setDavis346BiasCoarseFine(DAVIS.Davis240BiasCF.On, 1, 2)
    with pytest.raises(TypeError):
        davis().setDavis346BiasVoltage(DAVIS.Davis346BiasVDAC.ApsCascode, 1, 2)


def test_the_library_opens_what_it_discovers():
    descriptor = dv.io.camera.USBDevice.DeviceDescriptor
    assert {"serialNumber", "cameraModel"} <= set(dir(descriptor))
    assert f"-> list[dv_processing.io.camera.{descriptor.__qualname__}]" in (
        dv.io.camera.discover.__doc__
    )
    assert f"open(descriptor: dv_processing.io.camera.{descriptor.__qualname__}" in (
        dv.io.camera.open.__doc__
    )


@pytest.mark.parametrize(
    ("make", "count"),
    [
        (davis, 24),
        (lambda: davis("DAVIS640"), 24),
        (lambda: davis("DAVIS240C"), 18),
        (lambda: davis("CDAVIS"), 30),
        (lambda: Device(dv.io.camera.DVXplorer, (640, 480)), 2),
        (lambda: Device(dv.io.camera.DVXplorerM, (640, 480)), 2),
    ],
)
def test_every_setting_reaches_the_device_and_is_read_back(opened, make, count):
    _, camera = opened(make())
    can = camera.abilities
    assert len(can.biases) == count
    assert camera.settings.biases == {spec.name: spec.default for spec in can.biases}
    wanted = CameraSettings(
        biases={spec.name: tuple(high for _, high in spec.ranges) for spec in can.biases},
        region=Region(3, 5, 100, 50),
        exposure_us=2000 if can.exposure else None,
        frames=False,
        imu=False,
        triggers=False,
    )
    camera.apply(wanted)
    assert camera.settings == wanted
    camera.apply(CameraSettings())
    assert camera.settings == CameraSettings(
        biases=wanted.biases, frames=can.frames, triggers=can.triggers
    )


def test_only_changes_are_sent_and_a_refusal_is_undone(opened):
    device, camera = opened(davis())
    device.writes.clear()
    camera.apply(CameraSettings(biases={"On": (6, 45)}))
    assert device.writes == ["setDavis346BiasCoarseFine"]
    before, device.refuses = camera.settings, "FramesRunning"
    with pytest.raises(InputError, match="refused the settings: Not available"):
        camera.apply(CameraSettings(biases={"On": (1, 1)}, frames=False))
    assert camera.settings == before
    assert device.getDavis346BiasCoarseFine(DAVIS.Davis346BiasCF.On) == (6, 45)


def test_a_jaer_preset_fits_a_davis346(opened, real_recording):
    _, camera = opened(davis())
    preset = read_preset(real_recording("jaer-davis346-colour.xml"))
    camera.apply(CameraSettings(biases=preset))
    assert camera.settings.biases == preset


@pytest.mark.parametrize("layout", dv.PixelArrangement.__members__)
def test_the_colour_layout_is_the_devices(opened, layout):
    _, camera = opened(davis(layout=layout))
    assert camera.sensor.colour == (None if layout == "MONO" else layout)


def test_all_four_streams_are_converted(opened):
    device, camera = opened(davis())
    device.send(T + 1, T + 2, x=345, y=259)
    blue = np.full((4, 6, 3), (200, 0, 0), np.uint8)
    device.queues["Frame"].append(dv.Frame(T + 3, 500, 2, 8, blue, dv.FrameSource.SENSOR))
    device.queues["Frame"].append(dv.Frame(T + 4, blue[..., 0].copy()))
    device.queues["ImuBatch"].append([dv.IMU(T + 5, 30, 1, 2, 3, 4, 5, 6, 7, 8, 9)])
    edge = dv.Trigger(T + 6, dv.TriggerType.EXTERNAL_SIGNAL_FALLING_EDGE)
    device.queues["TriggerBatch"].append([edge])
    batch = camera.read()
    assert batch.events.to_array().tolist() == [(T + 1, 345, 259, True), (T + 2, 345, 259, False)]
    colour, grey = batch.frames
    assert (colour.t, colour.exposure_us, colour.x, colour.y) == (T + 3, 500, 2, 8)
    assert colour.pixels[0, 0].tolist() == [0, 0, 200]
    assert grey.pixels.shape == (4, 6)
    assert np.hstack(batch.imu[0].tolist()).tolist() == [T + 5, 30, *range(1, 10)]
    assert batch.triggers.tolist() == [(T + 6, TRIGGER_KINDS.index("input falling"))]


def test_what_leaves_is_in_order_and_on_the_sensor(opened):
    device, camera = opened(davis())
    device.send(T + 50)
    device.send(T + 40, T + 60)
    device.send(T + 70, x=346)
    device.send(T + 80, y=-1)
    assert (camera.read().events.t - T).tolist() == [50, 50, 60]
    assert [warning[:12] for warning in camera.warnings] == ["2 events lay", "1 events cam"]


def test_time_carries_on_across_a_reset(opened):
    device, camera = opened(davis())
    device.send(T + 100)
    device.send(5, 25)
    device.queues["ImuBatch"].append([dv.IMU(t, *[0] * 10) for t in (T + 90, 15)])
    device.queues["TriggerBatch"].append([dv.Trigger(5, dv.TriggerType.TIMESTAMP_RESET)])
    batch = camera.read()
    device.send(45)
    assert (batch.events.t - T).tolist() == [100, 100, 120]
    assert (batch.imu["t"] - T).tolist() == [90, 110]
    assert (camera.read().events.t - T).tolist() == [140]
    assert [(gap.start, gap.cause) for gap in camera.gaps] == [
        (T + 100, "The camera's clock was reset.")
    ]


def test_the_clock_runs_in_a_quiet_scene(opened):
    _, camera = opened(davis())
    time.sleep(0.2)
    assert not camera.read().events
    assert camera.now >= T + 100_000


def test_an_unplugged_camera_gives_all_it_has_and_then_ends(opened):
    device, camera = opened(davis())
    for step in range(150):
        device.send(T + step)
    device.values["Running"] = False
    assert len(camera.read().events) + len(camera.read().events) == 150
    with pytest.raises(CameraEnded, match="unplugged"):
        camera.read()


def test_usb_means_the_only_camera(monkeypatch):
    device = davis()
    device.send(T)
    attach(monkeypatch, device)
    assert open_camera("usb").serial == "00000123"
    attach(monkeypatch, davis(), davis())
    with pytest.raises(InputError, match="Name one: 00000123, 00000124"):
        open_camera("usb")
    with pytest.raises(InputError, match=r"no camera \"00000999\".*tcp://.*evstudio doctor"):
        open_camera("00000999")
