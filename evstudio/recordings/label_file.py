"""Keeping a recording's labels on disk without ever losing anyone's work."""

import hashlib
import shutil
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from evstudio.jobs.errors import InputError, explain
from evstudio.recordings.folders import user_folder
from evstudio.recordings.label_merging import joined, overrides
from evstudio.recordings.labels import Labels, Origin
from evstudio.recordings.recording import Recording


class OtherRecording(InputError):
    """The labels were drawn on another recording."""


class LabelFile:
    """`NAME.labels.json`, or a spare in the user's data folder while that cannot be written.

    Another `path` takes its place, and has no spare.
    """

    def __init__(self, recording: Recording, path: Path | None = None) -> None:
        own = Labels.beside(recording.path)
        self._is_own = path is None or path.resolve() == own.resolve()
        self.path = path or own
        self._origin = Origin.of(recording)
        self._recording_path, self._size = recording.path, recording.size_bytes
        self._inode = _inode_and_size(recording.path)[0]
        self._spare = Labels.spare(recording.path)
        # For each file: the caller's labels as of the last exchange, and its bytes if it held them.
        self._known: dict[Path, tuple[Labels, bytes | None]] = {}
        self._stamps: list[tuple[int, int] | None] = []

    def read(self, accept_other: bool = False) -> Labels:
        """The saved labels, or empty ones. `accept_other` takes those of another recording."""
        path, self._stamps = self._in_use(), self._stamp()
        content = _content(path)
        labels = Labels() if content is None else self._parse(path, accept_other)
        self._known = {self._spare: (labels, None), path: (labels, content)}
        return labels

    def refreshed(self, labels: Labels) -> Labels:
        """With whatever was changed elsewhere since they were read. Cheap if that is nothing."""
        if (stamps := self._stamp()) == self._stamps:
            return labels
        path, self._stamps = self._in_use(), stamps
        content = _content(path)
        if path not in self._known or content in (None, self._known[path][1]):
            return labels
        base, theirs = self._known[path][0], self._parse(path)
        if overrides(base, labels, theirs):
            return labels  # Saving keeps a copy of theirs.
        self._known[path] = theirs, content
        return joined(base, labels, theirs)

    def _in_use(self) -> Path:
        return self._spare if self._is_own and self._spare.exists() else self.path

    def _stamp(self) -> list[tuple[int, int] | None]:
        found = (path.stat() if path.exists() else None for path in (self.path, self._spare))
        return [facts and (facts.st_mtime_ns, facts.st_size) for facts in found]

    def _parse(self, path: Path, accept_other: bool = False) -> Labels:
        labels = Labels.read(path)
        drawn_on = labels.recording
        if drawn_on and drawn_on.contradicts(self._origin) and not accept_other:
            raise OtherRecording(
                f"{self.path.name} was drawn on another recording. If it fits this one too, "
                'remove its "recording" field.'
            )
        return labels if accept_other else labels.turned_to(self._origin)

    def save(self, labels: Labels) -> str | None:
        """Write the labels, joined with what was changed elsewhere since they were read.

        Returns a note for the user if anything unusual had to be done.
        """
        with ExitStack() as lock:
            with suppress(OSError):  # With no folder for the lock, the labels must still be saved.
                lock.enter_context(FileLock(user_folder("cache") / "labels.lock"))
            if not self._is_own:
                return self._replace(self.path, labels)
            try:
                note = self._replace(self.path, labels)
            except (OSError, InputError) as error:
                first_time = not self._spare.exists()
                self._spare.parent.mkdir(parents=True, exist_ok=True)
                note = self._replace(self._spare, labels)
                cause = explain(error).rstrip(".")
                moved = f"{cause}. The labels are kept in {self._spare}, and open from there."
                return note or (moved if first_time else None)
            if self._spare in self._known and self._known[self._spare][1] == _content(self._spare):
                self._spare.unlink(missing_ok=True)
            self._known[self._spare] = labels, None
        return note

    def _replace(self, path: Path, labels: Labels) -> str | None:
        """A file that is damaged, newer or of another recording raises, and stays as it is."""
        note, whole = None, labels
        base, content = self._known.get(path, (None, None))
        if _content(path) not in (None, content):
            theirs = self._parse(path)
            if base is None or overrides(base, labels, theirs):
                copy = path.with_suffix(f".{datetime.now():%Y%m%d-%H%M%S-%f}.json")
                shutil.copyfile(path, copy)
                note = f"{path.name} was changed elsewhere. That version is kept as {copy.name}."
            whole = labels if base is None else joined(base, labels, theirs)
        whole.model_copy(update={"recording": self._lasting_origin()}).write(path)
        self._known[path] = labels, _content(path) if whole is labels else None
        return note

    def _lasting_origin(self) -> Origin:
        """A take that was opened while it was being recorded has no final fingerprint yet."""
        inode, size = _inode_and_size(self._recording_path)
        has_grown = inode == self._inode and size > self._size
        return self._origin.model_copy(update={"fingerprint": ""}) if has_grown else self._origin


def read_labels(recording: Recording) -> Labels:
    """The recording's labels; empty ones if it has none."""
    return LabelFile(recording).read()


def _inode_and_size(path: Path) -> tuple[int, int]:
    with suppress(OSError):
        facts = path.stat()
        return facts.st_ino, facts.st_size
    return 0, 0


def _content(path: Path) -> bytes | None:
    if not path.exists():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
