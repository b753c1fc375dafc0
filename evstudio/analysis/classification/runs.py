"""Every training that was run, kept in the user's data folder with its model."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import AwareDatetime, Field, JsonValue

from evstudio.analysis.classification.evaluation import Evaluation, as_text, in_words
from evstudio.analysis.classification.model import Model
from evstudio.analysis.classification.table import METHODS
from evstudio.jobs.errors import EXPECTED, InputError, explain
from evstudio.recordings.folders import folder_path
from evstudio.recordings.side_files import SideFile

_RECORD, _MODEL = "run.json", "model.safetensors"


class Run(SideFile):
    """`name` is what the user called the recipe, and `recipe` its lines, filled in, with the seed.

    `data` is the file or folder, `fingerprint` that of the training examples, and `test` says in
    a few words what `evaluation` was made on. `not_kept` says why it is not among the runs.
    """

    id: str = Field(pattern=r"^\w[\w-]*$")
    began: AwareDatetime
    seconds: float
    name: str
    recipe: dict[str, JsonValue]
    data: Path
    fingerprint: str
    test: str
    evaluation: Evaluation
    not_kept: str | None = None

    @property
    def model_path(self) -> Path:
        return _folder() / self.id / _MODEL

    def kept(self, model: Model[Any]) -> Self:
        """Put it among the runs in one step, so that no other process sees half of it."""
        try:
            _folder().mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=_folder()) as scratch:
                (draft := Path(scratch, self.id)).mkdir()
                model.save(draft / _MODEL)
                self.write(draft / _RECORD)
                draft.rename(_folder() / self.id)
        except (OSError, ValueError) as error:  # A path that is not Unicode cannot be JSON.
            return self.model_copy(update={"not_kept": f"The run is not kept. {explain(error)}"})
        return self

    def delete(self) -> None:
        with suppress(FileNotFoundError):  # Another process was first.
            shutil.rmtree(_folder() / self.id)


def list_runs() -> list[Run]:
    """The newest first. One that cannot be read is left out, and left alone."""
    runs = []
    for path in _folder().glob(f"*/{_RECORD}"):
        with suppress(*EXPECTED):
            if (run := Run.read(path)).id == path.parent.name:
                runs.append(run)
    return sorted(runs, key=lambda run: run.began, reverse=True)


def find_run(name: str) -> Run:
    """By its id, or by an end of the id that no other has."""
    found = [run for run in list_runs() if name and run.id.endswith(name)]
    if len(found) != 1:
        how_many = "Several runs have" if found else "No run has"
        raise InputError(f'{how_many} an id that ends in "{name}". `evstudio runs` lists them.')
    return found[0]


def compared(runs: list[Run]) -> tuple[list[str], list[list[str]]]:
    """Headers and rows: when, recipe, data, test, scores, and the fields in which they differ."""
    scores = list(dict.fromkeys(run.evaluation.headline for run in runs))
    fields = [
        name
        for name in dict.fromkeys(name for run in runs for name in run.recipe)
        if name != "method" and _differs(name, runs)
    ]
    chance = any(run.evaluation.has_chance for run in runs)
    headers = ["When", "Recipe", "Data", "Test", *map(in_words, scores), *["Chance"] * chance]
    headers += ["Seconds", *(_heading(name, runs) for name in fields)]
    return headers, [_row(run, scores, chance, fields) for run in runs]


def _heading(field: str, runs: list[Run]) -> str:
    """A run may come from a version that has more methods."""
    method = next(str(run.recipe.get("method")) for run in runs if field in run.recipe)
    return METHODS[method].default_recipe().heading(field) if method in METHODS else field


def _differs(field: str, runs: list[Run]) -> bool:
    """Between runs of one method. Other methods have other fields, or mean others by them."""
    first: dict[str, JsonValue] = {}
    return any(
        first.setdefault(str(run.recipe.get("method")), run.recipe.get(field))
        != run.recipe.get(field)
        for run in runs
    )


def _row(run: Run, scores: list[str], chance: bool, fields: list[str]) -> list[str]:
    result = run.evaluation
    values = (run.recipe.get(name, "") for name in fields)
    return [
        f"{run.began.astimezone():%Y-%m-%d %H:%M}",
        run.name,
        run.data.name + (" (simulated)" if result.simulated else ""),
        run.test,
        *(as_text(result.scores.get(name)) for name in scores),
        *[as_text(result.chance.get(result.headline))] * chance,
        f"{run.seconds:.1f}",
        *(f"{value:.4g}" if isinstance(value, float) else str(value) for value in values),
    ]


def _folder() -> Path:
    return folder_path("data") / "runs"
