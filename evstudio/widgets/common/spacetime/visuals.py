"""The points and the tubes, in vispy's OpenGL layer."""

import math
from importlib.resources import files

import numpy as np
from vispy import gloo

from evstudio.widgets.common.spacetime.camera import Floats, Projection
from evstudio.widgets.common.spacetime.colours import colour_table
from evstudio.widgets.common.spacetime.delta import CODES, Delta, period_us
from evstudio.widgets.common.spacetime.ring import Ring
from evstudio.widgets.common.spacetime.scene import Scene
from evstudio.widgets.common.spacetime.thinning import TIERS
from evstudio.widgets.common.spacetime.tubes import Tube

HAZE = 0.75
"""How much fainter the farthest corner is than the nearest, which shows depth."""
MOST_GROWN_PX = 4
GL_POINT_SPRITE = 0x8861


def _program(name: str) -> gloo.Program:
    folder = files("evstudio.resources") / "shaders"
    return gloo.Program(*((folder / f"{name}.{kind}").read_text() for kind in ("vert", "frag")))


def _matrix(scene: Scene, projection: Projection) -> Floats:
    """The projection for OpenGL, in a picture whose first row is its top."""
    scale = np.append(2 * scene.pixel_ratio / np.array(scene.device_size), 0.99)
    matrix = np.eye(4)
    matrix[:3, :3] = scale[:, None] * projection.linear
    matrix[:3, 3] = scale * projection.offset - (1, 1, 0)
    return matrix


def _point_size(scene: Scene, projection: Projection) -> int:
    """In device pixels. Points grow with the sensor's pixels, or stripes would part their rows."""
    pitch = min(np.abs(projection.linear[:2, :2]).max(), MOST_GROWN_PX) * scene.pixel_ratio
    grown = math.ceil(pitch) if scene.camera.flat == 1 else round(pitch)
    return max(round(scene.settings.point_size_px * scene.pixel_ratio), grown)


class PointVisual:
    """One ring of vertices for each tier. A point is uploaded when it enters the span."""

    def __init__(self, context: gloo.GLContext) -> None:
        self._context = context
        self._program = _program("points")
        self._program["colours"] = gloo.Texture2D(shape=(1, CODES, 4))
        self._rings = [Ring() for _ in range(TIERS)]
        self._buffers = [gloo.VertexBuffer(ring.slots.vertices) for ring in self._rings]
        for buffer in self._buffers:
            context.glir.associate(buffer.glir)

    def counts(self) -> list[int]:
        """The number of points at each level."""
        return [int(count) for count in np.cumsum([len(ring) for ring in self._rings[::-1]])[::-1]]

    def apply(self, delta: Delta) -> None:
        for tier, buffer in enumerate(self._buffers):
            if delta.fresh or tier < delta.level:
                self._rings[tier] = Ring()
            ring = self._rings[tier]
            ring.keep(delta.start, delta.stop)
            changed = ring.add(delta.older[tier], delta.newer[tier])
            vertices = ring.slots.vertices
            if buffer.nbytes != vertices.nbytes:
                buffer.resize_bytes(vertices.nbytes)
            for part in changed:
                buffer.set_subdata(vertices[part], offset=part.start)
        self._context.flush_commands()

    def draw(self, scene: Scene, delta: Delta, projection: Projection, level: int) -> None:
        program, settings = self._program, scene.settings
        period = period_us(delta.span_us)
        table = colour_table(settings.colour_by, scene.theme.data, not delta.sensor.colour)
        program["colours"].set_data(table[None])
        by_age, by_code = (0, period / delta.span_us, 0), (1 / CODES, 0, 0.5 / CODES)
        program["lookup"] = by_age if settings.colour_by == "time" else by_code
        program["matrix"] = (_matrix(scene, projection) * (1, 1, period / 1000, 1)).T
        program["playhead"] = delta.stop % period / period
        program["size"] = _point_size(scene, projection)
        program["haze"] = HAZE * (1 - scene.camera.flat)
        self._context.set_state(depth_test=True, blend=False)
        # vispy switches sprites on, which slows software OpenGL by a fifth.
        self._context.glir.command("FUNC", "glDisable", GL_POINT_SPRITE)
        for ring, buffer in zip(self._rings[level:], self._buffers[level:], strict=True):
            for part in ring.filled():
                program["event"] = buffer[part]
                program.draw("points")


class TubeVisual:
    """Glassy walls: nearly clear where they face the viewer, and denser at their outline."""

    def __init__(self, context: gloo.GLContext) -> None:
        self._context = context
        self._program = _program("tubes")

    def draw(self, scene: Scene, tubes: list[Tube], projection: Projection) -> None:
        walls = [(tube, *tube.triangles()) for tube in tubes if len(tube.rings) > 1]
        if not walls:
            return
        program, palette = self._program, scene.theme.data
        away = projection.camera.rotation()[2]
        columns = {
            "place": [places for _, places, _ in walls],
            "facing": [normals @ away for _, _, normals in walls],
            "colour": [
                np.broadcast_to(np.divide(palette.of_class(tube.class_number), 255), places.shape)
                for tube, places, _ in walls
            ],
        }
        for name, parts in columns.items():
            program[name] = np.ascontiguousarray(np.concatenate(parts), np.float32)
        program["matrix"] = _matrix(scene, projection).T
        # Without a depth test, a tube shows through the events around it.
        self._context.set_state(
            depth_test=False, blend=True, blend_func=("one", "one_minus_src_alpha")
        )
        program.draw("triangles")
