"""The meta file: what we know about a recording that its own file does not say."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, JsonValue, model_validator

from evstudio.recordings.sensor import MAX_SIDE_PX, ColourLayout, Sensor
from evstudio.recordings.side_files import SideFile


class Meta(SideFile):
    """A field that is None leaves things as the file says. `take` says how it was recorded."""

    SUFFIX = ".meta.json"

    width: int | None = Field(None, ge=1, le=MAX_SIDE_PX)
    height: int | None = Field(None, ge=1, le=MAX_SIDE_PX)
    size_inferred: bool | None = None
    colour: ColourLayout | Literal["mono"] | None = None
    camera: str | None = None
    simulated: bool | None = None
    take: dict[str, JsonValue] | None = None

    @model_validator(mode="after")
    def _whole_size(self) -> Self:
        if (self.width is None) != (self.height is None):
            raise ValueError("width and height must be given together")
        return self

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

    def stating(self, sensor: Sensor | None) -> Self:
        """A copy that states all of this sensor, or with None, nothing about the sensor."""
        return self.model_copy(
            update={
                "width": sensor and sensor.width,
                "height": sensor and sensor.height,
                "size_inferred": sensor and (sensor.inferred or None),
                "colour": sensor and sensor.colour,
                "camera": sensor and (sensor.name or None),
                "simulated": sensor and (sensor.simulated or None),
            }
        )


NO_META = Meta()


def read_meta(recording_path: Path | str) -> Meta:
    """The meta file beside a recording, or an empty one."""
    path = Meta.beside(Path(recording_path))
    return Meta.read(path) if path.exists() else NO_META


def update_meta(recording_path: Path | str, **fields: object) -> Meta:
    """Change some fields of the meta file and keep the others. None removes a field."""
    meta = Meta.model_validate({**dict(read_meta(recording_path)), **fields})
    meta.write(Meta.beside(Path(recording_path)))
    return meta
