"""Frames into an MP4 or a GIF, one at a time, through FFmpeg."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av
from av.filter.context import FilterContext
from av.filter.graph import Graph
from PIL.Image import Image

from evstudio.jobs.installation import BUNDLED

# The bundle may not hold x264, which is under the GPL.
_CODEC, _QUALITY = (
    ("libvpx-vp9", {"crf": "20", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"})
    if BUNDLED
    else ("libx264", {"crf": "17", "preset": "veryfast"})
)
# Players guess the colours of an untagged video from its size.
_MP4 = _QUALITY | {
    "colorspace": "bt709",
    "color_primaries": "bt709",
    "color_trc": "bt709",
    "color_range": "tv",
}


def encode(images: Iterable[Image], path: Path, size: tuple[int, int], fps: int) -> None:
    """Write RGB images in the format of the suffix. An MP4 needs an even width and height."""
    try:
        _encode(images, path, size, fps)
    except av.FFmpegError as error:
        # PyAV's own errors are read-only, so the draft's name could not be replaced in them.
        raise OSError(error.errno, error.strerror) from error


def _encode(images: Iterable[Image], path: Path, size: tuple[int, int], fps: int) -> None:
    gif = path.suffix.lower() == ".gif"
    options = {"loop": "0"} if gif else {"movflags": "+faststart"}
    # FFmpeg would take the start of a relative path with a colon for a protocol.
    with av.open(str(path.absolute()), "w", "gif" if gif else "mp4", options) as container:
        stream = container.add_stream("gif" if gif else _CODEC, fps, {} if gif else _MP4)
        assert isinstance(stream, av.VideoStream)
        stream.cctx.width, stream.cctx.height = size
        stream.cctx.pix_fmt = "pal8" if gif else "yuv420p"
        stream.cctx.thread_type = "AUTO"
        graph = Graph()
        source = graph.add_buffer(None, *size, av.VideoFormat("rgb24"), None, Fraction(1, fps))
        last = _to_palette(graph, source) if gif else _to_yuv(graph, source)
        last.link_to(graph.add("buffersink"))
        graph.configure()
        for frame in _through(graph, images):
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def _to_yuv(graph: Graph, source: FilterContext) -> FilterContext:
    matrix = graph.add("scale", "out_color_matrix=bt709:out_range=tv:flags=area+accurate_rnd")
    yuv = graph.add("format", "yuv420p")
    graph.link_nodes(source, matrix, yuv)
    return yuv


def _to_palette(graph: Graph, source: FilterContext) -> FilterContext:
    """A palette for each frame, as one for all would hold them all in memory.

    Dithering would look like events.
    """
    split = graph.add("split")
    choose = graph.add("palettegen", "stats_mode=single")
    use = graph.add("paletteuse", "new=1:dither=none")
    source.link_to(split)
    split.link_to(use, 0, 0)
    split.link_to(choose, 1, 0)
    choose.link_to(use, 0, 1)
    return use


def _through(graph: Graph, images: Iterable[Image]) -> Iterator[av.VideoFrame]:
    for number, image in enumerate(images):
        frame = av.VideoFrame.from_image(image)
        frame.pts = number
        graph.vpush(frame)
        yield from _ready(graph)
    graph.vpush(None)
    yield from _ready(graph)


def _ready(graph: Graph) -> Iterator[av.VideoFrame]:
    try:
        while True:
            yield graph.vpull()
    except BlockingIOError, EOFError:
        return
