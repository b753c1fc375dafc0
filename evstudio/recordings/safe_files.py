"""Writing files so that a failure leaves the old content, and never half of the new."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evstudio.jobs.errors import InputError


def check_output(path: Path, overwrite: bool = False) -> None:
    """Refuse an output that cannot be written, before any work is spent on it."""
    if path.is_dir():
        raise InputError(f"{path} is a folder: give a file name.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists. Choose another name, or ask to overwrite it.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist.")


@contextmanager
def whole_file(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """Give a draft path to write, with the same suffix. It becomes `path` only on success."""
    check_output(path, overwrite)
    draft = path.with_name(f".evstudio-{secrets.token_hex(4)}{path.suffix}")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        check_output(path, overwrite)
        draft.replace(path)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        if draft.exists():
            draft.unlink()
