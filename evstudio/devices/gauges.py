"""What a capture measures about itself: rates, and the room on the disk."""

import shutil
import threading
from collections import deque
from pathlib import Path

RATE_WINDOW_US = 500_000
_DISK_POLL_S = 1.0


class Rate:
    """An amount a second, over the last half second of the camera's clock."""

    def __init__(self, now: int) -> None:
        self._totals = deque([(now, 0)])

    def add(self, amount: int, now: int) -> float:
        total = self._totals[-1][1] + amount
        self._totals.append((now, total))
        while self._totals[1][0] <= now - RATE_WINDOW_US:
            self._totals.popleft()
        then, total_then = self._totals[0]
        return (total - total_then) * 1e6 / max(now - then, 1)


class DiskRoom:
    """Asks in a thread of its own, since a network drive may take long to answer."""

    def __init__(self) -> None:
        self.free_bytes: int | None = None
        self._folder: Path | None = None
        self._moved = threading.Event()
        threading.Thread(target=self._poll, name="disk", daemon=True).start()

    def watch(self, folder: Path) -> None:
        self._folder = folder
        self._moved.set()

    def _poll(self) -> None:
        while True:
            self._moved.wait(_DISK_POLL_S)
            self._moved.clear()
            if self._folder:
                try:
                    self.free_bytes = free_bytes(self._folder)
                except OSError, ValueError:
                    self.free_bytes = None


def free_bytes(folder: Path) -> int:
    """A folder that is yet to be made will be on the disk of its nearest parent."""
    return shutil.disk_usage(nearest_existing(folder)).free


def nearest_existing(path: Path) -> Path:
    """The path itself if nothing on its way exists, as on a drive that is gone."""
    return next((place for place in (path, *path.absolute().parents) if place.exists()), path)
