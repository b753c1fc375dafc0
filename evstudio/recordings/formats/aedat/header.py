"""The lines of text before the data."""

import re

from evstudio.jobs.errors import InputError
from evstudio.recordings.formats.file_bytes import FileBytes

MAX_HEADER_BYTES = 16 * 2**20

_LAST_LINE = b"End Of ASCII Header"
_LONGEST_LINE = 2**14
_LINES = re.compile(
    rb"""(?:
        \#[ -~]{7}[^\n]*+\n?        # No record looks like text for so long,
      | \#(?!\n[^#]\0)              # but one in a DAVIS's row 140 can begin with # and a line feed.
        [^\0-\x08\n\x0e-\x1f]*+\n
    )*+""",
    re.VERBOSE,
)


def read_header(file: FileBytes) -> bytes:
    """All of it. Few writers mark its end, and the data can begin with # too."""
    for size in (2**18, 2**21, MAX_HEADER_BYTES):
        start = file.read(0, size)
        # Where the end is marked, what precedes it need not be well-formed.
        marked = start.find(_LAST_LINE)
        lines = _LINES.match(start, start.find(b"\n", marked) + 1 if marked > 0 else 0)
        end = lines.end() if lines else 0
        if end < size - _LONGEST_LINE or len(start) < size:
            return start[:end]
    raise InputError(f"{file.name} has a header that nears the limit of {size >> 20} MiB.")
