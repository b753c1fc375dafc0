"""The patches that FEAST's neurons have learned."""

import math

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from evstudio.analysis.palette import Palette
from evstudio.analysis.pictures.layers import Layer, backdrop, paint
from evstudio.recordings.sensor import Sensor

COLUMNS = 8
CELL_PX = 32


class NeuronView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._patches: list[QImage] = []

    def show_neurons(self, weights: NDArray[np.float32], palette: Palette) -> None:
        """`weights` is indexed [neuron, y, x]."""
        self._patches = [_picture(patch, palette) for patch in weights]
        self.setFixedHeight(CELL_PX * math.ceil(len(weights) / COLUMNS))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for number, patch in enumerate(self._patches):
                row, column = divmod(number, COLUMNS)
                cell = QRectF(column * CELL_PX, row * CELL_PX, CELL_PX - 3, CELL_PX - 3)
                painter.drawImage(cell, patch)


def _picture(weights: NDArray[np.float32], palette: Palette) -> QImage:
    height, width = weights.shape
    image = backdrop(Sensor(width, height), palette, None)
    paint(Layer.signed((weights / np.abs(weights).max()).astype(np.float32), palette), image)
    return QImage(image.data, width, height, QImage.Format.Format_RGBX8888).copy()
