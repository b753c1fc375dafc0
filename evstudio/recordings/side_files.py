"""The small, versioned JSON files that lie beside a recording."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from evstudio.jobs.errors import InputError, explain
from evstudio.recordings.folders import folder_path
from evstudio.recordings.safe_files import whole_file

MAX_BYTES = 256 * 2**20
SPARES = "side files"


class Record(BaseModel):
    """A frozen part of a side file. Fields that we do not know are kept."""

    model_config = ConfigDict(
        frozen=True,
        extra="allow",
        allow_inf_nan=False,
        validate_by_name=True,
        serialize_by_alias=True,
    )


class SideFile(Record):
    """The content of `NAME` + `SUFFIX`, where NAME is the recording's whole file name."""

    SUFFIX: ClassVar[str]
    VERSION: ClassVar[int] = 1

    version: int = 1

    @classmethod
    def beside(cls, recording: Path) -> Path:
        return recording.with_name(recording.name + cls.SUFFIX)

    @classmethod
    def spare(cls, recording: Path) -> Path:
        """Its place in the user's data folder, for when the recording's folder is read-only."""
        key = hashlib.sha256(bytes(recording.resolve())).hexdigest()[:16]
        return folder_path("data") / SPARES / f"{key}{cls.SUFFIX}"

    @classmethod
    def find(cls, recording: Path) -> Path:
        """The spare file if there is one, else the one beside the recording."""
        # Most users have no spares, and naming one costs as much as opening a small recording.
        if (folder_path("data") / SPARES).exists() and (spare := cls.spare(recording)).exists():
            return spare
        return cls.beside(recording)

    @classmethod
    def owners_among(cls, folder: Path, names: Collection[str]) -> set[str]:
        """Given all the names in a folder, those of the recordings that have this side file."""
        owners = {name.removesuffix(cls.SUFFIX) for name in names if name.endswith(cls.SUFFIX)}
        if (folder_path("data") / SPARES).exists():
            owners |= {name for name in names if cls.spare(folder / name).exists()}
        return owners

    @classmethod
    def read(cls, path: Path | str) -> Self:
        path = Path(path)
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} is larger than the limit of {MAX_BYTES >> 20} MiB.")
        try:
            content = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path.name} is not valid JSON: {error}.") from error
        version = content.get("version") if isinstance(content, dict) else None
        if not isinstance(version, int):
            raise InputError(f'{path.name} has no "version" number: it is not an evstudio file.')
        if version > cls.VERSION:
            raise InputError(f"{path.name} is of version {version}: it needs a newer evstudio.")
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            raise InputError(f"{path.name} is not valid: {explain(error)}.") from error

    def write(self, path: Path | str) -> None:
        """Replace the file in one step."""
        with whole_file(Path(path), overwrite=True) as draft:
            draft.write_text(self.model_dump_json(indent=1, exclude_none=True), encoding="utf-8")
