"""What a column's name says: `Time (s)`, `timestamp_us`, `xs`, `x@346`."""

import re
from functools import lru_cache

from evstudio.recordings.reading import TimeUnit

ROLES = "txyp"

_ROLES = {
    "t": {"t", "ts", "time", "times", "timestamp", "timestamps", "stamp"},
    "x": {"x", "xs", "col", "column"},
    "y": {"y", "ys", "row"},
    "p": {"p", "ps", "pol", "pols", "polarity", "polarities", "on", "onoff", "sign"},
}
_UNITS: dict[TimeUnit, str] = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msecs?|millis|milliseconds?",
    "us": "[uµμ]s|[uµμ]secs?|micros|microseconds?",
    "ns": "ns|nsecs?|nanos|nanoseconds?",
}
_FILLER = re.compile(r"events?|evt?|is|px|pixels?|pos|position|addr(ess)?|coord(inate)?s?|in")


@lru_cache(1024)
def role_of(name: str) -> str | None:
    """`t`, `x`, `y` or `p`, or None if the name means none of them."""
    stem = re.split(r"[(\[@]", name)[0]
    words = [word for word in _words(stem) if not _FILLER.fullmatch(word) and not _unit(word)]
    return next((role for role, names in _ROLES.items() if "".join(words) in names), None)


def unit_of(name: str) -> TimeUnit | None:
    return next(filter(None, map(_unit, _words(name))), None)


def is_placeholder(name: str) -> bool:
    """Whether a program made the name up, as pandas, NumPy, R and MATLAB do."""
    return bool(re.fullmatch(r"((f|v|var|col|column|arr_|unnamed:) ?)?\d+|", name.strip().lower()))


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|[XY]\b)", " ", name)
    # An old file's µ arrives as U+FFFD, which must not leave `s` behind.
    return re.findall(r"[^\W_]+", spaced.replace("\ufffd", "u").lower())


def _unit(word: str) -> TimeUnit | None:
    return next((unit for unit, forms in _UNITS.items() if re.fullmatch(forms, word)), None)
