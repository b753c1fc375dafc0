"""`evstudio count`."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from evstudio.app.model_commands import (
    ModelFile,
    load_object_model,
    recordings_at,
    warn_if_simulated,
    warn_of,
)
from evstudio.app.options import Json
from evstudio.app.terminal import opened, print_columns, print_json, progress_bar
from evstudio.jobs.mistakes import blame


def command(
    model: ModelFile,
    path: Annotated[Path, typer.Argument(help="A recording, or a folder of them.")],
    json: Json = False,
) -> None:
    """Count the objects of each class, beside the labelled ones where labels are complete."""
    from evstudio.analysis.classification.counting import Count, count_objects

    trained = load_object_model(model)
    paths, notes = recordings_at(path)
    counts, simulated = {}, False
    for name, file in paths.items():
        with (
            opened(file) as recording,
            progress_bar(f"Counting in {name}") as progress,
            blame(name),
        ):
            counts[name] = count_objects(trained, recording, progress)
        simulated |= recording.sensor.simulated
    warn_of(notes)
    warn_if_simulated(trained, model, simulated)
    total = Count(
        _sum(count.found for count in counts.values()),
        _sum(count.found_where_complete for count in counts.values()) or None,
        _sum(count.labelled for count in counts.values()) or None,
    )

    if json:
        files = [{"file": name, **asdict(count)} for name, count in counts.items()]
        print_json({**asdict(total), "recordings": files, "simulated": simulated})
        return
    if len(counts) > 1:
        counts["All"] = total
    columns = {"found": "Found"}
    if total.labelled and total.found_where_complete != total.found:
        columns["found_where_complete"] = "In complete ranges"
    if total.labelled:
        columns["labelled"] = "Labelled"
    rows = [
        (file, name, *((getattr(count, column) or {}).get(name, "–") for column in columns))
        for file, count in counts.items()
        for name in trained.classes
    ]
    header = f"Recording{' (simulated)' * simulated}", "Class", *columns.values()
    print_columns([header, *rows], names=2)


def _sum(counts: Iterable[dict[str, int] | None]) -> dict[str, int]:
    known = [each for each in counts if each]
    return {name: sum(each[name] for each in known) for name in next(iter(known), {})}
