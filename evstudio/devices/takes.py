"""Takes, as they are asked for and as they turn out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from evstudio.jobs.errors import InputError
from evstudio.recordings.safe_files import check_output

SUFFIX = ".aedat4"
MAX_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class Take:
    """One recording from a camera. `seconds` are on the camera's clock.

    `note` says what ended it, if that was neither its length nor a request to stop.
    `failed` is true if that was a fault, such as a full disk. `warnings` are the camera's.
    """

    path: Path
    events: int = 0
    seconds: float = 0.0
    bytes: int = 0
    note: str | None = None
    failed: bool = False
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class TakeOrder:
    """A take to start. With no length, it runs until it is stopped."""

    path: Path
    length_us: int | None

    @classmethod
    def checked(cls, path: str | Path, seconds: float | None) -> Self:
        path = Path(path)
        if path.suffix != SUFFIX:
            raise InputError(f"A take is an AEDAT 4 file: {path} must end in {SUFFIX}.")
        check_output(path, overwrite=True)
        if path.exists():
            raise InputError(f"{path} already exists, and a take never replaces a file.")
        if seconds is not None and not 1e-6 <= seconds <= MAX_SECONDS:
            raise InputError(
                f"A take cannot last {seconds:g} seconds: give from a microsecond to "
                f"{MAX_SECONDS // 86_400} days."
            )
        return cls(path.absolute(), None if seconds is None else round(seconds * 1e6))
