"""Tracing each file of the bundle to its licence, as `licences.toml` lists and allows them."""

import re
import sys
import sysconfig
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatch
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]
TABLE = tomllib.loads((ROOT / "packaging" / "licences.toml").read_text(encoding="utf-8"))
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()

_LIBRARY_OR_FONT = re.compile(r"^lib.*\.so(\.|$)|\.(dll|dylib|ttf|otf|pfb|afm)$", re.IGNORECASE)
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)


@dataclass(frozen=True, order=True)
class Part:
    name: str
    licence: str
    """An SPDX expression without brackets. It is empty if unknown."""
    source: str = ""
    texts: tuple[Path, ...] = ()


def checked_notices(entries: Iterable[tuple[str, str, str]]) -> str:
    """The notices for PyInstaller's list of files. A licence that is not allowed ends the build."""
    parts = sorted(parts_of(entries), key=lambda part: part.name.lower())
    if refused := [part for part in parts if not is_allowed(part.licence)]:
        lines = "".join(f"\n  {part.name}: {part.licence or 'unknown'}" for part in refused)
        sys.exit(f"packaging/licences.toml does not allow these in the bundle:{lines}")
    sections = [TABLE["preface"]]
    sections += ["\n".join(f"{part.name}\n    {part.licence}\n    {part.source}" for part in parts)]
    texts = [(part.name, path) for part in parts for path in part.texts]
    texts += [("Standard text", path) for path in map(Path, TABLE["texts"]) if path.exists()]
    for name, path in texts:
        text = path.read_text(encoding="utf-8", errors="replace")
        sections.append(f"{'=' * 80}\n{name}: {path.name}\n\n{text}")
    return "\n\n".join(sections)


def is_allowed(licence: str) -> bool:
    choices = (choice.split(" AND ") for choice in licence.split(" OR "))
    return "(" not in licence and any(map(set(TABLE["allowed"]).issuperset, choices))


def parts_of(entries: Iterable[tuple[str, str, str]]) -> set[Part]:
    """A library or a font needs a line of its own, as a wheel's licence seldom covers it."""
    owners = {
        str(package.locate_file(file)): package
        for package in distributions()
        for file in package.files or ()
    }
    parts, packages = set(), set()
    for place, source, kind in entries:
        if kind == "SYMLINK" or source in (None, "-"):  # The latter is a namespace package.
            continue
        path = Path(source).resolve()
        listed = {
            Part(name, licence, address)
            for name, (patterns, licence, address) in TABLE["files"].items()
            if any(fnmatch(path.name, pattern) for pattern in patterns.split())
        }
        if source in owners:
            packages.add(owners[source])
        elif any(path.is_relative_to(ROOT / own) for own in ("build", "evstudio", "packaging")):
            parts.add(
                Part("evstudio", "MIT", "Its source is in _internal/evstudio.", (ROOT / "LICENSE",))
            )
            continue
        elif path.is_relative_to(STANDARD_LIBRARY) and "site-packages" not in path.parts:
            parts.add(_python())
        elif not listed:
            parts.add(Part(place, ""))
        if not listed and _LIBRARY_OR_FONT.search(path.name):
            parts.add(Part(place, ""))
        parts |= listed
    return parts | set(map(_package, packages))


def _python() -> Part:
    texts = tuple(STANDARD_LIBRARY.glob("LICENSE.txt"))
    return Part(f"Python {sys.version.split()[0]}", "PSF-2.0", "https://www.python.org", texts)


def _package(package: Distribution) -> Part:
    name = canonicalize_name(package.name)
    stated = package.metadata.get("License-Expression") or package.metadata.get("License") or ""
    texts = tuple(
        Path(str(file.locate()))
        for file in package.files or ()
        if _LICENCE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc", ".pyi")
    )
    return Part(
        f"{package.name} {package.version}",
        TABLE["packages"].get(name, stated.partition("\n")[0]),
        f"https://pypi.org/project/{name}/{package.version}/",
        texts,
    )
