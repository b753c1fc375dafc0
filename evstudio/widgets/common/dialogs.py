"""Asking for files and folders."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from evstudio.widgets.common.bench import Bench


def name_filter(name: str, suffixes: Iterable[str]) -> str:
    return f"{name} ({' '.join(f'*{suffix}' for suffix in suffixes)})"


def beside_recording(bench: Bench, suffix: str = "") -> Path:
    """Where a dialog starts: the open recording's folder, or its name with another suffix."""
    recording = bench.recording.get()
    path = recording.path if recording else Path.home() / "view"
    return path.with_name(path.stem + suffix) if suffix else path.parent


def ask_to_open(parent: QWidget, title: str, start: Path, filters: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, str(start), f"{filters};;All files (*)")
    return Path(name) if name else None


def ask_for_folder(parent: QWidget, title: str, start: Path) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(start))
    return Path(name) if name else None


def ask_to_save(parent: QWidget, title: str, start: Path, kinds: dict[str, str]) -> Path | None:
    """A path that the user agreed to replace, if it exists. `kinds` names each suffix."""
    suffixes = {name_filter(name, [suffix]): suffix for suffix, name in kinds.items()}
    dialog = QFileDialog(parent, title, str(start), ";;".join(suffixes))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # The dialog adds the suffix itself, so that its question about replacing names the real file.
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path
