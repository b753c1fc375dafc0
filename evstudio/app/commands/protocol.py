"""`evstudio protocol`."""

from dataclasses import asdict
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evstudio.app import attended
from evstudio.app.options import Json
from evstudio.app.terminal import print_columns, print_json, print_rows, progress_bar, warn
from evstudio.devices.protocols.outcome import Outcome, Repeatability
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import Progress

if TYPE_CHECKING:
    from evstudio.devices.protocols.plan import Plan
    from evstudio.devices.protocols.whole_run import RunReport

_MOST_LISTED = 40


def command(
    protocol: Annotated[
        str, typer.Argument(metavar="FILE.toml|PRESET", help="Such as quick-sweep.")
    ],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The dataset's folder.")] = None,
    virtual: attended.Virtual = False,
    seed: attended.Seed = None,
    camera: attended.Camera = None,
    port: attended.Port = None,
    rig: attended.Rig = None,
    home: attended.Home = False,
    zero: attended.Zero = False,
    images: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder of images, as the stimuli.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Only count the takes, the time and the disk space.")
    ] = False,
    retake: Annotated[
        bool, typer.Option("--retake", help="Make the doubtful takes again.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Run a recording protocol. Running it again goes on where it stopped."""
    from evstudio.devices.protocols.overrides import plan_for

    reference = attended.reference_of(home, zero)
    plan = plan_for(protocol, seed, rig, images)
    if check:
        _print_plan(plan, out, as_json)
        return
    if out is None:
        raise InputError("Give the folder for the takes, as --out DIR.")

    from evstudio.devices.protocols.terminal_attendant import has_terminal
    from evstudio.devices.protocols.whole_run import run_protocol

    with progress_bar(plan.protocol.name) as progress:
        work = partial(
            run_protocol,
            *(plan, out, virtual),
            camera=camera,
            port=port,
            reference=reference,
            retake=retake,
            confirm=partial(_offer, progress) if has_terminal() and not as_json else None,
            progress=progress,
        )
        on_screen = not virtual and attended.wants_screen(camera, [plan])
        report = attended.attended(work, progress, on_screen, out, zero)
    _print_report(report, out, virtual, as_json)


def _offer(progress: Progress, doubtful: list[Outcome]) -> bool:
    from evstudio.devices.protocols.terminal_attendant import typed_line

    _warn_of(doubtful)
    question = f"Doubtful takes: {len(doubtful):,}. Make them again now? [y/N]"
    return typed_line(question, progress).strip().lower() in ("y", "yes")


def _print_plan(plan: Plan, out: Path | None, as_json: bool) -> None:
    from evstudio.devices.gauges import free_bytes
    from evstudio.devices.protocols.run import Run

    takes, conditions = len(plan.takes), len({take.condition for take in plan.takes})
    left = len(Run(plan, out).remaining) if out else takes
    seconds, size = plan.seconds * left / takes, round(plan.bytes * left / takes)
    free = free_bytes(out or Path())
    if size > free:
        warn("The takes are not likely to fit on the disk.")
    if as_json:
        counts = {"takes": takes, "conditions": conditions, "remaining": left}
        print_json(counts | {"seconds": seconds, "bytes": size, "free_bytes": free})
        return
    print_rows(
        {
            "Protocol": plan.protocol.name,
            "Rig": plan.profile.name,
            "Conditions": f"{conditions:,}",
            "Takes": f"{takes:,}" + (f", of which {left:,} remain" if left < takes else ""),
            "Time": f"about {timedelta(seconds=round(seconds))}",
            "Disk": f"about {size / 1e6:,.0f} MB, of {free / 1e6:,.0f} MB free",
        }
    )


def _print_report(report: RunReport, out: Path, virtual: bool, as_json: bool) -> None:
    for warning in report.warnings:
        warn(warning)
    _warn_of(report.doubtful)
    if report.doubtful and not virtual:
        warn("Add --retake to the same command to make the doubtful takes again.")
    if as_json:
        print_json({"out": str(out)} | asdict(report))
        return
    takes = f"{len(report.takes):,}{' simulated' if report.simulated else ''}"
    print_rows({"Folder": out, "Takes": f"{takes}, {report.recorded:,} of them new"})
    if compared := [row for row in report.repeatability if row.takes > 1]:
        print()
        _print_repeatability(compared)


def _warn_of(doubtful: list[Outcome]) -> None:
    for take in doubtful[:_MOST_LISTED]:
        warn(f"{take.path}: {take.doubt}")
    if len(doubtful) > _MOST_LISTED:
        warn(f"{len(doubtful) - _MOST_LISTED:,} more takes are doubtful: see takes.csv.")


def _print_repeatability(rows: list[Repeatability]) -> None:
    def cell(value: float | None, form: str) -> str:
        return "–" if value is None else form.format(value)

    table = [("Condition", "Takes", "Events", "Spread", "Likeness", "Jitter")] + [
        (
            row.condition,
            f"{row.takes:,}",
            f"{row.events:,.0f}",
            cell(row.spread, "{:.2%}"),
            cell(row.likeness, "{:.4f}"),
            cell(row.jitter_us, "{:,.0f} µs"),
        )
        for row in rows[:_MOST_LISTED]
    ]
    print_columns(table, names=1)
    if len(rows) > _MOST_LISTED:
        print(f"{len(rows) - _MOST_LISTED:,} more conditions are in repeatability.csv.")
