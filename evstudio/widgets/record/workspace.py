"""Record: a live camera, and takes from it."""

import os
from pathlib import Path

import platformdirs
from pydantic import Field
from PySide6.QtCore import Qt, QTimer

from evstudio.devices.capture import Capture, Take
from evstudio.devices.naming import next_take_path
from evstudio.jobs.parameters import Parameters
from evstudio.widgets.common import wording
from evstudio.widgets.common.bench import Bench, Notice
from evstudio.widgets.common.dialogs import ask_for_folder
from evstudio.widgets.common.form import Choice, editor
from evstudio.widgets.common.parts import (
    Button,
    Facts,
    Table,
    form_layout,
    hint,
    row,
    section,
    text,
    tool,
)
from evstudio.widgets.common.value import follow
from evstudio.widgets.common.workspace import Workspace


class Destination(Parameters):
    folder: str = Field(
        str(platformdirs.user_documents_path() / "evstudio takes"),
        min_length=1,
        title="Folder",
        description="Where takes are saved.",
    )


class RecordWorkspace(Workspace):
    """The camera runs on while another workspace is in front; `badge` then shows a running take."""

    NAME = "record"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        actions = bench.actions
        self.capture: Capture | None = None
        self.takes: list[Take] = []
        self.destination = bench.preferences.remembered("takes", Destination())
        self.badge = text(role="alert")
        self.camera = Choice()
        self.camera.setSizeAdjustPolicy(
            Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.status = Facts()
        self.folder = editor(self.destination, "folder")
        self.table = Table(("Take", "Length", "Events"), rows=5)
        self.table.itemDoubleClicked.connect(self._open_take)
        self._listed = 0
        self._error: str | None = None
        self._timer = QTimer(self, interval=25, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._poll)
        folder = row(self.folder, tool(actions["takes_folder"]), spacing=2)
        self.lay_out(
            section("Camera", self.camera, Button(actions["connect"]), self.status),
            section("Take", form_layout({"Folder": folder}), Button(actions["take"], primary=True)),
            section("Finished takes", self.table, hint("Double-click a take to open it.")),
        )
        bench.on("connect", lambda: self._disconnect() if self.capture else self._connect())
        bench.on("take", self._start_or_stop)
        bench.on("takes_folder", self._choose_folder)
        follow(self._offer_cameras, bench.recording)
        follow(self._poll, self.active)

    def shutdown(self) -> None:
        self._disconnect()

    def _offer_cameras(self) -> None:
        if self.capture:
            return
        self.camera.clear()
        if recording := self.bench.recording.get():
            self.camera.addItem(f"Replay of {recording.path.name}", f"replay:{recording.path}")
        self.camera.addItem("Virtual camera (simulated)", "virtual")

    def _connect(self) -> None:
        self.bench.playhead.pause()
        self.capture = Capture(self.camera.currentData(), loop=True)
        self._listed, self._error = 0, None
        self._timer.start()
        self._poll()

    def _disconnect(self) -> None:
        if capture := self.capture:
            self.capture = None
            self._timer.stop()
            self.bench.live.set(None)
            capture.close()
            self._note_outcomes(capture)
            self._offer_cameras()
            self._poll()

    def _start_or_stop(self) -> None:
        if self.capture and self.capture.status.take:
            self.capture.stop_take()
        elif self.capture:
            folder = Path(os.path.expanduser(self.destination.get().folder))  # noqa: PTH111
            folder.mkdir(parents=True, exist_ok=True)
            self.capture.start_take(next_take_path(folder))

    def _choose_folder(self) -> None:
        start = Path(self.destination.get().folder)
        if folder := ask_for_folder(self, "Folder for takes", start):
            self.destination.change(folder=str(folder))

    def _open_take(self) -> None:
        if (place := self.table.selected_row()) is not None:
            self.bench.opener.open(self.takes[place].path, self.bench.actions["go_view"].trigger)

    def _poll(self) -> None:
        capture, bench = self.capture, self.bench
        if capture and capture.status.state == "ended":
            self._disconnect()
            return
        live = capture.live if capture and self.active.get() else None
        if live:
            bench.live_time.set(live.now - 1)
        bench.live.set(live)
        if capture:
            self._note_outcomes(capture)
        self._show_status()

    def _note_outcomes(self, capture: Capture) -> None:
        status = capture.status
        if status.error and status.error != self._error:
            self.bench.notice.set(Notice(status.error, "error"))
        self._error = status.error
        if new := status.finished[self._listed :]:
            self._listed += len(new)
            self.takes[:0] = reversed(new)
            self.table.fill(
                (take.path.stem, f"{take.seconds:.2f} s", f"{take.events:,}") for take in self.takes
            )

    def _show_status(self) -> None:
        bench = self.bench
        status = self.capture.status if self.capture else None
        take = status.take if status else None
        running = status is not None and status.state == "running"
        state = "Recording" if take else "Live" if running else "Starting…" if status else "Off"
        self.status.set(
            {
                "State": state,
                "Event rate": wording.with_prefix(status.rate_hz, "ev/s") if status else "–",
                "Written": f"{take.seconds:.1f} s, {take.bytes / 1e6:.1f} MB" if take else "–",
            }
        )
        self.badge.setText(f"● Recording {take.seconds:.0f} s" if take else "")
        self.badge.setHidden(take is None)
        self.camera.setEnabled(status is None)
        bench.actions["connect"].setIconText("Disconnect" if status else "Connect")
        bench.actions["take"].setIconText("Stop the take" if take else "Record a take")
        bench.enable(self.active.get() and not take, "connect")
        bench.enable(running, "take")
