"""The meta file: what we know about a recording that its own file does not say."""

import errno
from pathlib import Path
from typing import Any, Self

from pydantic import Field, JsonValue, ValidationError

from evstudio.jobs.errors import InputError, explain
from evstudio.recordings.protocol_facts import ProtocolFacts
from evstudio.recordings.reading import Reading
from evstudio.recordings.sensor import Sensor
from evstudio.recordings.side_files import SideFile


class Meta(Reading, SideFile):
    """A field that is None leaves things as the file says. `take` says how it was recorded.

    `t0_us` is the time from which an `.es` file counts.
    """

    SUFFIX = ".meta.json"

    size_inferred: bool | None = None
    camera: str | None = None
    simulated: bool | None = None
    t0_us: int | None = Field(None, gt=-(2**61), lt=2**61)
    take: dict[str, JsonValue] | None = None

    @property
    def marks(self) -> list[tuple[int, str]]:
        """The moments that were marked during the take, with their texts."""
        return self._listed("marks", "t", "text", str)

    @property
    def gaps(self) -> list[tuple[int, int]]:
        """The stretches from which the take is known to lack data."""
        return self._listed("gaps", "start", "stop", int)

    @property
    def protocol(self) -> ProtocolFacts | None:
        """The take's factors and motion, if a protocol recorded it."""
        if (facts := (self.take or {}).get("protocol")) is None:
            return None
        try:
            return ProtocolFacts.model_validate(facts)
        except ValidationError as error:
            raise InputError(f"The meta file's protocol is not valid: {explain(error)}.") from error

    def _listed(self, name: str, time: str, other: str, kind: type) -> list[tuple[int, Any]]:
        entries = (self.take or {}).get(name)
        pairs = [
            (entry.get(time), entry.get(other))
            for entry in (entries if isinstance(entries, list) else ())
            if isinstance(entry, dict)
        ]
        return [(t, value) for t, value in pairs if isinstance(t, int) and isinstance(value, kind)]

    def applied_to(self, sensor: Sensor) -> Sensor:
        """The file's sensor, with what is stated here in place of its own."""
        return Sensor(
            self.width or sensor.width,
            self.height or sensor.height,
            None if self.colour == "mono" else self.colour or sensor.colour,
            sensor.name if self.camera is None else self.camera,
            bool(self.size_inferred) if self.width else sensor.inferred,
            sensor.simulated if self.simulated is None else self.simulated,
        )

    def overridden(self, **fields: object) -> Self:
        """A checked copy with these fields. A size that is given is no longer an inferred one."""
        return self.changed(**({"size_inferred": None} if "width" in fields else {}) | fields)

    def for_copy(self, sensor: Sensor | None, t0_us: int | None = None) -> Self:
        """For a copy of the events as they were read. It states all of any `sensor`."""
        return self.model_copy(
            update=dict.fromkeys(Reading.model_fields)
            | {
                "width": sensor and sensor.width,
                "height": sensor and sensor.height,
                "size_inferred": sensor and (sensor.inferred or None),
                "colour": sensor and sensor.colour,
                "camera": sensor and (sensor.name or None),
                "simulated": sensor and (sensor.simulated or None),
                "t0_us": t0_us,
            }
        )


NO_META = Meta()


def read_meta(recording_path: Path | str) -> Meta:
    """The meta file beside a recording, or an empty one."""
    path = Meta.find(Path(recording_path))
    return Meta.read(path) if path.exists() else NO_META


def write_meta(recording_path: Path, meta: Meta) -> None:
    """Keep it beside the recording, or in the user's data folder if that one is read-only."""
    spare = Meta.spare(recording_path)
    try:
        meta.write(Meta.beside(recording_path))
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        spare.parent.mkdir(parents=True, exist_ok=True)
        meta.write(spare)
    else:
        if spare.exists():  # The data folder itself may be out of reach.
            spare.unlink(missing_ok=True)


def update_meta(recording_path: Path | str, **fields: object) -> Meta:
    """Change some fields of the meta file and keep the others. None removes a field."""
    meta = read_meta(recording_path).overridden(**fields)
    write_meta(Path(recording_path), meta)
    return meta
