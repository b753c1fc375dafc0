"""The 3D view beside vispy's `Markers`. It needs a display: use xvfb-run where there is none."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtWidgets import QApplication

from benchmarks.timing import Row, best_seconds
from evstudio import Events, Sensor
from evstudio.recordings.labels import Labels
from evstudio.widgets.common.spacetime.camera import PRESETS, Plot, Projection
from evstudio.widgets.common.spacetime.feed import Feed
from evstudio.widgets.common.spacetime.opengl import open_surface
from evstudio.widgets.common.spacetime.renderer import Renderer
from evstudio.widgets.common.spacetime.scene import Scene
from evstudio.widgets.common.spacetime.settings import SpaceTimeSettings
from evstudio.widgets.common.theme import DARK

SENSOR = Sensor(346, 260)
SIZE = (800, 600)
SPAN_US = 500_000


class Noise:
    """A simulated source with so many events in each span, spread evenly over the sensor."""

    sensor = SENSOR

    def __init__(self, count: int) -> None:
        rng = np.random.default_rng(0)
        highs = (SPAN_US, SENSOR.width, SENSOR.height, 2)
        t, x, y, p = (rng.integers(0, high, count) for high in highs)
        self.all = Events(np.sort(t), x, y, p, SENSOR)

    def events(self, start: int, stop: int) -> Events:
        return self.all.between(start, stop)


def markers(events: Events, scene: Scene):
    """The peer, with the same points on the same pixels of a canvas of the same size."""
    from vispy.scene import SceneCanvas
    from vispy.scene.visuals import Markers

    projection = Projection(scene.camera, SENSOR, SPAN_US, scene.plot)
    places = projection(np.column_stack([events.x, events.y, (SPAN_US - events.t) / 1000]))
    colours = np.array([DARK.data.off, DARK.data.on])[events.p.astype(int)] / 255
    canvas = SceneCanvas(size=SIZE, show=True, app="pyside6")
    size_px = scene.settings.point_size_px
    Markers(pos=places, face_color=colours, size=size_px, edge_width=0, parent=canvas.scene)
    QApplication.processEvents()
    return canvas


def rows() -> Iterator[Row]:
    application = QApplication.instance() or QApplication([])
    surface = open_surface()
    settings = SpaceTimeSettings(span_us=SPAN_US)
    plot = Plot(0, 0, *SIZE)
    look = PRESETS["dimetric"], settings, DARK, application.font(), ()
    scene = Scene(SIZE, 1, plot, *look, Labels(), False)
    for count, target in ((100_000, None), (1_000_000, 4)):
        source, renderer = Noise(count), Renderer(surface)
        renderer.apply(Feed(source, SPAN_US).advance(SPAN_US))
        canvas = markers(source.all, scene)
        # Both end with the picture in memory, so neither can leave its work to the driver.
        ours, peer = best_seconds(lambda own=renderer: own.draw(scene, level=0), canvas.render)
        canvas.close()
        work = f"3D view, {count:,} points, {SIZE[0]}×{SIZE[1]}"
        yield Row(work, "frames/s", 1 / ours, "vispy Markers", 1 / peer, target)
    application.processEvents()
