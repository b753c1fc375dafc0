"""Keeping a recording's labels on disk without ever losing anyone's work."""

import hashlib
import shutil
from datetime import datetime
from pathlib import Path

from evstudio.jobs.errors import InputError, explain
from evstudio.recordings.labels import Labels, Origin
from evstudio.recordings.orientation import UPRIGHT
from evstudio.recordings.recording import Recording
from evstudio.recordings.sensor import Sensor


class OtherRecording(InputError):
    """The labels were drawn on another recording."""


class LabelFile:
    """`NAME.labels.json`, or a spare in the user's data folder while that cannot be written."""

    def __init__(self, recording: Recording) -> None:
        self.path = Labels.beside(recording.path)
        self._sensor, turn = recording.sensor, recording.meta.orientation
        self._origin = Origin(
            width=self._sensor.width,
            height=self._sensor.height,
            fingerprint=recording.fingerprint,
            orientation=None if turn == UPRIGHT else turn,
        )
        self._spare = Labels.spare(recording.path)
        self._known: dict[Path, bytes | None] = {}

    def read(self, accept_other: bool = False) -> Labels:
        """The saved labels, or empty ones. `accept_other` takes those of another recording."""
        path = self._spare if self._spare.exists() else self.path
        self._known = {path: _content(path)}
        labels = Labels() if self._known[path] is None else Labels.read(path)
        drawn_on = labels.recording
        if drawn_on and drawn_on.fingerprint != self._origin.fingerprint and not accept_other:
            raise OtherRecording(
                f"{self.path.name} was drawn on another recording. If it fits this one too, "
                'remove its "recording" field.'
            )
        return self._upright(labels, drawn_on) if drawn_on and not accept_other else labels

    def _upright(self, labels: Labels, drawn_on: Origin) -> Labels:
        """Move the labels to where their objects lie at the present size and orientation."""
        then, now = drawn_on.orientation or UPRIGHT, self._origin.orientation or UPRIGHT
        if then == now == UPRIGHT or drawn_on == self._origin:
            return labels
        unturned = labels.turned(then.inverse(), Sensor(drawn_on.width, drawn_on.height))
        return unturned.turned(now, now.inverse().of_sensor(self._sensor))

    def save(self, labels: Labels) -> str | None:
        """Write the labels. Returns a note for the user if anything unusual had to be done."""
        labels = labels.model_copy(update={"recording": self._origin})
        try:
            note = self._replace(self.path, labels)
        except OSError as error:
            first_time = self._known.get(self._spare) is None
            self._spare.parent.mkdir(parents=True, exist_ok=True)
            note = self._replace(self._spare, labels)
            moved = f"{explain(error)}. The labels are kept in {self._spare}, and open from there."
            return note or (moved if first_time else None)
        if self._known.get(self._spare) == _content(self._spare):
            self._spare.unlink(missing_ok=True)
        return note

    def _replace(self, path: Path, labels: Labels) -> str | None:
        note = None
        if _content(path) not in (None, self._known.get(path)):
            copy = path.with_suffix(f".{datetime.now():%Y%m%d-%H%M%S-%f}.json")
            shutil.copyfile(path, copy)
            note = f"{path.name} was changed elsewhere. That version is kept as {copy.name}."
        labels.write(path)
        self._known[path] = _content(path)
        return note


def read_labels(recording: Recording) -> Labels:
    """The recording's labels; empty ones if it has none."""
    return LabelFile(recording).read()


def _content(path: Path) -> bytes | None:
    if not path.exists():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
