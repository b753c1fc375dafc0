"""Reading `.txt`, `.csv` and `.tsv` files, a mebibyte of whole lines at a time."""

import codecs
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evstudio.recordings.formats.decoder import Decoder, Piece, Place, Room
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.formats.tabular.columns import Column
from evstudio.recordings.formats.tabular.layout import Layout
from evstudio.recordings.formats.tabular.times import DECIMALS
from evstudio.recordings.formats.text.heading import MAX_COLUMNS, read_heading
from evstudio.recordings.formats.text.numbers import parse_lines
from evstudio.recordings.meta import Meta
from evstudio.recordings.sensor import MAX_SIDE_PX, Sensor

PIECE_BYTES = 2**20
"""Also the limit on a line's length."""

MAX_BAD_LINES = 10
"""A piece with more, or with more bad lines than good ones, is not damaged but misunderstood."""

_HEADING_BYTES = 2**17
_MARKS = {codecs.BOM_UTF8: "u1", codecs.BOM_UTF16_LE: "<u2", codecs.BOM_UTF16_BE: ">u2"}


class _Rows(NamedTuple):
    values: NDArray[np.float64]
    t: NDArray[np.int64]
    lines: NDArray[np.int32]
    bad: int
    first_bad: int


class TextDecoder(Decoder):
    """A place is an offset and the number of its line."""

    def __init__(self, file: FileBytes, meta: Meta) -> None:
        super().__init__(file, meta)
        mark = next((mark for mark in _MARKS if file.read(0, len(mark)) == mark), b"")
        self._char = np.dtype(_MARKS.get(mark, "u1"))
        self._end = file.records_end(len(mark), self._char.itemsize)
        self._newline = b"\n"
        head = self._text(len(mark), _HEADING_BYTES)
        if b"\n" not in head.rstrip():
            self._newline = b"\r" if b"\r" in head.rstrip() else b"\n"
            head = self._text(len(mark), _HEADING_BYTES)
        heading = read_heading(head.decode(errors="replace"))
        if heading is None:
            raise self.error(
                "does not hold events: it does not begin with lines of 4 to "
                f"{MAX_COLUMNS} numbers, such as t, x, y and p."
            )
        skipped = len(head) - len((head + b"\n").split(b"\n", heading.lines)[-1]) + 1
        self.start = len(mark) + min(skipped, len(head)) * self._char.itemsize, heading.lines + 1
        self._separator, self._width = ord(heading.separator), len(heading.names)
        if heading.size and max(heading.size) <= MAX_SIDE_PX:
            self.sensor = Sensor(*heading.size)
        first_rows = lru_cache(self._first_rows)
        self._layout = Layout(self, heading.names, lambda rows, place: first_rows(rows)[place])
        self._slots = np.full(self._width, -1)
        self._slots[list(self._layout.places)] = range(4)
        if self._end < file.size:
            self.warn("padding", "ends in zeros, which were left out.")

    def read(self, place: Place, room: Room) -> Piece:
        offset, line = place
        text = self._text(offset, PIECE_BYTES)
        last = offset + len(text) * self._char.itemsize >= self._end
        length = len(text) if last else text.rfind(b"\n") + 1
        if not (length or last):
            raise self.error(f"has more than {PIECE_BYTES:,} characters in line {line:,}.")
        chars = np.frombuffer(text + b"\n" if last else text, np.uint8, length + last)
        line_count = int(np.count_nonzero(chars == ord("\n")))
        decimals = DECIMALS[self._layout.unit]
        rows = self._parse(chars, self._slots, 4, decimals, min(line_count, length // 7 + 1))
        if last and text[text.rfind(b"\n") + 1 :].strip():
            rows = self._less_cut_line(rows, line_count - 1, line)
        if rows.bad:
            self._report(rows, text, line)
        into = room(len(rows.t))
        self._layout.fill(
            into, list(rows.values), lambda row: f"line {line + int(rows.lines[row]):,}", rows.t
        )
        following = offset + length * self._char.itemsize, line + line_count
        return Piece(into, None if last else following)

    def _text(self, offset: int, chars: int) -> bytes:
        """One byte for each character, and `\\n` for each end of a line."""
        size = max(min(chars * self._char.itemsize, self._end - offset), 0)
        data = self.file.read_exactly(offset, size)
        if self._char.itemsize == 2:
            data = np.frombuffer(data, self._char).clip(max=255).astype(np.uint8).tobytes()
        return data if self._newline == b"\n" else data.replace(self._newline, b"\n")

    def _parse(
        self,
        chars: NDArray[np.uint8],
        slots: NDArray[np.int64],
        needed: int,
        decimals: int,
        most: int,
    ) -> _Rows:
        shape = int(slots.max()) + 1, most
        values = np.empty(shape) if needed == shape[0] else np.full(shape, np.nan)
        t, lines = np.empty(most, np.int64), np.empty(most, np.int32)
        count, *bad = parse_lines(chars, self._separator, slots, needed, decimals, values, t, lines)
        return _Rows(values[:, :count], t[:count], lines[:count], *bad)

    def _first_rows(self, count: int) -> list[Column | None]:
        """Each column, less what is not a number. None where that is most of it."""
        text = self._text(self.start[0], min(64 * count, PIECE_BYTES))
        whole = text[: text.rfind(b"\n") + 1] or text + b"\n"
        chars, slots = np.frombuffer(whole, np.uint8), np.arange(self._width)
        most = min(count, len(whole) // 4 + 1)
        values = self._parse(chars, slots, min(self._width, 4), 0, most).values
        columns = [column[~np.isnan(column)] for column in values]
        return [column if 2 * len(column) >= values.shape[1] else None for column in columns]

    def _less_cut_line(self, rows: _Rows, last_line: int, first_line: int) -> _Rows:
        """The file ends within a line. Leave that out, unless it is a whole event."""
        if len(rows.t) and rows.lines[-1] == last_line:
            time_is_last = self._layout.places.t == self._width - 1
            if not (time_is_last and len(rows.t) > 1 and rows.t[-1] < rows.t[-2]):
                return rows
            rows = _Rows(rows.values[:, :-1], rows.t[:-1], rows.lines[:-1], *rows[3:])
        elif rows.bad:
            rows = rows._replace(bad=rows.bad - 1)
        else:
            return rows  # A comment.
        self.warn("end", f"is cut off: line {first_line + last_line:,} was left out.")
        return rows

    def _report(self, rows: _Rows, text: bytes, first_line: int) -> None:
        line = text.split(b"\n", rows.first_bad + 1)[rows.first_bad].strip()[:60]
        first = f"line {first_line + rows.first_bad:,}: {line.decode(errors='replace')!r}"
        if rows.bad > min(MAX_BAD_LINES, len(rows.t)):
            raise self.error(f"has many lines that are not events. The first is {first}.")
        self.warnings.setdefault(
            "lines", f"has lines that are not events, which were left out. The first is {first}."
        )
