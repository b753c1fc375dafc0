"""A camera's biases, with their currents, the nominal thresholds, and presets."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QSlider, QWidget

from evstudio.devices.presets import read_preset, save_preset
from evstudio.jobs.errors import InputError
from evstudio.recordings.biases import BiasSpec, current_pa, thresholds, with_threshold
from evstudio.widgets.common import dialogs
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.form import WholeBox, folded
from evstudio.widgets.common.parts import Button, column, framed, hint, row, shrinkable, text
from evstudio.widgets.common.value import follow
from evstudio.widgets.record.session import Session

THRESHOLD_PERCENT = (5, 55)
"""The slider's range, in hundredths of log intensity."""
LEVEL_NAMES = {"coarse-fine": ("coarse", "fine"), "voltage": ("voltage",), "level": ("",)}


class BiasPanel(QWidget):
    def __init__(self, bench: Bench, session: Session, presets: bool = True) -> None:
        super().__init__()
        self._bench, self._session = bench, session
        self.boxes: dict[str, list[WholeBox]] = {}
        self._currents: dict[str, QLabel] = {}
        self.threshold = QSlider(Qt.Orientation.Horizontal)
        self.threshold.setRange(*THRESHOLD_PERCENT)
        self.threshold.setAccessibleName("Threshold")
        self.threshold.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.threshold.valueChanged.connect(self._set_threshold)
        self.nominal = hint()
        self._top = framed(column(row(text("Threshold", "muted"), self.threshold), self.nominal))
        self._rows = QWidget()
        self._layout = column(self._top, self._rows)
        self.setLayout(self._layout)
        if presets:
            slots = {"load_biases": self._load, "save_biases": self._save}
            self._layout.addLayout(row(*(Button(bench.actions[name]) for name in slots)))
            bench.on_each(slots)
        follow(self._build, session.info)
        session.settings.changed.connect(self._show)

    def _build(self) -> None:
        info = self._session.info.get()
        specs = info.abilities.biases if info else ()
        self.boxes, self._currents = {}, {}
        layout = column(self._grid([spec for spec in specs if spec.everyday]), spacing=4)
        if others := [spec for spec in specs if not spec.everyday]:
            layout.addLayout(column(*folded(framed(self._grid(others))), spacing=4))
        old, self._rows = self._rows, framed(layout)
        self._layout.replaceWidget(old, self._rows)
        old.hide()
        old.deleteLater()
        self._bench.enable(specs, "load_biases", "save_biases")
        self._show()

    def _grid(self, specs: list[BiasSpec]) -> QGridLayout:
        grid = QGridLayout()
        grid.setSpacing(4)
        grid.setColumnStretch(0, 1)
        if any(spec.kind == "coarse-fine" for spec in specs):
            grid.addWidget(text("coarse, fine", "muted"), 0, 1, 1, 2)
            grid.addWidget(text("current", "muted"), 0, 3)
        for line, spec in enumerate(specs, start=1):
            name = shrinkable(text(spec.name.replace("PhotoreceptorSourceF", "F")))
            name.setToolTip(f"{spec.name}. {spec.about}")
            grid.addWidget(name, line, 0)
            self.boxes[spec.name] = []
            for place, (low, high) in enumerate(spec.ranges):
                box = WholeBox(low, high)
                box.setFixedWidth(24 + 8 * len(str(high)))
                box.setToolTip(f"{spec.name} {LEVEL_NAMES[spec.kind][place]}, {low} to {high}")
                box.valueChanged.connect(partial(self._set_bias, spec.name))
                self.boxes[spec.name].append(box)
                grid.addWidget(box, line, 1 + place)
            if spec.kind == "coarse-fine":
                current = self._currents[spec.name] = text(role="muted")
                current.setFixedWidth(54)
                grid.addWidget(current, line, 3)
        return grid

    def _show(self) -> None:
        biases = self._session.settings.get().biases
        for name, boxes in self.boxes.items():
            for box, level in zip(boxes, biases.get(name, ()), strict=False):
                with QSignalBlocker(box):
                    box.setValue(level)
            if name in self._currents and name in biases:
                self._currents[name].setText(_amperes(current_pa(biases[name])))
        nominal = thresholds(biases) if self.boxes else None
        self._top.setHidden("Diff" not in self.boxes)
        self.threshold.setEnabled(nominal is not None)
        if nominal is None:
            self.nominal.setText("No nominal thresholds while Diff, On or Off is zero.")
            return
        on, off = nominal
        self.nominal.setText(f"Nominally ON {on:+.3f}, OFF {off:+.3f} in log intensity.")
        if not self.threshold.isSliderDown():
            with QSignalBlocker(self.threshold):
                self.threshold.setValue(round(50 * (on - off)))

    def _set_threshold(self, percent: int) -> None:
        settings = self._session.settings
        settings.change(biases=with_threshold(settings.get().biases, percent / 100))

    def _set_bias(self, name: str, _: int = 0) -> None:
        settings = self._session.settings
        levels = tuple(box.value() for box in self.boxes[name])
        settings.change(biases=settings.get().biases | {name: levels})

    def _load(self) -> None:
        kinds = dialogs.name_filter("Bias presets and jAER settings", (".json", ".xml"))
        if path := dialogs.ask_to_open(self, "Load biases", Path.home(), kinds):
            preset, settings = read_preset(path), self._session.settings
            fitting = {name: levels for name, levels in preset.items() if name in self.boxes}
            if not fitting:
                raise InputError(f"{path.name} holds none of this camera's biases.")
            settings.change(biases=settings.get().biases | fitting)
            unused = len(preset) - len(fitting)
            rest = f" This camera lacks the other {unused}." if unused else ""
            self._bench.tell(f"Loaded {len(fitting)} biases from {path.name}.{rest}")

    def _save(self) -> None:
        start = Path.home() / "biases.json"
        if path := dialogs.ask_to_save(self, "Save biases", start, {".json": "Bias preset"}):
            save_preset(path, self._session.settings.get().biases, overwrite=True)
            self._bench.tell(f"Saved {path}.")


def _amperes(pa: float) -> str:
    for size, unit in ((1e6, "µA"), (1e3, "nA"), (1, "pA")):
        if pa >= 0.9995 * size:
            return f"{pa / size:.3g} {unit}"
    return f"{1000 * pa:.3g} fA"
