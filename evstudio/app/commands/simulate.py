"""`evstudio simulate`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evstudio.app.model_commands import warn_of
from evstudio.app.options import Json, Scheduler, spread_parameters
from evstudio.app.terminal import print_columns, print_json, progress_bar
from evstudio.jobs.errors import InputError
from evstudio.simulation.pixel_model import PixelModel
from evstudio.simulation.plan import Simulation
from evstudio.simulation.scenes.table import SCENES
from evstudio.simulation.shifted.settings import USUAL_SIZE, Composition, Samples

if TYPE_CHECKING:
    from evstudio.simulation.matching import Match

SOURCES = (
    "A video, an image, a folder of images, a folder of recordings by class, or a scene: "
    f"{', '.join(SCENES)}."
)
_ALSO_COMPOSE = {"seed", "size", "test"}


@spread_parameters
def command(
    source: Annotated[str, typer.Argument(help=SOURCES)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    plan: Simulation,
    samples: Samples,
    model: PixelModel,
    match: Annotated[
        Path | None,
        typer.Option(
            metavar="TARGET",
            help="Fit the ON and OFF thresholds to this dataset's or recording's event rates.",
        ),
    ] = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Turn a scene, a video or images into a dataset, or compose one for detection."""
    if samples != Samples() or _holds_only_recordings(source):
        changed = (each.model_dump(exclude_defaults=True) for each in (plan, model))
        idle = [name for fields in changed for name in fields if name not in _ALSO_COMPOSE]
        if idle or match:
            option = (*idle, "match")[0].replace("_", "-")
            raise InputError(f"--{option} plays no part in composing recordings. See --samples.")
        shared = {"seed": plan.seed, "size": plan.size or USUAL_SIZE, "test": plan.test or None}
        _compose(source, out, Composition(**dict(samples) | shared), scheduler, json)
        return

    from evstudio.simulation.datasets import simulate
    from evstudio.simulation.matching import simulate_matched

    with progress_bar("Simulating") as progress:
        if match:
            found, takes = simulate_matched(source, match, out, plan, model, progress, scheduler)
        else:
            found, takes = None, simulate(source, out, plan, model, progress, scheduler)
    events = sum(take.events for take in takes)
    if json:
        rows = [asdict(take) | {"path": str(take.path)} for take in takes]
        notes = found.notes if found else {}
        print_json({"out": str(out), "simulated": True, "events": events, "takes": rows} | notes)
    else:
        if found:
            print(found.summary)
            _print_rates(found)
        noun = "take" if len(takes) == 1 else "takes"
        print(f"Wrote {len(takes):,} simulated {noun} with {events:,} events to {out}")


def _holds_only_recordings(source: str) -> bool:
    from evstudio.recordings.dataset import find_recordings
    from evstudio.simulation.pictures import find_images

    if not source or source in SCENES or not (folder := Path(source)).is_dir():
        return False
    return not any(find_images(folder)) and any(find_recordings(folder))


def _compose(source: str, out: Path, plan: Composition, scheduler: str | None, json: bool) -> None:
    from evstudio.simulation.shifted.composing import compose

    with progress_bar("Composing") as progress:
        made = compose(source, out, plan, progress, scheduler)
    warn_of(made.notes)
    if json:
        print_json({"out": str(out), **asdict(made)})
    else:
        print(f"{made.summary}\nWrote {made.events:,} events to {out}")


def _print_rates(found: Match) -> None:
    named = {"Target": found.wanted, "Simulated before": found.before, "Simulated now": found.after}
    rows = [(name, f"{rates.on_hz:.3g}", f"{rates.off_hz:.3g}") for name, rates in named.items()]
    print_columns([("Events per pixel and second", "ON", "OFF"), *rows], names=1)
