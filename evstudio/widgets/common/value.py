"""A value that widgets can follow."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from evstudio.jobs.parameters import Parameters


class Value[T](QObject):
    """`changed` is emitted when `set` brings something new."""

    changed = Signal()

    def __init__(self, value: T, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._value = value

    def get(self) -> T:
        return self._value

    def set(self, value: T) -> None:
        # Another array always counts as new. Comparing would go through all its elements.
        arrays = isinstance(value, np.ndarray) or isinstance(self._value, np.ndarray)
        if value is not self._value and (arrays or value != self._value):
            self._value = value
            self.changed.emit()

    def change[P: Parameters](self: Value[P], **fields: object) -> None:
        """Replace some fields of the parameters that this holds."""
        self.set(self._value.changed(**fields))


def follow(update: Callable[[], object], *values: Value[Any]) -> None:
    """Call `update` now, and whenever one of the values changes."""
    for value in values:
        value.changed.connect(update)
    update()
