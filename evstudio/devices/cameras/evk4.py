"""Prophesee's EVK4, through neuromorphic-drivers."""

import time
from dataclasses import fields
from typing import Any

import neuromorphic_drivers as nd
import numpy as np

from evstudio.devices.cameras.camera import READ_INTERVAL_US, Abilities
from evstudio.devices.cameras.streaming import Delivery, StreamingCamera
from evstudio.jobs.errors import InputError, explain
from evstudio.recordings.biases import BiasSpec
from evstudio.recordings.camera_settings import CameraSettings
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.streams import TRIGGER_DTYPE, TRIGGER_KINDS

_EVERYDAY = {
    "diff_on": "A higher level needs more contrast for an ON event.",
    "diff_off": "A higher level needs more contrast for an OFF event.",
    "fo": "The low-pass filter. A lower level filters out noise and flicker.",
    "hpf": "The high-pass filter. A higher level filters out slow changes.",
    "refr": "A higher level shortens the pause after an event.",
}
_OTHER = "An offset from the factory's setting. It seldom needs changing."
_RISING, _FALLING = TRIGGER_KINDS.index("input rising"), TRIGGER_KINDS.index("input falling")


class Evk4Camera(StreamingCamera):
    """The driver cannot read settings back, so `settings` is what it last accepted."""

    def __init__(self, serial: str) -> None:
        self.serial, self.name = serial, f"EVK4_{serial}"
        self._dropped = 0
        try:
            self._device = nd.open(
                configuration=nd.prophesee_evk4.Configuration(),
                iterator_timeout=READ_INTERVAL_US / 1e6,
                serial=serial,
            )
        except RuntimeError as error:
            raise InputError(
                f"The EVK4 {serial} cannot be opened: {explain(error).rstrip('.')}. "
                "Close other programs that use it, and run `evstudio doctor`."
            ) from error
        try:
            size = self._device.properties()
            self.sensor = Sensor(size.width, size.height, name=self.name)
            biases = _bias_specs(self._device.biases_bounds())
            self.abilities = Abilities(triggers=True, region=True, biases=biases)
            defaults = {spec.name: spec.default for spec in biases}
            self.settings = CameraSettings(biases=defaults, frames=False, imu=False)
            self._start()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._device.close()

    def _set(self, settings: CameraSettings) -> CameraSettings:
        blocked = nd.prophesee_evk4.RowColumnMask(set=settings.region is not None)
        if area := settings.region:
            from_bottom = self.sensor.height - area.y - area.height  # As the mask counts rows.
            blocked.clear_rectangle(area.x, from_bottom, area.width, area.height)
        levels = {name: level for name, (level,) in settings.biases.items()}
        configuration = nd.prophesee_evk4.Configuration(
            biases=nd.prophesee_evk4.Biases(**levels),
            x_mask=blocked.x_mask(),
            y_mask=blocked.y_mask(),
            enable_external_trigger=settings.triggers,
        )
        try:
            self._device.update_configuration(configuration)
        except RuntimeError as error:
            raise InputError(f"{self.name} refused the settings: {explain(error)}") from error
        return settings.changed(frames=False, imu=False)

    def _fetch(self) -> Delivery:
        delivery = Delivery(behind_us=0)
        deadline = time.monotonic() + READ_INTERVAL_US / 1e6
        # The driver gives a packet for each USB transfer, which can be many in one read.
        while time.monotonic() < deadline:
            try:
                status, packet = next(self._device)
            except (RuntimeError, StopIteration) as error:
                delivery.end = f"{self.name} was unplugged, or has stopped: {explain(error)}."
                break
            if status.ring and packet:
                self._add(delivery, status, packet)
        return delivery

    def _add(self, delivery: Delivery, status: Any, packet: Any) -> None:
        delivery.clock = status.ring.current_t
        delivery.behind_us = round(status.delay() * 1e6)
        if packet.polarity_events is not None:
            delivery.events.append(packet.polarity_events)
        if (edges := packet.trigger_events) is not None:
            triggers = np.empty(len(edges), TRIGGER_DTYPE)
            triggers["t"], triggers["kind"] = (
                edges["t"],
                np.where(edges["rising"], _RISING, _FALLING),
            )
            delivery.triggers = np.concatenate([delivery.triggers, triggers])
        overflows = packet.polarity_events_overflow_indices
        # The driver does not say whether its count is a running total. This suits either.
        before, self._dropped = self._dropped, status.ring.dropped_packets
        if self._dropped not in (0, before) or (overflows is not None and len(overflows)):
            delivery.loss = "The driver dropped USB packets, since the computer fell behind."


def _bias_specs(bounds: Any) -> tuple[BiasSpec, ...]:
    defaults = nd.prophesee_evk4.Biases()
    names = _EVERYDAY | {f.name: _OTHER for f in fields(defaults) if f.name not in _EVERYDAY}
    return tuple(
        BiasSpec(
            name,
            about,
            "level",
            ((getattr(bounds, name).minimum, getattr(bounds, name).maximum),),
            (getattr(defaults, name),),
            everyday=name in _EVERYDAY,
        )
        for name, about in names.items()
    )
