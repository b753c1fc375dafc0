"""Users' names as parts of a path that every file system takes, and keeps apart."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

MAX_PART_BYTES = 80

_NOT_PLAIN = re.compile(r"[^\w-]+")
_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9¹²³]|train|test", re.IGNORECASE)
"""Windows keeps the first for devices, and a dataset the last two for its splits."""


def is_reserved(name: str) -> bool:
    return bool(_RESERVED.fullmatch(name))


def digest(*parts: object) -> int:
    """64 bits that depend on the parts' text alone, in any version of Python."""
    text = "\0".join(map(str, parts)).encode(errors="backslashreplace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest())


def in_natural_order(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(names, key=lambda name: (natural_key(name), name)))


def natural_key(name: str) -> str:
    """Sorts 2 before 10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name)


def safe_names(names: Iterable[str], folders: bool = False) -> dict[str, str]:
    """Letters, digits, - and _ for each. Where that would not do, `~` and a digest follow."""
    plain = {name: plain_name(name) for name in names}
    uses = Counter(text.upper().casefold() for text in plain.values())
    return {
        name: _marked(text, name)
        if not text or uses[text.upper().casefold()] > 1 or (folders and is_reserved(text))
        else text
        for name, text in plain.items()
    }


def plain_name(name: str) -> str:
    text = _NOT_PLAIN.sub("-", unicodedata.normalize("NFC", name)).strip("-")
    return _marked(text, name) if len(text.encode()) > MAX_PART_BYTES else text


def _marked(text: str, name: str) -> str:
    kept = text.encode()[: MAX_PART_BYTES - 11].decode(errors="ignore")
    return f"{kept or 'unnamed'}~{digest(name) >> 24:010x}"
