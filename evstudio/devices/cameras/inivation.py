"""iniVation's DAVIS and DVXplorer cameras, through dv-processing."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from itertools import takewhile
from typing import Any

import dv_processing as dv
import numpy as np

from evstudio.devices.cameras.camera import READ_INTERVAL_US, Abilities
from evstudio.devices.cameras.inivation_biases import biases_of
from evstudio.devices.cameras.streaming import Delivery, StreamingCamera
from evstudio.jobs.errors import InputError, explain
from evstudio.recordings.camera_settings import CameraSettings
from evstudio.recordings.sensor import Region, Sensor
from evstudio.recordings.streams import IMU_DTYPE, TRIGGER_DTYPE, TRIGGER_KINDS, Frame

MAX_PACKETS = 100
"""Of each stream in one read, so that a camera that is far ahead cannot stall the take."""
DAVIS_MAX_RATE_HZ = 12e6
DV_ERRORS = (RuntimeError, ValueError, IndexError)
"""What dv-processing's C++ exceptions become."""
_MICROSECOND = timedelta(microseconds=1)


class InivationCamera(StreamingCamera):
    """`descriptor` is one that `dv.io.camera.discover` gave."""

    def __init__(self, descriptor: Any) -> None:
        self.serial = descriptor.serialNumber
        try:
            self._device = dv.io.camera.open(descriptor)
            self._describe()
        except InputError:
            raise
        except DV_ERRORS as error:
            raise InputError(
                f"The camera {self.serial} cannot be opened: {explain(error).rstrip('.')}. "
                "Close other programs that use it, and run `evstudio doctor`."
            ) from error
        self._started = False  # The library resets the clock on opening, which loses nothing.
        self._start()
        self._started = True

    def _describe(self) -> None:
        device, models = self._device, dv.io.camera
        self.name = device.getCameraName()
        if not isinstance(device, models.DAVIS | models.DVXplorer | models.DVXplorerM):
            raise InputError(f"{self.name} is not supported: use a DAVIS or a DVXplorer.")
        self._davis = isinstance(device, models.DAVIS)
        layout: Any = device.getPixelArrangementEvents().name if self._davis else "MONO"
        width, height = device.getEventResolution()
        self.sensor = Sensor(width, height, None if layout == "MONO" else layout, self.name)
        self._whole = Region(0, 0, width, height)
        self._biases = biases_of(device)
        self.abilities = Abilities(
            frames=self._davis,
            imu=device.isImuStreamAvailable(),
            triggers=hasattr(device, "setDetectorRunning") and device.isTriggerStreamAvailable(),
            region=True,
            exposure=self._davis,
            biases=tuple(bias.spec for bias in self._biases),
            max_rate_hz=DAVIS_MAX_RATE_HZ if self._davis else None,
        )
        if self.abilities.triggers:
            device.setDetectorRisingEdges(True)
            device.setDetectorFallingEdges(True)
        self._write(CameraSettings(), None)
        self.settings = self._read_back()

    def _set(self, settings: CameraSettings) -> CameraSettings:
        try:
            try:
                self._write(settings, self.settings)
            except DV_ERRORS:
                self._write(self.settings, self._read_back())
                raise
            return self._read_back()
        except DV_ERRORS as error:
            raise InputError(f"{self.name} refused the settings: {explain(error)}") from error

    def _write(self, new: CameraSettings, old: CameraSettings | None) -> None:
        """Only what differs is sent, since a write can disturb the pixels or restart a stream."""
        device, can = self._device, self.abilities

        def differs(name: str) -> bool:
            return old is None or getattr(new, name) != getattr(old, name)

        if old and differs("region"):
            area = new.region or self._whole
            device.setCropArea((area.x, area.y, area.width, area.height))
        for bias in self._biases:
            if old and new.biases[bias.spec.name] != old.biases[bias.spec.name]:
                bias.write(*new.biases[bias.spec.name])
        if can.exposure and differs("exposure_us"):
            device.setAutoExposure(new.exposure_us is None)
            if new.exposure_us:
                device.setExposureDuration(new.exposure_us * _MICROSECOND)
        if can.frames and differs("frames"):
            device.setFramesRunning(new.frames)
        if can.imu and differs("imu"):
            device.setImuRunningAccelerometer(new.imu)
            device.setImuRunningGyroscope(new.imu)
            device.setImuRunningTemperature(new.imu)
        if can.triggers and differs("triggers"):
            device.setDetectorRunning(new.triggers)

    def _read_back(self) -> CameraSettings:
        device, can = self._device, self.abilities
        region = Region(*device.getCropArea())
        fixed = can.exposure and not device.getAutoExposure()
        return CameraSettings(
            biases={bias.spec.name: bias.read() for bias in self._biases},
            region=None if region == self._whole else region,
            frames=can.frames and device.isFramesRunning(),
            exposure_us=max(device.getExposureDuration() // _MICROSECOND, 1) if fixed else None,
            imu=can.imu and device.isImuRunningAccelerometer(),
            triggers=can.triggers and device.isDetectorRunning(),
        )

    def _fetch(self) -> Delivery:
        time.sleep(READ_INTERVAL_US / 1e6)
        device, can = self._device, self.abilities
        delivery = Delivery()
        try:
            # Asked first, so that what came before the cable was pulled is still read.
            running = device.isRunning()
            delivery.events = [store.numpy() for store in _drain(device.getNextEventBatch)]
            if can.frames:
                delivery.frames = [_frame(frame) for frame in _drain(device.getNextFrame)]
            if can.imu:
                samples = [_imu(s) for packet in _drain(device.getNextImuBatch) for s in packet]
                delivery.imu = np.array(samples, IMU_DTYPE)
            if can.triggers:
                packets = _drain(device.getNextTriggerBatch)
                edges = [(edge.timestamp, edge.type.value) for packet in packets for edge in packet]
                delivery.triggers = np.array(edges, TRIGGER_DTYPE)
        except DV_ERRORS as error:
            return replace(delivery, end=f"{self.name} stopped: {explain(error)}")
        if not running and len(delivery.events) < MAX_PACKETS:
            delivery.end = f"{self.name} was unplugged, or has stopped answering."
        if self._started and TRIGGER_KINDS.index("clock reset") in delivery.triggers["kind"]:
            delivery.loss = "The camera reported a reset of its clock."
        return delivery

    def close(self) -> None:
        self._biases = []  # The library has no close: the last reference lets go of the device.
        self._device = None


def _drain(next_packet: Callable[[], Any]) -> list[Any]:
    packets = (next_packet() for _ in range(MAX_PACKETS))
    return list(takewhile(lambda packet: packet is not None, packets))


def _frame(frame: Any) -> Frame:
    image = frame.image
    pixels = image[..., 2::-1] if image.ndim == 3 else image  # OpenCV's order is blue first.
    exposure_us = frame.exposure // _MICROSECOND
    return Frame(frame.timestamp, pixels.copy(), exposure_us, frame.positionX, frame.positionY)


def _imu(sample: Any) -> tuple[Any, ...]:
    return (
        sample.timestamp,
        sample.temperature,
        (sample.accelerometerX, sample.accelerometerY, sample.accelerometerZ),
        (sample.gyroscopeX, sample.gyroscopeY, sample.gyroscopeZ),
        (sample.magnetometerX, sample.magnetometerY, sample.magnetometerZ),
    )
