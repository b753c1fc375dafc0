"""What the left mouse button does on the picture."""

from dataclasses import dataclass
from typing import Protocol

from PySide6.QtCore import Qt


@dataclass(frozen=True)
class Pointer:
    """A place on the sensor. `reach` is how many sensor pixels away still counts as a hit."""

    x: float
    y: float
    reach: float
    shift: bool = False


class Tool(Protocol):
    """A gesture is one `press`, any number of `drag`s and one `release`."""

    def cursor(self, at: Pointer) -> Qt.CursorShape: ...

    def press(self, at: Pointer) -> None: ...

    def drag(self, at: Pointer) -> None: ...

    def release(self, at: Pointer) -> None: ...
