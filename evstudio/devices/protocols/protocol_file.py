"""Protocols as TOML files: the user's own, and the presets."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evstudio import resources
from evstudio.devices.protocols.file_mistakes import first_mistake
from evstudio.devices.protocols.protocol import MOTION_FIELDS, Protocol
from evstudio.jobs.errors import InputError
from evstudio.jobs.mistakes import blame, suggestion
from evstudio.recordings.toml_files import read_toml, write_toml

VERSION = 1
_FOLDER = resources.FOLDER / "protocols"
_FIRST = ("quick-sweep", "two-classes", "colour-transitions", "classes", "n-mnist")
"""Those that record datasets. The rest are characterization's experiments."""
PRESETS = tuple(dict.fromkeys((*_FIRST, *sorted(path.stem for path in _FOLDER.glob("*.toml")))))

Table = dict[str, Any]


def preset_names() -> list[str]:
    return list(PRESETS)


def protocol_path(path_or_preset: str | Path) -> Path:
    """A string that names a preset is that preset, even where a file has that name."""
    if path_or_preset in PRESETS:
        return _FOLDER / f"{path_or_preset}.toml"
    path = Path(path_or_preset)
    if not path.is_file():
        hint = "" if path.suffix else f" {suggestion(path.name, PRESETS)}"
        raise InputError(f'There is no protocol file or preset "{path_or_preset}".{hint}')
    return path


def read_protocol(path_or_preset: str | Path) -> Protocol:
    """The message of a mistake names the file and the field. `make_plan` checks the rest."""
    path = protocol_path(path_or_preset)
    data = read_toml(path)
    with blame(path.name):
        _check_version(data.pop("version", VERSION))
        if not data:
            raise InputError("The file holds no protocol.")
        for table, key in _path_fields(data):
            table[key] = _absolute(table[key], path.parent)
        try:
            # Strict, so that `speed = true` is not 1. As JSON, so that a list can be a tuple.
            protocol = Protocol.model_validate_json(json.dumps(data, default=str), strict=True)
        except ValidationError as error:
            raise InputError(first_mistake(error)) from error
        _check_motion(protocol.motion.kind, data.get("motion", {}))
    return protocol


def save_protocol(protocol: Protocol, path: str | Path) -> None:
    """Write what differs from the defaults. A file that exists keeps its fields and comments."""
    path = Path(path)
    old = read_toml(path) if path.is_file() else {}
    with blame(path.name):
        _check_version(old.get("version", VERSION))
    data = protocol.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    _keep_typed(old, data, protocol.model_dump(mode="json", by_alias=True))
    if "motion" in data:
        used = MOTION_FIELDS[protocol.motion.kind]
        data["motion"] = {key: value for key, value in data["motion"].items() if key in used}
    typed = {_absolute(table[key], path.parent): table[key] for table, key in _path_fields(old)}
    for table, key in _path_fields(data):
        target = Path(table[key]).resolve()
        table[key] = typed.get(str(target)) or _portable(target, path.parent.resolve())
    write_toml(path, {"version": VERSION} | data)


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise InputError(f"version: Give a whole number, such as {VERSION}, not {version!r}.")
    if version > VERSION:
        raise InputError(f"version: A protocol of version {version} needs a newer evstudio.")


def _check_motion(kind: str, motion: Table) -> None:
    """A field that would be ignored is more likely a sign of the wrong kind."""
    for key in motion:
        if key not in MOTION_FIELDS[kind]:
            kinds = " or ".join(f'"{name}"' for name, keys in MOTION_FIELDS.items() if key in keys)
            raise InputError(
                f'motion.{key}: Kind "{kind}" does not use it. Remove it, or set kind = {kinds}.'
            )


def _path_fields(data: Table) -> Iterator[tuple[Table, str]]:
    """Each table and key that holds a path. The data has not been checked yet."""
    stimuli = data.get("stimuli")
    tables = {
        "images": data,
        "motion.gcode": data.get("motion"),
        "display.plugin": data.get("display"),
    }
    for number, stimulus in enumerate(stimuli if isinstance(stimuli, list) else [], 1):
        tables[f"stimuli[{number}].image"] = stimulus
    rig = str(data.get("rig", ""))
    if rig.lower().endswith(".toml") or Path(rig).name != rig:
        tables["rig"] = data
    for field, table in tables.items():
        key = field.rpartition(".")[2]
        if isinstance(table, dict) and isinstance(table.get(key), str):
            if not table[key].strip() or "\0" in table[key]:
                raise InputError(f"{field}: {table[key]!r} is no path. Give one, or leave it out.")
            yield table, key


def _absolute(text: str, folder: Path) -> str:
    # A backslash counts as on Windows, so that a protocol written there works anywhere.
    path = Path(text.replace("\\", "/"))
    if path.parts[:1] == ("~",):
        path = path.expanduser()
    return os.path.realpath(folder / path)


def _portable(path: Path, folder: Path) -> str:
    """Relative if it is in or beside the folder, and so likely to be moved with it."""
    if path.is_relative_to(folder.parent):
        return Path(os.path.relpath(path, folder)).as_posix()
    return path.as_posix()


def _keep_typed(old: Table, data: Table, every: Table) -> None:
    """A default that someone wrote out stays, since it may carry a comment."""
    for key in old.keys() & every.keys():
        if isinstance(old[key], dict) and isinstance(every[key], dict):
            _keep_typed(old[key], data.setdefault(key, {}), every[key])
        elif every[key] not in (None, []):
            data.setdefault(key, every[key])
