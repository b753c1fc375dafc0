"""Finding attached cameras. Run as a program, it asks one driver, which may hang or abort."""

import importlib.util
import json
import subprocess
import sys
from dataclasses import dataclass

from evstudio.jobs.installation import child, missing_extra

PATIENCE_S = 10
INSTALL_EVK4 = missing_extra("The EVK4 needs its driver", "evk4")


@dataclass(frozen=True)
class Found:
    spec: str
    name: str


def has_evk4_driver() -> bool:
    return importlib.util.find_spec("neuromorphic_drivers") is not None


def discover() -> list[Found]:
    """The USB cameras that can be opened."""
    return survey()[0]


def survey() -> tuple[list[Found], list[str]]:
    """The cameras, and what went wrong in looking for them."""
    found: list[Found] = []
    problems: list[str] = []
    for driver in ["dv-processing"] + ["neuromorphic-drivers"] * has_evk4_driver():
        try:
            answer = subprocess.run(
                **child(__name__, driver),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=PATIENCE_S,
            )
        except subprocess.TimeoutExpired:
            problems.append(f"{driver} does not answer.")
            continue
        if answer.returncode:
            said = answer.stderr.partition("[PYI-")[0]  # The bundle adds a last line of its own.
            cause = said.strip().rpartition("\n")[2] or "it crashed"
            problems.append(f"{driver} cannot list cameras: {cause}")
        else:
            # Drivers print too.
            lines = [line for line in answer.stdout.splitlines() if line.startswith('{"spec"')]
            found += [Found(**json.loads(line)) for line in lines]
    return found, problems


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


if __name__ == "__main__":
    for camera in inivation_cameras() if sys.argv[1] == "dv-processing" else evk4_cameras():
        print(json.dumps(vars(camera)))
