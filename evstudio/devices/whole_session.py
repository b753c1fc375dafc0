"""Recording a characterization session without the window, one experiment after another."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from evstudio.analysis.characterization.session import Session
from evstudio.devices.capture import Capture
from evstudio.devices.experiments import EXPERIMENTS, enrol, experiments_for, recordable, run_for
from evstudio.devices.protocols.live_lab import LiveLab
from evstudio.devices.protocols.overrides import plan_for
from evstudio.devices.protocols.run import Reference
from evstudio.devices.protocols.terminal_attendant import Show, TerminalAttendant
from evstudio.devices.protocols.virtual_lab import VirtualLab
from evstudio.devices.protocols.whole_run import (
    check_bench,
    check_choice,
    has_work,
    usual_reference,
)
from evstudio.devices.rigs.opening import open_rig
from evstudio.jobs.progress import SILENT, Progress


def record_session(
    folder: Path | str,
    measures: Iterable[str] | None = None,
    virtual: bool = False,
    repeats: int | None = None,
    seed: int | None = None,
    *,
    camera: str | None = None,
    port: str | None = None,
    rig: str | Path | None = None,
    reference: Reference | None = None,
    ask: Callable[[str], None] | None = None,
    show: Show | None = None,
    progress: Progress = SILENT,
) -> Session:
    """Record the experiments of these measures, or of all, or what is still missing of them.

    The keywords are those of `run_protocol`. `ask` is given each set-up and each request, and
    returns once it is done; without it, the terminal asks. Where `repeats` or `seed` is None, an
    experiment that was begun keeps its own.
    """
    session = Session(folder)
    wanted = [measures] if isinstance(measures, str) else list(measures or recordable())
    planner = partial(plan_for, seed=seed, rig=rig)
    runs = {name: run_for(session, name, repeats, planner) for name in experiments_for(wanted)}
    for run in runs.values():
        check_choice(run.plan, virtual, camera, port, reference)
        run.tidy()  # Before the port is opened, which would reset the rig of another run.
    ports = {name: port if run.plan.needs_rig else None for name, run in runs.items()}
    left = [name for name, run in runs.items() if has_work(run, virtual, camera, port)]
    attendant = TerminalAttendant(show, progress, ask)
    if camera and left:
        attendant.check("set the bench up")
        for name in left:
            check_bench(runs[name], camera, ports[name], reference, attendant)
    for name in runs:
        if name not in left:
            enrol(session, name, wanted)
    done, total = 0, sum(len(runs[name].remaining) + 1 for name in left)
    with ExitStack() as bench:
        capture = bench.enter_context(Capture(camera, loop=True)) if camera and left else None
        connected = None
        for name in left:
            run, count = runs[name], len(runs[name].remaining) + 1
            share = progress.part(done / total, (done + count) / total)
            done += count
            enrol(session, name, wanted)
            if not capture:
                with VirtualLab(run.plan) as simulated:
                    run.run(simulated, share)
                continue
            if run.remaining:
                attendant.ask(EXPERIMENTS[name].request)
            referencing = None
            if port and ports[name] and not connected:
                connected = bench.enter_context(open_rig(port, run.plan.profile))
                referencing = reference or usual_reference(port)
            with LiveLab(run.plan, capture, connected if ports[name] else None, attendant) as lab:
                run.run(lab, share, referencing)
    return session
