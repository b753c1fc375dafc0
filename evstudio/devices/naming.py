"""Names for takes, from a pattern."""

import re
from datetime import datetime
from itertools import count
from pathlib import Path

from evstudio.jobs.errors import InputError

SUFFIX = ".aedat4"
DEFAULT_PATTERN = "take-{n}"
MAX_NAME_BYTES = 200

_FIELD = r"\{(n|date|time|camera)\}"
_NOT_IN_NAMES = r'[{}/\\:*?"<>|\x00-\x1f\ud800-\udfff]'


def next_take_path(folder: str | Path, pattern: str = DEFAULT_PATTERN, camera: str = "") -> Path:
    """A path in `folder` that no take and no take's side file has.

    `{n}` is the first free number from 001. Without it, a name that is taken gains -2, -3 and on.
    """
    if bad := re.search(_NOT_IN_NAMES, re.sub(_FIELD, "", pattern)):
        raise InputError(
            f"The pattern {pattern!r} cannot hold {bad[0]!r}: it is a file's name, "
            "with any of {n}, {date}, {time} and {camera}."
        )
    folder, now = Path(folder), datetime.now().astimezone()
    fields = {
        "date": f"{now:%Y-%m-%d}",
        "time": f"{now:%H-%M-%S}",
        "camera": re.sub(r"[^\w-]+", "-", camera).strip("-") or "camera",
    }
    pattern = pattern.strip().removesuffix(SUFFIX)
    first = pattern.format(n="001", **fields)
    if not first or first.startswith(".") or len(first.encode()) > MAX_NAME_BYTES:
        raise InputError(
            f"A take's name must have 1 to {MAX_NAME_BYTES} bytes and not start with a dot."
        )
    # Many file systems do not tell upper from lower case.
    used = {path.name.rpartition(SUFFIX)[0].casefold() for path in folder.glob(f"*{SUFFIX}*")}
    if "{n}" in pattern:
        names = (pattern.format(n=f"{n:03}", **fields) for n in count(1))
    else:
        names = (f"{first}-{n}" if n > 1 else first for n in count(1))
    return folder / (next(name for name in names if name.casefold() not in used) + SUFFIX)
