"""Views side by side, as a video or as one picture."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image

from evstudio.analysis.video.flat import FlatView
from evstudio.analysis.video.lettering import Lettering
from evstudio.analysis.video.settings import Video, check_size
from evstudio.analysis.video.view import Painter, View
from evstudio.jobs.errors import InputError
from evstudio.jobs.libraries import load_ffmpeg
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.safe_files import check_output, whole_file
from evstudio.recordings.streams import EventSource

LEAST_CAPTION_DOTS = 240


def export_video(
    source: EventSource,
    out: Path | str,
    views: Sequence[View] = (FlatView(),),
    video: Video = Video(),
    start: int | None = None,
    stop: int | None = None,
    overwrite: bool = False,
    progress: Progress = SILENT,
) -> int:
    """Write `start <= t < stop` as an MP4 or a GIF, and give the number of frames.

    Any thread may call this. If it fails or is cancelled, nothing is left and nothing is replaced.
    """
    load_ffmpeg()
    from evstudio.analysis.video.encoding import encode

    out = Path(out)
    video.check_format(out)
    check_output(out, overwrite)
    moments = video.moments(source, start, stop)
    sheet = _Sheet(source, views, video, captioned=True)

    def images() -> Iterator[Image.Image]:
        for number, t in enumerate(moments):
            progress.report(number / len(moments))
            yield sheet.at(t)

    with whole_file(out, overwrite) as draft:
        encode(images(), draft, sheet.size, video.fps)
        progress.report(1)
    return len(moments)


def export_picture(
    source: EventSource,
    out: Path | str,
    t: int,
    views: Sequence[View] = (FlatView(),),
    scale: int | None = None,
    overwrite: bool = False,
) -> None:
    """Write the moment `t` as a PNG: a video's frame without its caption."""
    out = Path(out)
    if out.suffix.lower() != ".png":
        raise InputError(f"{out.name} must end in .png.")
    with whole_file(out, overwrite) as draft:
        _Sheet(source, views, Video(scale=scale), captioned=False).at(t).save(draft)


class _Sheet:
    """The views in a row. A caption below them holds the legend and the time."""

    def __init__(
        self, source: EventSource, views: Sequence[View], video: Video, captioned: bool
    ) -> None:
        if not views:
            raise InputError("An export needs at least one view.")
        self._painters: list[Painter] = []
        for view in views:
            beside = self._painters[-1].size[1] if self._painters else None
            self._painters.append(view.painter(source, video, beside))
        self._source, self._palette, self._captioned = source, views[0].palette, captioned
        self._decimals = max(math.ceil(6 - math.log10(video.step_us)), 3)
        width = sum(painter.size[0] for painter in self._painters)
        self._row_height = height = max(painter.size[1] for painter in self._painters)
        check_size(width, height)
        self._lettering = Lettering(height, self._palette)
        if captioned:
            width = max(width + width % 2, LEAST_CAPTION_DOTS)
            height += self._lettering.line + self._lettering.gap
            height += height % 2
        self.size = width, height

    def at(self, t: int) -> Image.Image:
        image = Image.new("RGB", self.size, self._palette.ground)
        panels = [painter(t) for painter in self._painters]
        left = 0
        for panel in panels:
            image.paste(panel.image, (left, (self._row_height - panel.image.height) // 2))
            left += panel.image.width
        if self._source.sensor.simulated:
            gap = self._lettering.gap
            self._lettering.tag(image, "simulated", image.width - gap, gap, self._palette.ink, 1)
        if self._captioned:
            legend = [entry for panel in panels for entry in panel.legend]
            seconds = (t + 1 - self._source.t_first) / 1e6
            self._lettering.caption(image, legend, f"{seconds:.{self._decimals}f} s")
        return image
