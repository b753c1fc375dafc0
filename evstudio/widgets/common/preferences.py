"""What the window remembers between starts."""

from contextlib import suppress
from typing import Literal

from pydantic import Field, ValidationError
from PySide6.QtCore import QEvent, QSettings

from evstudio.jobs.parameters import Parameters
from evstudio.recordings.folders import folder_path
from evstudio.widgets.common.latest import Latest
from evstudio.widgets.common.value import Value


class Look(Parameters):
    theme: Literal["dark", "light"] = "dark"
    panes: Literal["2d", "3d", "both"] = "both"
    browser: bool = True
    lanes: bool = True
    projections: bool = False
    highlight: bool = True
    neighbours: bool = True


class Pace(Parameters):
    speed: float = Field(1, ge=0.001, le=10, title="Speed", description="Playback speed.")
    step_us: int = Field(
        10_000, ge=1, le=60_000_000, title="Step", description="How far one step moves."
    )
    loop: bool = True


class Preferences(QSettings):
    def __init__(self) -> None:
        super().__init__(str(folder_path("config") / "settings.ini"), QSettings.Format.IniFormat)
        self._writer = Latest(self)

    def setValue(self, key: str, value: object) -> None:
        """All objects for one file share their changes, so another thread's can write them."""
        super().setValue(key, value)
        path, kind = self.fileName(), self.format()
        self._writer.request(lambda: QSettings(path, kind).sync())

    def event(self, event: QEvent) -> bool:
        """Qt would write on the interface thread, and wait for the disk."""
        return event.type() == QEvent.Type.UpdateRequest or super().event(event)

    def close(self) -> None:
        self._writer.close()
        self.sync()

    def remembered[P: Parameters](self, key: str, default: P) -> Value[P]:
        """Parameters that start as they were left, and are saved at each change."""
        value = Value(default, self)
        with suppress(ValidationError):
            value.set(default.model_validate_json(str(self.value(key, "{}"))))
        value.changed.connect(lambda: self.setValue(key, value.get().model_dump_json()))
        return value
