"""Asking for files, folders and choices."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QFileInfo
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QFileIconProvider, QWidget

from evstudio.jobs.errors import EXPECTED, explain
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.form import finish_typing, take_refusals
from evstudio.widgets.common.parts import Part, column, hint

ALL_FILES = "All files (*)"
_Mode = QFileDialog.FileMode


def name_filter(name: str, suffixes: Iterable[str]) -> str:
    return f"{name} ({' '.join(f'*{suffix}' for suffix in suffixes)})"


def beside_recording(bench: Bench, suffix: str = "") -> Path:
    """Where a dialog starts: the open recording's folder, or its name with another suffix."""
    recording = bench.recording.get()
    path = recording.path if recording else Path.home() / "view"
    return path.with_name(path.stem + suffix) if suffix else path.parent


def ask_to_open(parent: QWidget, title: str, start: Path, filters: str) -> Path | None:
    return _FileDialog(parent, title, start, _Mode.ExistingFile, filters, ALL_FILES).path()


def ask_for_files(parent: QWidget, title: str, start: Path, filters: str) -> list[Path]:
    return _FileDialog(parent, title, start, _Mode.ExistingFiles, filters, ALL_FILES).paths()


def ask_for_folder(parent: QWidget, title: str, start: Path) -> Path | None:
    dialog = _FileDialog(parent, title, start, _Mode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return dialog.path()


def ask_for_new_folder(parent: QWidget, title: str, start: Path) -> Path | None:
    dialog = _FileDialog(parent, title, start, _Mode.AnyFile)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    return dialog.path()


def ask_to_save(parent: QWidget, title: str, start: Path, kinds: dict[str, str]) -> Path | None:
    """A path that the user agreed to replace, if it exists. `kinds` names each suffix."""
    suffixes = {name_filter(name, [suffix]): suffix for suffix, name in kinds.items()}
    dialog = _FileDialog(parent, title, start, _Mode.AnyFile, *suffixes)
    # The dialog adds the suffix itself, so that its question about replacing names the real file.
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
    return dialog.path()


class _FileDialog(QFileDialog):
    """The desktop's own, or else Qt's."""

    def __init__(
        self, parent: QWidget, title: str, start: Path, mode: QFileDialog.FileMode, *filters: str
    ) -> None:
        super().__init__(parent.window(), title, str(start), ";;".join(filters))
        self._icons = _PlainIcons()
        self.setIconProvider(self._icons)
        self.setFileMode(mode)
        if mode == _Mode.AnyFile:
            self.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)

    def paths(self) -> list[Path]:
        names = self.selectedFiles() if self.exec() else []
        self.deleteLater()
        return [Path(name) for name in names]

    def path(self) -> Path | None:
        return next(iter(self.paths()), None)


class _PlainIcons(QFileIconProvider):
    """Qt's own looks into every file for its type, which takes a second for a few thousand."""

    def __init__(self) -> None:
        super().__init__()
        self._file, self._folder = map(super().icon, (self.IconType.File, self.IconType.Folder))

    def icon(self, of: QFileInfo | QFileIconProvider.IconType) -> QIcon:
        return self._file if isinstance(of, QFileInfo) and not of.isDir() else self._folder

    def type(self, info: QFileInfo) -> str:
        return "Folder" if info.isDir() else info.suffix()


def ask(
    parent: QWidget,
    title: str,
    verbs: Sequence[str],
    *parts: Part,
    check: Callable[[], object] = lambda: None,
    checked: int = 1,
) -> str | None:
    """Show some parts over a button for each verb, the default first. Gives the one chosen.

    While `check` refuses what is entered, the first `checked` verbs say why and do nothing.
    """
    dialog = QDialog(parent.window())
    dialog.setWindowTitle(title)
    box = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel, dialog)
    box.rejected.connect(dialog.reject)
    problem = hint(role="worrying")
    problem.hide()

    def choose(number: int) -> None:
        finish_typing()
        # Going on would use the old value, where the user believes to have given another.
        if number <= checked and (refusals := take_refusals(dialog) or _refusals_of(check)):
            problem.setText("\n".join(refusals))
            problem.show()
        else:
            dialog.done(number)

    for number, verb in enumerate(verbs, start=1):
        role = box.ButtonRole.AcceptRole if number == 1 else box.ButtonRole.ResetRole
        button = box.addButton(verb, role)
        button.setProperty("role", "primary" if number == 1 else "")
        button.setDefault(number == 1)
        button.clicked.connect(partial(choose, number))
    layout = column(*parts, None, problem, box, spacing=14)
    layout.addStrut(364)
    layout.setContentsMargins(18, 16, 18, 14)
    dialog.setLayout(layout)
    chosen = dialog.exec()
    dialog.deleteLater()
    return verbs[chosen - 1] if chosen else None


def _refusals_of(check: Callable[[], object]) -> list[str]:
    try:
        check()
    except EXPECTED as error:
        return [explain(error)]
    return []
