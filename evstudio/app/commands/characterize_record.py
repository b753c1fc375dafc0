"""`evstudio characterize record`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from evstudio.app import attended
from evstudio.app.options import Json
from evstudio.app.terminal import print_json, print_rows, progress_bar


def command(
    session: Annotated[Path, typer.Argument(help="The session's folder.")],
    measure: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="May be repeated. Without it, all.")
    ] = None,
    virtual: attended.Virtual = False,
    camera: attended.Camera = None,
    port: attended.Port = None,
    rig: attended.Rig = None,
    home: attended.Home = False,
    zero: attended.Zero = False,
    repeats: Annotated[int | None, typer.Option(min=1, help="Takes of each condition.")] = None,
    seed: attended.Seed = None,
    as_json: Json = False,
) -> None:
    """Record what the measures need. Running it again goes on where it stopped."""
    from evstudio.devices.experiments import experiments_for, protocol_for, recordable
    from evstudio.devices.protocols.overrides import plan_for
    from evstudio.devices.whole_session import record_session

    reference = attended.reference_of(home, zero)
    plans = (
        plan_for(protocol_for(name, repeats, session / name), seed, rig)
        for name in experiments_for(measure or recordable())
    )
    on_screen = not virtual and attended.wants_screen(camera, plans)
    with progress_bar(session.name) as progress:
        work = partial(
            record_session,
            *(session, measure, virtual, repeats, seed),
            camera=camera,
            port=port,
            rig=rig,
            reference=reference,
            progress=progress,
        )
        recorded = attended.attended(work, progress, on_screen, session, zero)
    takes = {name: len(recorded.trials(name)) for name in recorded.measures}
    if as_json:
        print_json({"session": str(session), "takes": takes})
        return
    counts = {name: f"{count:,} take{'s' * (count != 1)}" for name, count in takes.items()}
    print_rows({"Session": f"{session}{' (simulated)' if virtual else ''}", **counts})
