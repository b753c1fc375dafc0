"""What a figure's plots write, in the window."""

from itertools import pairwise

import numpy as np
import pyqtgraph
import pytest
from PySide6.QtGui import QPainter, QPicture

from evstudio.analysis.characterization.figures import Figure, Plot, Series
from evstudio.widgets.common.figure_view import FigureView
from evstudio.widgets.common.theme import DARK


@pytest.fixture
def show(qtbot):
    qtbot.addWidget(view := FigureView())
    view.resize(880, 280)
    view.show()

    def show(*plots):
        view.show_figure(Figure("", "", plots, len(plots)), DARK)
        qtbot.waitUntil(lambda: not view.busy)
        return [drawn.item for drawn in view.drawn]

    return show


def written_below(item):
    """The texts of the ticks from left to right, and the least gap between two of them."""
    with QPainter(picture := QPicture()) as painter:
        texts = item.getAxis("bottom").generateDrawSpecs(painter)[2]
    del picture
    texts.sort(key=lambda each: each[0].left())
    gap = min(b[0].left() - a[0].right() for a, b in pairwise(texts))
    return [text for _, _, text in texts], gap


def test_long_names_of_categories_wrap_and_are_all_written(show):
    colours = "white", "green", "yellow"
    names = [f"{a}-to-{b}" for a in colours for b in colours]
    bars = Series("", range(9), range(9), style="bars")
    texts, gap = written_below(*show(Plot("", "Stimulus", "y", [bars], names)))
    assert [text.replace("\n", "") for text in texts] == names
    assert gap > 0


def test_a_few_points_are_named_and_many_are_not(show):
    def points(y):
        names = [f"point {number}" for number in range(len(y))]
        return Plot("", "x", "y", [Series("", range(len(y)), y, style="points", names=names)])

    few, many = (
        [each.toPlainText() for each in item.vb.allChildren() if type(each) is pyqtgraph.TextItem]
        for item in show(points([1, np.nan, 3]), points(range(20)))
    )
    assert (sorted(few), many) == (["point 0", "point 2"], [])


def test_like_maps_are_equally_wide_and_their_ticks_stand_apart(show):
    square = Plot("", "x (px)", "y (px)", image=np.eye(96), square=True)
    left, right = show(square, square)
    assert left.vb.width() == pytest.approx(right.vb.width(), rel=0.02)
    assert written_below(left)[1] > 6


def test_the_number_at_the_end_of_an_axis_is_written(show):
    plot = Plot("", "Light (lux)", "y", [Series("", [10, 10_000], [1, 2])], log_x=True)
    assert written_below(show(plot, plot, plot)[0])[0][-1] == "10,000"
