"""The bar over the window: the workspaces, what is shown, Stop, and the choice of panes."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.parts import column, framed, row, text, tool
from evstudio.widgets.common.value import Value, follow
from evstudio.widgets.record.workspace import RecordWorkspace


def top_bar(
    bench: Bench,
    workspaces: Iterable[str],
    record: RecordWorkspace,
    staged: Value[bool],
    measuring: Value[bool],
) -> QWidget:
    """`staged` is whether the panes are in view, and `measuring` whether live figures are."""
    actions = bench.actions
    tabs = [tool(actions[f"go_{name}"], "tab") for name in workspaces]
    for tab in tabs:
        tab.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    name, simulated = text(role="strong"), text("Simulated", "badge")
    name.setMaximumWidth(320)
    panes = framed(
        row(*(tool(actions[f"show_{n}"], "tab") for n in ("2d", "3d", "both")), spacing=2)
    )
    follow(lambda: panes.setEnabled(staged.get()), staged)
    bar = row(
        tool(actions["browser"]),
        row(*tabs, spacing=2),
        None,
        row(name, column(None, simulated, None), spacing=8),
        column(None, record.badge, None),
        None,
        record.stop,
        panes,
        row(tool(actions["theme"]), tool(actions["shortcuts"]), spacing=2),
        spacing=12,
    )
    frame = framed(bar, "bar", (8, 6))
    frame.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def show() -> None:
        camera = record.session.info.get() if measuring.get() else None
        source, recording = camera or bench.shown.get(), bench.recording.get()
        live = camera or bench.live.get()
        name.setText("Live camera" if live else recording.path.name if recording else "")
        simulated.setHidden(not (source and source.sensor.simulated))

    follow(show, bench.shown, measuring)
    return frame
