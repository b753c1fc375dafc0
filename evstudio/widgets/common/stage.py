"""The middle of the window: the 2D and 3D panes, each under its own controls."""

from functools import partial
from pathlib import Path
from typing import get_args

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QComboBox, QSizePolicy, QSplitter, QWidget

from evstudio.analysis.pictures.modes import MODES, Duration
from evstudio.analysis.video import FlatView
from evstudio.analysis.video.view import View
from evstudio.jobs.errors import InputError
from evstudio.recordings.safe_files import whole_file
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.dialogs import ask_to_save, beside_recording
from evstudio.widgets.common.flat.pane import FlatPane
from evstudio.widgets.common.form import editor
from evstudio.widgets.common.parts import Part, column, framed, row, tool
from evstudio.widgets.common.spacetime.pane import SpaceTimePane
from evstudio.widgets.common.spacetime.settings import Preset
from evstudio.widgets.common.value import follow


class Stage(QSplitter):
    def __init__(self, bench: Bench) -> None:
        super().__init__(Qt.Orientation.Horizontal, handleWidth=1, childrenCollapsible=False)
        self._bench = bench
        self.flat = FlatPane(bench)
        self.spacetime = SpaceTimePane()
        self._flat_side = self._side(self.flat, *self._flat_controls())
        self._spacetime_side = self._side(self.spacetime, *self._spacetime_controls())
        self._feed_spacetime()
        follow(self._arrange, bench.look)
        for panes in ("2d", "3d", "both"):
            bench.on(f"show_{panes}", partial(bench.look.change, panes=panes))
        bench.on("save_picture", self._ask_and_save)

    @property
    def busy(self) -> bool:
        return self.flat.busy or (self.spacetime.isVisible() and self.spacetime.busy)

    def views(self) -> list[View]:
        """What the visible panes show, for a video."""
        bench, panes = self._bench, self._bench.look.get().panes
        names = bench.class_names if bench.overlaid() else ()
        flat = FlatView(
            bench.display.get(),
            bench.theme.get().data,
            names,
            bench.labels.get(),
            bench.model.get(),
        )
        views: list[View] = [] if panes == "3d" else [flat]
        if panes != "2d" and not (views and self.spacetime.problem):
            views.append(self.spacetime.view())
        return views

    def picture(self) -> QImage:
        """The visible panes, side by side."""
        images = [self.flat.grab().toImage()] if self.flat.isVisible() else []
        if self.spacetime.isVisible() and not (images and self.spacetime.problem):
            images.append(self.spacetime.picture())
        width = sum(image.width() for image in images)
        whole = QImage(width, max(image.height() for image in images), QImage.Format.Format_RGB32)
        whole.fill(self.flat.backgroundBrush().color())
        with QPainter(whole) as painter:
            for image in images:
                image.setDevicePixelRatio(1)
                painter.drawImage(QPoint(), image)
                painter.translate(image.width(), 0)
        return whole

    def shutdown(self) -> None:
        self.flat.shutdown()
        self.spacetime.shutdown()

    def _side(self, pane: QWidget, *controls: Part) -> QWidget:
        strip = framed(row(*controls, spacing=4), "strip", (8, 5))
        strip.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        side = framed(column(strip, pane, spacing=0), "ground")
        self.addWidget(side)
        return side

    def _flat_controls(self) -> list[Part]:
        bench, actions = self._bench, self._bench.actions
        self.mode = editor(bench.display, "mode", {name: MODES[name].title for name in MODES})
        self.mode.setProperty("maxVisibleItems", len(MODES))
        durations = {name: editor(bench.display, name) for name in get_args(Duration)}
        for box in durations.values():
            box.setFixedWidth(82)
        durations["tau_us"].setProperty("prefix", "τ ")

        def refresh() -> None:
            display, source = bench.display.get(), bench.shown.get()
            for name, box in durations.items():
                box.setHidden(name != MODES[display.mode].duration)
            actions["frames"].setChecked(display.frames)
            bench.enable(source, "frames", "fit", "zoom_in", "zoom_out", "save_picture")
            bench.enable(source and not bench.rescaled(), "region")
            bench.enable(bench.region.get(), "clear_region")
            self._offer_modes()

        follow(refresh, bench.display, bench.shown, bench.model)
        bench.on("frames", lambda: bench.display.change(frames=actions["frames"].isChecked()))
        bench.on("clear_region", lambda: bench.region.set(None))
        bench.on("fit", self.flat.fit)
        bench.on("zoom_in", partial(self.flat.zoom, 1.5))
        bench.on("zoom_out", partial(self.flat.zoom, 1 / 1.5))
        buttons = [tool(actions[name]) for name in ("frames", "region", "fit")]
        return [self.mode, *durations.values(), None, *buttons]

    def _offer_modes(self) -> None:
        assert isinstance(self.mode, QComboBox)
        for index, mode in enumerate(MODES.values()):
            item = self.mode.model().item(index)  # type: ignore[attr-defined]
            lack = self._bench.lacks(mode)
            item.setEnabled(not lack)
            item.setToolTip(lack or mode.about)

    def _spacetime_controls(self) -> list[Part]:
        bench = self._bench
        self.colour_by = editor(bench.spacetime, "colour_by")
        span = editor(bench.spacetime, "span_us")
        span.setFixedWidth(100)
        span.setProperty("prefix", "last ")
        names = ("look_dimetric", "look_xt", "look_yt")
        for name, preset in zip(names, get_args(Preset), strict=True):
            bench.on(name, partial(self.spacetime.look, preset))
        return [self.colour_by, span, None, *(tool(bench.actions[name]) for name in names)]

    def _feed_spacetime(self) -> None:
        bench, pane = self._bench, self.spacetime

        def show_source() -> None:
            pane.set_class_names(bench.class_names)
            pane.set_source(bench.shown.get())

        def apply_settings() -> None:
            settings, overlaid = bench.spacetime.get(), bench.overlaid()
            pane.set_settings(settings.changed(colour_by="class") if overlaid else settings)
            self.colour_by.setHidden(overlaid)

        follow(lambda: pane.set_theme(bench.theme.get()), bench.theme)
        follow(apply_settings, bench.spacetime, bench.predictions, bench.live, bench.live_classes)
        follow(lambda: pane.set_labels(bench.labels.get()), bench.labels)
        follow(lambda: pane.set_time(bench.moment.get() + 1), bench.moment)
        follow(show_source, bench.shown)

    def _arrange(self) -> None:
        panes = self._bench.look.get().panes
        if self.isAncestorOf(self.window().focusWidget() or self):
            self.setFocus()  # Else a pane that hides hands the keys to the next field.
        self._flat_side.setHidden(panes == "3d")
        self._spacetime_side.setHidden(panes == "2d")
        self._bench.actions[f"show_{panes}"].setChecked(True)

    def _ask_and_save(self) -> None:
        if not self.isVisible():
            raise InputError("No view is showing. Go to View to save its picture.")
        self._bench.playhead.pause()
        start = beside_recording(self._bench, ".png")
        if path := ask_to_save(self, "Save the view", start, {".png": "PNG picture"}):
            image, tell = self.picture(), partial(self._bench.tell, f"Saved {path}.")
            self._bench.jobs.start(
                f"Saving {path.name}", lambda _: save_image(image, path), lambda _: tell(), False
            )


def save_image(image: QImage, path: Path) -> None:
    """Write a PNG, in place of any file of that name."""
    if path.suffix.lower() != ".png":
        raise InputError(f"{path.name} must end in .png.")
    with whole_file(path, overwrite=True) as draft:
        if not image.save(str(draft)):
            raise InputError(f"{path} could not be written.")
