"""The refusal of takes that cannot be measured together."""

from evstudio.analysis.characterization.trials import Trial
from evstudio.jobs.errors import InputError
from evstudio.recordings.sensor import Region, Sensor


class SamePixels:
    """Holds each take that it checks to the sensor and the region of the first."""

    def __init__(self) -> None:
        self._takes: dict[str, Trial] = {}

    def check(self, trial: Trial, sensor: Sensor, region: Region, remark: str = "") -> None:
        """A `remark` must be the same for all takes too."""
        kind = f"{sensor.width}×{sensor.height} {sensor.colour or 'monochrome'}"
        self._takes.setdefault(f"{region} of a {kind} sensor{remark}", trial)
        if len(self._takes) > 1:
            told = ", but ".join(f"{t.path.name} is {what}" for what, t in self._takes.items())
            raise InputError(f"Takes of different pixels cannot be measured together: {told}.")
