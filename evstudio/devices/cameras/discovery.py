"""Finding attached cameras. Run as a program, it asks one driver, which may hang or abort."""

import importlib.util
import json
import subprocess
import sys
from dataclasses import dataclass

from evstudio.devices.cameras.table import KINDS, load
from evstudio.jobs.installation import child, missing_extra

PATIENCE_S = 10
INSTALL_EVK4 = missing_extra("The EVK4 needs its driver", "evk4")


@dataclass(frozen=True)
class Found:
    spec: str
    name: str


def has_driver(package: str) -> bool:
    return importlib.util.find_spec(package.replace("-", "_")) is not None


def has_evk4_driver() -> bool:
    return has_driver("neuromorphic-drivers")


def discover() -> list[Found]:
    """The USB cameras that can be opened."""
    return survey()[0]


def survey() -> tuple[list[Found], list[str]]:
    """The cameras, and what went wrong in looking for them."""
    found: list[Found] = []
    problems: list[str] = []
    for kind in (kind for kind in KINDS if kind.finder and has_driver(kind.driver)):
        try:
            answer = subprocess.run(
                **child(__name__, kind.finder),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=PATIENCE_S,
            )
        except subprocess.TimeoutExpired:
            problems.append(f"{kind.driver} does not answer.")
            continue
        if answer.returncode:
            said = answer.stderr.partition("[PYI-")[0]  # The bundle adds a last line of its own.
            cause = said.strip().rpartition("\n")[2] or "it crashed"
            problems.append(f"{kind.driver} cannot list cameras: {cause}")
        else:
            # Drivers print too.
            lines = [line for line in answer.stdout.splitlines() if line.startswith('{"spec"')]
            found += [Found(**json.loads(line)) for line in lines]
    return sorted(found, key=lambda camera: camera.name), problems


if __name__ == "__main__":
    for camera in load(sys.argv[1])():
        print(json.dumps(vars(camera)))
