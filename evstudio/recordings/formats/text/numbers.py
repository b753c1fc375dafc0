"""Lines of text to numbers and back. Times never pass through a float, so they stay exact."""

import numpy as np
from numpy.typing import NDArray

from evstudio.jobs.kernels import leaf_kernel

Text = NDArray[np.uint8]

MAX_LINE_BYTES = 35
"""The longest line that `format_lines` makes."""

_NEWLINE, _SPACE, _QUOTE, _HASH, _PERCENT, _SLASH = b'\n "#%/'
_PLUS, _MINUS, _POINT, _COMMA, _ZERO, _NINE, _A, _E, _Z = b"+-.,09aez"
_CAPITAL_A, _CAPITAL_Z = b"AZ"
_LOWER_CASE = 32
_TRUE, _FALSE, _ON, _OFF = (int.from_bytes(word) for word in (b"true", b"false", b"on", b"off"))
_MAX_DIGITS = 9 * 10**17
"""Below this, one more digit fits int64."""
_TENS = 10 ** np.arange(19)
_FLOAT_TENS = 10.0 ** np.arange(309)


@leaf_kernel
def parse_lines(
    text: Text,
    separator: int,
    slots: NDArray[np.int64],
    needed: int,
    decimals: int,
    values: NDArray[np.float64],
    exact: NDArray[np.int64],
    lines: NDArray[np.int32],
) -> tuple[int, int, int]:
    """Parse text that ends in a newline, until it or the room runs out.

    Field `f` of a row goes to `values[slots[f], row]`, unless that slot is negative. The number in
    slot 0, times 10^decimals, also goes to `exact[row]`, and the line's number to `lines[row]`.
    A line is bad if it fills fewer than `needed` slots with numbers, or has too many fields.
    Returns the number of rows, of bad lines, and of the first bad line.
    """
    at = row = line = bad = first_bad = 0
    spaced = separator == _SPACE
    while at < len(text) and row < len(lines):
        field = used = numbers = 0
        while True:
            at = _past_blanks(text, at, separator)
            char = _char(text, at)
            if char == _NEWLINE or (field == 0 and char in (_PERCENT, _SLASH)):
                break
            # A spreadsheet's #N/A or #DIV/0! is a bad value, and not a comment.
            if char == _HASH and not _CAPITAL_A <= _char(text, at + 1) <= _CAPITAL_Z:
                break
            quoted = char == _QUOTE
            start = _past_blanks(text, at + 1, separator) if quoted else at
            stop, digits, exponent, valid = _number(text, start, quoted or separator != _COMMA)
            empty = stop == start
            if quoted:
                stop = _past_blanks(text, stop, separator)
                quoted = _char(text, stop) != _QUOTE
                stop += not quoted
            at = _past_blanks(text, stop, separator)
            char = _char(text, at)
            ended = char in (separator, _NEWLINE) or (valid and char == _HASH)
            if quoted or not (ended or (spaced and at > stop)):
                at, valid, empty = _past_field(text, stop, separator, quoted), False, False
            if valid and field < len(slots) and slots[field] >= 0:
                values[slots[field], row] = _as_float(digits, exponent)
                if slots[field] == 0:
                    exact[row] = _rounded(digits, exponent + decimals)
                numbers += 1
            field += 1
            used = used if empty else field
            at += _char(text, at) == separator
        while _char(text, at) != _NEWLINE:
            at += 1
        # Between blanks, a missing field would shift the others unnoticed.
        if numbers >= needed and (used == len(slots) if spaced else used <= len(slots)):
            lines[row] = line
            row += 1
        elif used:
            first_bad = first_bad if bad else line
            bad += 1
        at, line = at + 1, line + 1
    return row, bad, first_bad


@leaf_kernel
def _char(text: Text, at: int) -> int:
    return int(np.int64(text[np.uint64(at)]))  # Unsigned, to spare the test for a negative index.


@leaf_kernel
def _digit(text: Text, at: int) -> int:
    """The value of the digit there, or a negative number."""
    char = _char(text, at)
    return char - _ZERO if char <= _NINE else -1


