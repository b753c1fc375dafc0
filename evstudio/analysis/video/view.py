"""What an export asks of a view. The 2D view is in this package, the 3D view among the widgets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from PIL.Image import Image

from evstudio.analysis.palette import Palette, Rgb
from evstudio.analysis.video.settings import Video
from evstudio.recordings.streams import EventSource


@dataclass(frozen=True, eq=False)
class Panel:
    """One view at one moment, in RGB, with the legend that it does not show itself."""

    image: Image
    legend: Sequence[tuple[str, Rgb]] = ()


class Painter(Protocol):
    """Made, used and dropped on one thread."""

    @property
    def size(self) -> tuple[int, int]: ...

    def __call__(self, t: int) -> Panel: ...


class View(Protocol):
    @property
    def palette(self) -> Palette: ...

    def painter(self, source: EventSource, video: Video, height: int | None) -> Painter:
        """`height` is that of the view on its left, if there is one."""
