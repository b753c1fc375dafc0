"""The table of a run's takes, with their factors and results."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from evstudio.devices.protocols.outcome import Outcome
from evstudio.devices.protocols.plan import Plan
from evstudio.devices.protocols.protocol import RESULT_COLUMNS, TAKE_COLUMNS
from evstudio.devices.protocols.run_folder import Entry
from evstudio.recordings.dataset import TAKES_TABLE
from evstudio.recordings.spreadsheets import Row, append_rows, write_table


class Manifest:
    """It grows by a row with each take, and is written afresh when a run starts and ends."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        self._path = folder / TAKES_TABLE
        self._takes = {str(take.path): take for take in plan.takes}
        factors = dict.fromkeys(name for take in plan.takes for name in take.factors)
        self._factors = [name for name in factors if name not in TAKE_COLUMNS]

    def write(self, entries: Mapping[str, Entry], outcomes: Iterable[Outcome]) -> None:
        heading = [*TAKE_COLUMNS, *self._factors, *RESULT_COLUMNS, "doubt"]
        rows = [self._row(entries[outcome.path], outcome.doubt) for outcome in outcomes]
        # A spreadsheet that has it open locks it on Windows. That must not end a run.
        with suppress(PermissionError):
            write_table(self._path, [heading, *rows])

    def add(self, entry: Entry) -> None:
        with suppress(PermissionError):
            append_rows(self._path, [self._row(entry, entry.flaw)])

    def _row(self, entry: Entry, doubt: str | None) -> Row:
        take = self._takes[entry.path]
        factors = (take.factors.get(name) for name in self._factors)
        return [
            *(entry.path, take.condition, take.repeat),
            *(take.stimulus and take.stimulus.class_, take.split),
            *(json.dumps(level) if isinstance(level, dict | list) else level for level in factors),
            *(getattr(entry, name) for name in RESULT_COLUMNS),
            doubt,
        ]
