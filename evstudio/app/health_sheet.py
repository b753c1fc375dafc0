"""`evstudio doctor`, in the window."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from evstudio.app.health import all_checks
from evstudio.devices.checks import Check
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.parts import column, hint, text

WIDTH_PX = 640


class HealthSheet(QDialog):
    def __init__(self, parent: QWidget, checks: list[Check]) -> None:
        super().__init__(parent)
        self.setWindowTitle("This computer")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        layout = column(spacing=12)
        layout.setContentsMargins(20, 18, 20, 18)
        for check in checks:
            sign, role = ("✓", "strong") if check.ok else ("✗", "worrying")
            detail = hint(f"{check.detail}\n{check.fix}".strip())
            detail.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            layout.addLayout(column(text(f"{sign} {check.name}", role), detail, spacing=2))
        self.setLayout(layout)
        self.resize(WIDTH_PX, layout.heightForWidth(WIDTH_PX))


def check_computer(parent: QWidget, bench: Bench) -> None:
    bench.jobs.start(
        "Checking this computer",
        lambda _: all_checks(),
        lambda checks: HealthSheet(parent, checks).show(),
        needs_recording=False,
    )
