"""Finding and opening attached cameras. A driver is loaded only when it is asked."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from evstudio.devices.cameras.discovery import INSTALL_EVK4, Found, has_evk4_driver
from evstudio.jobs.errors import InputError

if TYPE_CHECKING:
    from evstudio.devices.cameras.camera import Camera


def inivation_cameras() -> list[Found]:
    import dv_processing as dv

    return [
        Found(device.serialNumber, f"{device.cameraModel.name} {device.serialNumber}")
        for device in dv.io.camera.discover()
    ]


def evk4_cameras() -> list[Found]:
    import neuromorphic_drivers as nd

    return [
        Found(f"evk4:{device.serial}", f"{device.name.value} {device.serial}")
        for device in nd.list_devices()
        if device.name == nd.Name.PROPHESEE_EVK4 and device.serial
    ]


def open_inivation(serial: str) -> Camera | None:
    import dv_processing as dv

    from evstudio.devices.cameras.inivation import DV_ERRORS, InivationCamera

    try:
        attached = dv.io.camera.discover()
    except DV_ERRORS:
        return None
    matches = [device for device in attached if serial in ("usb", device.serialNumber)]
    _check_one([device.serialNumber for device in matches])
    return InivationCamera(matches[0]) if matches else None


def open_evk4(spec: str) -> Camera | None:
    if not has_evk4_driver():
        raise InputError(INSTALL_EVK4)
    from evstudio.devices.cameras.evk4 import Evk4Camera

    try:
        matches = [found.spec for found in evk4_cameras() if spec in ("evk4", found.spec)]
    except RuntimeError:
        return None
    _check_one(matches)
    return Evk4Camera(matches[0].removeprefix("evk4:")) if matches else None


def open_only_camera(spec: str) -> Camera | None:
    return open_inivation(spec) or (open_evk4("evk4") if has_evk4_driver() else None)


def _check_one(specs: Sequence[str]) -> None:
    if len(specs) > 1:
        raise InputError(f"Several cameras are attached. Name one: {', '.join(specs)}.")
