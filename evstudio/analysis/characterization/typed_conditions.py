"""Conditions that people type, one by one or as a table with a row for each file."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from evstudio.analysis.characterization.figures import listed
from evstudio.analysis.characterization.table import MEASURES
from evstudio.analysis.characterization.trials import Condition, Trial, trials_of
from evstudio.analysis.exchange.sheet import Row, Sheet
from evstudio.jobs.errors import InputError

_KNOWN = {"seconds", "threshold_on", "threshold_off"}.union(
    *(measure.conditions for measure in MEASURES.values())
)
_SAME = {
    **dict.fromkeys(("files", "filename", "file_name", "path", "recording"), "file"),
    **dict.fromkeys(("lx", "lux_lx", "illuminance_lux", "illuminance_lx"), "lux"),
    "seconds_s": "seconds",
}
_REMARK = re.compile(r"(notes?|comments?|remarks?|repeat|take|index|id|no|unnamed_\d+)?")
"""Columns that are not conditions, and so must not tell repeats apart."""
_WORDS = ("scene", "light", "added_colour")
_NUMERIC = re.compile(r"'?[-+−]?[.,]?\d[\d.,'\s]*(e[-+]?\d+)?%?", re.I)


def condition_name(title: str) -> str:
    """`Exposure (µs)` is exposure_us. A name that no measure knows stays as it was typed."""
    name = _plain(title)
    name = _SAME.get(name, name)
    return name if name in _KNOWN or name == "file" else title.strip()


def condition_value(name: str, text: str) -> Condition:
    text = " ".join(text.split())
    with suppress(ValueError):
        number = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if math.isfinite(number):
            return number
    if name in _KNOWN and name not in (*_WORDS, "stimulus"):
        raise InputError(f"{name} must be a number, not “{text[:40]}”.")
    return text.lower() if name in _WORDS else text


def with_table(trials: Sequence[Trial], table: Path | str) -> list[Trial]:
    """The trials with the table's conditions. With no trials, the table's files are the takes.

    A row names its file by the path from the table's folder, or by the end of its path.
    """
    table = Path(table)
    try:
        rows = _read(table)
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from None
    takes = [trial for trial in trials if trial.path.resolve() != table.resolve()]
    if not trials:
        for line, file, _ in rows:
            if not (table.parent / file).is_file():
                raise InputError(f"{table.name}: In line {line}, there is no file {file}.")
        takes = trials_of(dict.fromkeys(table.parent / file for _, file, _ in rows))
    by_path = {trial.path.resolve(): trial.path for trial in takes}
    typed: dict[Path, dict[str, Condition]] = {}
    for line, file, conditions in rows:
        exact = by_path.get((table.parent / file).resolve())
        meant = [exact] if exact else [t.path for t in takes if _ends_in(t.path, file)]
        where = f"{table.name}: In line {line}, {file}"
        if len(meant) > 1:
            raise InputError(f"{where} fits {len(meant)} takes. Give its folder too.")
        if meant and typed.setdefault(meant[0], conditions) != conditions:
            raise InputError(f"{where} comes again, with other conditions.")
    if lacking := [trial.path.name for trial in takes if trial.path not in typed]:
        raise InputError(f"{table.name} has no row for {listed(lacking, 1)}.")
    return [trials_of(trial, **typed[trial.path])[0] for trial in takes]


def _plain(title: str) -> str:
    words = "_".join(re.findall(r"[^\W_]+", re.sub("[µμ]", "u", title.lower())))
    return words.replace("gray", "grey").replace("color", "colour")


def _ends_in(path: Path, file: str) -> bool:
    parts = Path(file).parts
    return any(each.parts[-len(parts) :] == parts for each in (path, path.with_suffix("")))


def _read(table: Path) -> list[tuple[int, str, dict[str, Condition]]]:
    """Each row's line, file and conditions. An empty cell leaves a condition to the meta file."""

    def role_of(title: str) -> str | None:
        return None if _REMARK.fullmatch(_plain(title)) else condition_name(title)

    sheet = Sheet(table, role_of, {"file"})
    if not sheet.titles:
        raise InputError('It needs a header with a column "file", and one for each condition.')
    rows = []
    for line, row in sheet.rows:
        if not row["file"]:
            raise InputError(f"Line {line} names no file.")
        cells = {
            name: _cell(sheet, line, row, name) for name in row if name != "file" and row[name]
        }
        rows.append((line, row["file"].replace("\\", "/"), cells))
    return rows


def _cell(sheet: Sheet, line: int, row: Row, name: str) -> Condition:
    text = row[name]
    if not _NUMERIC.fullmatch(text):
        try:
            return condition_value(name, text)
        except InputError as error:
            raise InputError(f"In line {line}, {error}") from None
    number = sheet.number(line, row | {name: text.removesuffix("%").strip()}, name)
    return float(number / 100 if text.endswith("%") else number)