@leaf_kernel
def _past_blanks(text: Text, at: int, separator: int) -> int:
    while True:
        char = _char(text, at)
        if char == 0 or char > _SPACE or char == _NEWLINE or char == separator != _SPACE:
            return at
        at += 1


@leaf_kernel
def _past_field(text: Text, at: int, separator: int, quoted: bool) -> int:
    """Within quotes, a doubled quote stands for one."""
    while _char(text, at) != _NEWLINE:
        char = _char(text, at)
        ends = 0 < char <= _SPACE if separator == _SPACE else char == separator
        if ends and not quoted:
            break
        quoted = quoted != (char == _QUOTE and (quoted or _char(text, max(at - 1, 0)) == _QUOTE))
        at += 1
    return at


@leaf_kernel
def _number(text: Text, at: int, decimal_comma: bool) -> tuple[int, int, int, bool]:
    """Where the number ends, its value as digits × 10^exponent, and whether it is one."""
    negative = _char(text, at) == _MINUS
    if negative or _char(text, at) == _PLUS:
        at += 1
    start, digits, exponent = at, 0, 0
    while _digit(text, at) >= 0:
        if digits < _MAX_DIGITS:
            digits = 10 * digits + _digit(text, at)
        else:
            exponent += 1
        at += 1
    valid = at > start
    char = _char(text, at)
    if char == _POINT or (char == _COMMA and decimal_comma):
        at += 1
        while _digit(text, at) >= 0:
            if digits < _MAX_DIGITS:
                digits, exponent = 10 * digits + _digit(text, at), exponent - 1
            at, valid = at + 1, True
    if not valid:
        return _truth(text, at)
    if _char(text, at) | _LOWER_CASE == _E:
        sign = -1 if _char(text, at + 1) == _MINUS else 1
        at += 2 if _char(text, at + 1) in (_MINUS, _PLUS) else 1
        start, power = at, 0
        while _digit(text, at) >= 0:
            power, at = min(10 * power + _digit(text, at), 9999), at + 1
        exponent, valid = exponent + sign * power, at > start
    return at, -digits if negative else digits, exponent, valid


@leaf_kernel
def _truth(text: Text, at: int) -> tuple[int, int, int, bool]:
    """As `_number`, for true, false, on and off in any case."""
    start, word = at, 0
    while at < start + 6:
        char = _char(text, at) | _LOWER_CASE
        if not _A <= char <= _Z:
            break
        word, at = word << 8 | char, at + 1
    return at, 1 if word in (_TRUE, _ON) else 0, 0, word in (_TRUE, _FALSE, _ON, _OFF)


@leaf_kernel
def _as_float(digits: int, exponent: int) -> float:
    if exponent == 0:
        return float(digits)
    scale = _FLOAT_TENS[min(abs(exponent), len(_FLOAT_TENS) - 1)]
    return float(digits * scale if exponent > 0 else digits / scale)


@leaf_kernel
def _rounded(digits: int, exponent: int) -> int:
    """floor(digits × 10^exponent + ½), where that fits."""
    if abs(exponent) >= len(_TENS):
        return 0
    if exponent >= 0:
        return int(digits * _TENS[exponent])
    if exponent == -3:  # Nine decimals are common, and dividing by a constant is quick.
        return (digits + 500) // 1000
    tenths = digits // _TENS[-exponent - 1]
    return int((tenths + 5) // 10)


@leaf_kernel
def format_lines(
    t: NDArray[np.int64],
    x: NDArray[np.uint16],
    y: NDArray[np.uint16],
    p: NDArray[np.bool_],
    text: Text,
) -> int:
    """Write `t,x,y,p` lines backwards from the end of `text`, and return where they begin."""
    at = len(text)
    for i in range(len(t) - 1, -1, -1):
        follows = _NEWLINE
        for value in (np.uint64(p[i]), np.uint64(y[i]), np.uint64(x[i]), np.uint64(abs(t[i]))):
            at -= 1
            text[at], follows = follows, _COMMA
            while True:
                at -= 1
                text[at] = np.uint64(_ZERO) + value % np.uint64(10)
                value //= np.uint64(10)
                if not value:
                    break
        if t[i] < 0:
            at -= 1
            text[at] = _MINUS
    return at
