"""What the first lines of a text file say: how fields are separated, and what they are called."""

import re
from collections import Counter
from dataclasses import dataclass

from evstudio.recordings.formats.tabular.names import role_of, unit_of

MAX_COLUMNS = 256

_SEPARATORS = ";\t,| "
"""A comma comes after those that leave it free to be a decimal comma."""
_COMMENTS = ("#", "%", "/")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|true|false|on|off", re.I)
_SIZE = re.compile(r"(?:[#%]\s*geometry\W+)?([1-9]\d{0,3})[\s,;x]+([1-9]\d{0,3})[\s,;]*")
_MAX_HEADING_LINES = 2000
_ROWS_COMPARED = 7


@dataclass(frozen=True)
class Heading:
    """The rows begin after so many `lines`. `names` are empty where the file gives none."""

    lines: int
    separator: str
    names: list[str]
    size: tuple[int, int] | None


def read_heading(text: str) -> Heading | None:
    """None if there is neither a row of numbers, nor a header that names x and y."""
    lines = [line[:8192] for line in text.split("\n", _MAX_HEADING_LINES)[:_MAX_HEADING_LINES]]
    starts = (n for n, line in enumerate(lines) if any(_is_row(line, s) for s in _SEPARATORS))
    first = next(starts, len(lines))
    rows = lines[first : first + _ROWS_COMPARED]
    separator = max(_SEPARATORS, key=lambda s: sum(_is_row(row, s) for row in rows))
    while first < len(lines) and not _is_row(lines[first], separator):
        first += 1
    rows = [row for row in lines[first : first + _ROWS_COMPARED] if _is_row(row, separator)]
    widths = Counter(len(_fields(row, separator)) for row in rows)
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    names = _names(lines[:first], separator, width)
    if rows and not names and _is_numbering(_fields(rows[0], separator), 0):
        first += 1  # pandas numbers the columns that have no names.
    if not (rows or names) or max(width, len(names)) > MAX_COLUMNS:
        return None
    if len(names) == width - 1 and _is_numbering([_fields(row, separator)[0] for row in rows], 1):
        names.insert(0, "")  # R gives its row numbers no name.
    while names and first and _is_damaged_row(lines[first - 1], separator):
        first -= 1  # So that it is reported.
    names += [""] * (width - len(names))
    return Heading(first, separator, names, _size(lines[:first], names))


def _fields(line: str, separator: str) -> list[str]:
    """The fields, unquoted, less any comment and empty ones at the end."""
    line = re.sub(r"\s#.*", "", line)
    if separator == " ":
        fields = re.findall(r'"[^"]*"|[^\s(\[]+(?:\s*[(\[][^)\]]*[)\]])?|\S+', line)
    else:
        mark = re.escape(separator)
        fields = re.findall(rf'( *"[^"]*" *|[^{mark}]*){mark}', line.rstrip("\r") + separator)
    fields = [field.strip().strip('"').strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _is_row(line: str, separator: str) -> bool:
    if line.lstrip().startswith(_COMMENTS) or (separator != " " and separator not in line):
        return False
    fields = _fields(line, separator)
    numbers = sum(bool(_NUMBER.fullmatch(field)) for field in fields)
    return numbers >= 4 or (numbers == 3 and len(fields) <= 5)


def _is_damaged_row(line: str, separator: str) -> bool:
    starts_as_one = re.match(r"\s*[-+]?\d", line) and separator in line
    return bool(starts_as_one) and not _SIZE.fullmatch(line.strip())


def _is_numbering(fields: list[str], start: int) -> bool:
    fields = fields if fields[0] else fields[1:]
    return len(fields) >= 4 and fields == [str(start + n) for n in range(len(fields))]


def _names(lines: list[str], separator: str, width: int) -> list[str]:
    """The last line that names x and y, or else one that could be a header of other words."""
    for number in reversed(range(len(lines))):
        comment = lines[number].lstrip().startswith(_COMMENTS)
        line = re.sub(r"^[\s#%/]+(\w+:)?", "", lines[number]) if comment else lines[number]
        for mark in separator + _SEPARATORS:
            names = _fields(line, mark)
            fits = not comment or not width or len(names) == width
            if fits and {"x", "y"} <= set(map(role_of, names)):
                return _with_units(names, lines[number + 1 :], mark)
    for line in reversed(lines):
        names = _fields(line, separator)
        if names and not line.lstrip().startswith(_COMMENTS):
            is_title = separator == " " and not any(map(role_of, names))
            return names if len(names) == width and all(names[1:]) and not is_title else []
    return []


def _with_units(names: list[str], later: list[str], separator: str) -> list[str]:
    """Add the time's unit to its name, if it has a line of its own below."""
    units = _fields(later[0], separator) if later else []
    for place, unit in enumerate(units[: len(names)]):
        if role_of(names[place]) == "t" and unit_of(unit):
            names[place] += f" ({unit})"
    return names


def _size(lines: list[str], names: list[str]) -> tuple[int, int] | None:
    """From `240 180` as E2VID has it, Metavision's `%geometry:640,480`, or faery's `x@640`."""
    for line in lines:
        if found := _SIZE.fullmatch(line.strip()):
            return int(found[1]), int(found[2])
    sides = dict(re.findall(r"\b([xy])@([1-9]\d{0,3})\b", " ".join(names)))
    return (int(sides["x"]), int(sides["y"])) if len(sides) == 2 else None
