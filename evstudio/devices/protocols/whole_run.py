"""Running a protocol without the window: from opening the lab to the repeatability."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from evstudio.devices.cameras.table import is_virtual
from evstudio.devices.capture import Capture
from evstudio.devices.protocols.lab import Lab
from evstudio.devices.protocols.live_lab import LiveLab
from evstudio.devices.protocols.outcome import Outcome, Repeatability
from evstudio.devices.protocols.overrides import plan_for
from evstudio.devices.protocols.plan import Plan
from evstudio.devices.protocols.protocol import Protocol
from evstudio.devices.protocols.repeatability import repeatability
from evstudio.devices.protocols.run import Reference, Run
from evstudio.devices.protocols.run_terms import lab_words
from evstudio.devices.protocols.terminal_attendant import (
    Show,
    TerminalAttendant,
    first_request,
    needs_screen,
)
from evstudio.devices.protocols.virtual_lab import VirtualLab
from evstudio.devices.rigs.opening import VIRTUAL, open_rig
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Progress


@dataclass(frozen=True)
class RunReport:
    """`takes` are all that are in the folder. This call made `recorded` of them."""

    takes: tuple[Outcome, ...]
    recorded: int
    repeatability: list[Repeatability]
    simulated: bool
    warnings: tuple[str, ...]

    @property
    def doubtful(self) -> list[Outcome]:
        return _doubtful(self.takes)


def run_protocol(
    protocol: Protocol | Plan | str | Path,
    out: str | Path,
    virtual: bool = False,
    seed: int | None = None,
    *,
    camera: str | None = None,
    port: str | None = None,
    rig: str | Path | None = None,
    images: str | Path | None = None,
    reference: Reference | None = None,
    retake: bool = False,
    show: Show | None = None,
    confirm: Callable[[list[Outcome]], bool] | None = None,
    progress: Progress = SILENT,
) -> RunReport:
    """Record a protocol, a file or a preset into `out`, or what is still missing there.

    Either it is `virtual`, on simulated time, or it has a `camera` and the rig's `port`, and then
    `reference` homes or zeroes the rig. A still protocol needs no port.
    `seed`, `rig` and `images` replace the protocol's own.
    `retake` makes the doubtful takes again; so does a yes from `confirm`, which is asked at the
    end while the lab is still open. `show` puts a stimulus on a screen.
    """
    plan = protocol if isinstance(protocol, Plan) else plan_for(protocol, seed, rig, images)
    check_choice(plan, virtual, camera, port, reference)
    run = Run(plan, out)
    run.tidy()  # Before the port is opened, which would reset the rig of another run.
    if retake:
        run.retake(take.path for take in _doubtful(run.state.done))
    recorded = {take.path.as_posix() for take in run.remaining}
    if has_work(run, virtual, camera, port):
        progress.report(0, "Opening the lab")
        with _lab(run, camera, port, reference, show, progress) as lab:
            run.run(lab, progress, reference or usual_reference(port))
            # On simulated time a retake would give the same events.
            while confirm and not virtual and (doubtful := _doubtful(run.state.done)):
                if not confirm(doubtful):
                    break
                recorded.update(take.path for take in doubtful)
                run.retake(take.path for take in doubtful)
                run.run(lab, progress)
    state = run.state
    simulated = run.recorded_with in {lab_words(True, each) for each in (True, False, None)}
    return RunReport(state.done, len(recorded), repeatability(out), simulated, state.warnings)


def check_choice(
    plan: Plan, virtual: bool, camera: str | None, port: str | None, reference: Reference | None
) -> None:
    if virtual and (camera or port or reference):
        raise InputError("The virtual lab has its own camera and rig: give none with --virtual.")
    if not virtual and not (camera and (port or not plan.needs_rig)):
        devices = "--camera and --port" if plan.needs_rig else "--camera"
        raise InputError(
            f"Give {devices}, or else --virtual. `evstudio doctor` lists what is attached."
        )
    if reference and not port:
        raise InputError(f"There is no rig to {reference}: give its --port.")


def check_bench(
    run: Run,
    camera: str,
    port: str | None,
    reference: Reference | None,
    attendant: TerminalAttendant,
) -> None:
    """What a run in real time needs, before any device is opened."""
    plan, takes = run.plan, run.remaining
    if port and not (reference or usual_reference(port)):
        way = "--home" if plan.profile.switches else "--zero, with the rig standing at its zero"
        raise InputError(f"A rig does not know where it is when it is connected: give {way}.")
    attendant.check(first_request(plan.protocol.display, takes))
    if needs_screen(plan.protocol.display, takes) and not (
        attendant.has_screen or is_virtual(camera)
    ):
        raise InputError(
            "This protocol shows its stimuli on a screen: pass `show`, as "
            "evstudio.app.stimulus_screen.with_screen gives it."
        )


def has_work(run: Run, virtual: bool, camera: str | None, port: str | None) -> bool:
    """A finished run of another kind of lab has too: running it tells the difference."""
    virtual_rig = virtual or (port == VIRTUAL if run.plan.needs_rig else None)
    kind = lab_words(virtual or is_virtual(camera), virtual_rig)
    return bool(run.remaining) or run.recorded_with != kind


def usual_reference(port: str | None) -> Reference | None:
    return "zero" if port == VIRTUAL else None


def _doubtful(takes: tuple[Outcome, ...]) -> list[Outcome]:
    return [take for take in takes if take.doubt]


@contextmanager
def _lab(
    run: Run,
    camera: str | None,
    port: str | None,
    reference: Reference | None,
    show: Show | None,
    progress: Progress,
) -> Iterator[Lab]:
    plan = run.plan
    if not camera:
        with VirtualLab(plan) as simulated:
            yield simulated
        return
    attendant = TerminalAttendant(show, progress)
    check_bench(run, camera, port, reference, attendant)
    with (
        open_rig(port, plan.profile) if port else nullcontext() as rig,
        Capture(camera, loop=True) as capture,
        LiveLab(plan, capture, rig, attendant) as lab,
    ):
        yield lab
