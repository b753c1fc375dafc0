"""The x–t and y–t projections of the events, with the tracks as curves that can be dragged."""

from functools import cache, lru_cache, partial

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QResizeEvent, QShowEvent

from evstudio.analysis.projections import Course, projection, sample_between
from evstudio.recordings.recording import Recording
from evstudio.recordings.tracks import Keyframe, Span, Track
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.latest import Latest
from evstudio.widgets.common.timeline.other_curves import Other, OtherCurves
from evstudio.widgets.common.timeline.rate_plot import RatePlot
from evstudio.widgets.common.timeline.side_view import Curve, EventImage, Look, SideView
from evstudio.widgets.common.timeline.strip import Commit, Drag, Layer, Strip
from evstudio.widgets.common.timeline.time_axis import REACH_PX, TimeAxis
from evstudio.widgets.common.timeline.track_marks import TrackMarks, describe

LEAST_VIEW_PX = 48
BETWEEN_PX = 4
COLUMN_PX = 2


class Projections(Strip):
    """Each closes in on the selected track, so that a small correction is a visible one."""

    def __init__(self, bench: Bench, plot: RatePlot) -> None:
        super().__init__(bench, plot)
        self.images: tuple[EventImage, ...] = ()
        self._pixels = [range(1), range(1)]
        self._framed: object = None
        self._asked: object = None
        self._curve: Curve | None = None
        self._ground, self._others, self._chosen = Layer(self), OtherCurves(self), Layer(self)
        self._sample = lru_cache(maxsize=1)(sample_between)
        self._projecting = Latest(self)
        self._projecting.done.connect(self._show)
        self._projecting.failed.connect(bench.warn)
        self.setMinimumHeight(2 * (LEAST_VIEW_PX + BETWEEN_PX))
        bench.recording.changed.connect(self._forget)
        for signal in (
            *(plot.box.sigXRangeChanged, plot.box.sigResized, bench.recording.changed),
            *(self._document.labels.changed, self._document.selected.changed),
        ):
            signal.connect(self._request)

    @property
    def busy(self) -> bool:
        return self._projecting.busy or self._others.painting.busy

    def shutdown(self) -> None:
        self._projecting.close()
        self._others.painting.close()

    def views(self) -> list[SideView]:
        axis, pitch = self._plot.time_axis(), self.height() // 2
        return [
            SideView(index, pixels, axis, BETWEEN_PX + index * pitch, pitch - BETWEEN_PX - 1)
            for index, pixels in enumerate(self._pixels)
        ]

    def _forget(self) -> None:
        self._projecting.cancel()
        self._sample.cache_clear()
        self._others.forget()
        self._asked = None
        self._show(())

    def _request(self) -> None:
        recording = self._bench.recording.get()
        if recording is None or not self.isVisible():
            return
        track = self._document.labels.get().track(self._document.selected.get())
        course = self._curve_of(track).course if track and not track.hidden else None
        window = self._plot.window_us()
        self._frame(recording, course, window)
        size = max(int(self._plot.box.width()) // COLUMN_PX, 1), max(self.height() // 2, 1)
        asked = recording, window, size, tuple(self._pixels), course
        if asked != self._asked:
            self._asked = asked
            self._projecting.request(partial(self._project, *asked))

    def _frame(self, recording: Recording, course: Course | None, window: Span) -> None:
        """Choose the pixels to show. After an edit they stay, unless the curve has left them."""
        framed = recording, self._document.selected.get(), window
        runs = list(course.runs(*window)) if course else []
        for index, size in enumerate((recording.sensor.width, recording.sensor.height)):
            pixels = range(size)
            if course and runs:
                centre, half_size = course.at(np.concatenate(runs), index)
                margin = 1.25 * half_size.max() + size / 40
                low, high = np.clip([centre.min(), centre.max()], 0, size - 1)
                pixels = pixels[max(int(low - margin), 0) : int(high + margin) + 1]
                before = self._pixels[index]
                if framed == self._framed and before[0] <= low and high <= before[-1]:
                    pixels = before
            self._pixels[index] = pixels
        self._framed = framed

    def _project(
        self,
        recording: Recording,
        window: Span,
        size: tuple[int, int],
        pixels: tuple[range, ...],
        near: Course | None,
    ) -> tuple[EventImage, ...]:
        columns, rows = size
        sample = self._sample(recording, *window, columns)
        return tuple(
            EventImage(projection(sample, index, shown, rows, near), window, shown)
            for index, shown in enumerate(pixels)
        )

    def _show(self, images: tuple[EventImage, ...]) -> None:
        self.images = images
        self.update()

    def _curve_of(self, track: Track) -> Curve:
        self._curve = Curve.of(track, self._curve)
        return self._curve

    def _paint(self, painter: QPainter, axis: TimeAxis) -> None:
        labels, theme = self._document.shown.get(), self._bench.theme.get()
        views, chosen = self.views(), self._document.selected_track()
        colours = cache(self._bench.class_colour)
        others = [
            Other(track, colours(track.class_name), place >= len(labels.tracks))
            for place, track in enumerate(labels.drawn)
            if track is not chosen and not track.hidden
        ]
        ground = self._ground.of((views, theme, self.images), self.size(), self._paint_events)
        painter.drawPixmap(0, 0, ground)
        self._others.paint(painter, views, others)
        if chosen and not chosen.hidden:
            width, proposed = 1.5 * self.devicePixelRatioF(), labels.is_proposal(chosen.id)
            look = Look(colours(chosen.class_name), proposed, width, 1, 0.14)
            paint = partial(self._paint_chosen, chosen, look)
            painter.drawPixmap(
                0, 0, self._chosen.of((views, theme, chosen, look), self.size(), paint)
            )

    def _paint_events(self, painter: QPainter) -> None:
        for view, image in zip(self.views(), self.images or (None, None), strict=True):
            view.paint_ground(painter, image, self._bench.theme.get())

    def _paint_chosen(self, track: Track, look: Look, painter: QPainter) -> None:
        for view in self.views():
            view.paint_curve(painter, self._curve_of(track), look)
            painter.setClipRect(view.area.adjusted(-REACH_PX, 0, REACH_PX, 0))
            keyframes = track.around(view.axis.start, view.axis.stop)
            marks = TrackMarks(painter, view.axis, look.colour, self._bench.theme.get())
            marks.keyframes(((each, view.height_of(each)) for each in keyframes), tick_px=4)

    def _view_at(self, at: QPointF) -> SideView:
        return self.views()[at.y() >= self.height() // 2]

    def _curve_at(self, at: QPointF) -> tuple[Track, Keyframe] | None:
        """The track under the pointer, the selected one first, and its shape there."""
        view, selected = self._view_at(at), self._document.selected.get()
        t, found = view.axis.time_in_view(at.x()), []
        for track in self._document.labels.get().drawn:
            keyframe = view.axis.keyframe_near(track, at.x()) if track.id == selected else None
            for shape in () if track.hidden else (keyframe, track.at(t)):
                if shape and (away := abs(view.height_of(shape) - at.y())) <= REACH_PX:
                    found.append((track.id != selected, away, track, shape))
                    break
        return min(found, key=lambda each: each[:2])[2:] if found else None

    def _press(self, at: QPointF, axis: TimeAxis) -> Drag | None:
        if at.x() < axis.left - REACH_PX:
            return None
        curve = self._curve_at(at)
        if curve is None:
            self._scrub(at)
            return self._scrub
        track, shape = curve
        self._bench.playhead.seek(shape.t)
        if track.id != self._document.selected.get():
            self._document.selected.set(track.id)  # The views close in on it, so no drag begins.
            return None
        return partial(self._shift, track.id, shape, self._view_at(at), at.y())

    def _shift(
        self, track_id: int, shape: Keyframe, view: SideView, from_y: float, at: QPointF
    ) -> Commit | None:
        track = self._editable(track_id)
        if track is None:
            return None
        by = (at.y() - from_y) / view.zoom
        keyframe = shape.placed(shape.t, *((0, by) if view.coordinate else (by, 0)))
        keyframe = keyframe.model_copy(update={"outside": shape.outside})
        commit = self._preview(
            "Move label", track.with_keyframe(keyframe) if by else track, shape.t
        )
        return commit if by else None

    def _hover(self, at: QPointF, axis: TimeAxis) -> tuple[str, Qt.CursorShape]:
        if not axis.left - REACH_PX <= at.x() <= axis.right + REACH_PX:
            return "", Qt.CursorShape.ArrowCursor
        view, origin, curve = self._view_at(at), self._plot.origin, self._curve_at(at)
        place = f"{'xy'[view.coordinate]} {view.value_at(at.y()):z.0f} px"
        read_out = f"{(axis.time_in_view(at.x()) - origin) / 1e6:.6f} s · {place}"
        if curve is None:
            return read_out, Qt.CursorShape.ArrowCursor
        track, shape = curve
        keyframe = shape if track.nearest(shape.t) is shape else None
        movable = track.id == self._document.selected.get() and not track.locked
        return (
            f"{read_out} · {describe(self._document.labels.get(), track, keyframe, origin)}",
            Qt.CursorShape.SizeVerCursor if movable else Qt.CursorShape.PointingHandCursor,
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._request()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._request()
