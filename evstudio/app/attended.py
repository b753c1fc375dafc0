"""What the commands that work a bench share: their options, signals and stimulus screen."""

import signal
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import Cancelled, Progress

if TYPE_CHECKING:
    from evstudio.devices.protocols.plan import Plan

Virtual = Annotated[bool, typer.Option("--virtual", help="Use the virtual lab, on simulated time.")]
Seed = Annotated[int | None, typer.Option(help="In place of the protocol's.")]
Camera = Annotated[
    str | None, typer.Option(metavar="SPEC", help="`evstudio doctor` lists those attached.")
]
Port = Annotated[
    str | None, typer.Option(help="The rig's serial port, or virtual. A still protocol needs none.")
]
Rig = Annotated[
    str | None, typer.Option(help="A rig profile's name or file, in place of the protocol's.")
]
Home = Annotated[bool, typer.Option("--home", help="Home the rig first.")]
Zero = Annotated[bool, typer.Option("--zero", help="The rig stands at its zero.")]


def reference_of(home: bool, zero: bool) -> Literal["home", "zero"] | None:
    if home and zero:
        raise InputError("Give --home or --zero, not both.")
    return "home" if home else "zero" if zero else None


def wants_screen(camera: str | None, plans: Iterable[Plan]) -> bool:
    from evstudio.devices.cameras.table import is_virtual
    from evstudio.devices.protocols.terminal_attendant import needs_screen

    real = bool(camera) and not is_virtual(camera)
    return real and any(needs_screen(plan.protocol.display, plan.takes) for plan in plans)


def attended[Done](
    work: Callable[..., Done], progress: Progress, on_screen: bool, out: Path, zeroed: bool
) -> Done:
    """Run `work`, with `show` if it is `on_screen`. A signal cancels it and ends the command."""
    signals = cancel_on_signals(progress)
    try:
        if not on_screen:
            return work()
        from evstudio.app.stimulus_screen import with_screen

        return with_screen(lambda show: work(show=show))
    except Cancelled:
        _say_how_to_resume(out, zeroed)
        raise typer.Exit(128 + (signals[0] if signals else signal.SIGINT)) from None


def cancel_on_signals(progress: Progress) -> list[int]:
    """Gives the list in which the signals are noted as they come."""
    received: list[int] = []

    def cancel(number: int, _: object) -> None:
        received.append(number)
        progress.cancel()

    signal.signal(signal.SIGINT, cancel)
    signal.signal(signal.SIGTERM, cancel)
    # Under nohup, the run is meant to outlive its terminal.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, cancel)
    return received


def _say_how_to_resume(out: Path, zeroed: bool) -> None:
    first = "Put the rig back at its zero, and run" if zeroed else "Run"
    with suppress(OSError):  # The terminal may be gone.
        print(
            f"Stopped. The finished takes are in {out}. {first} the same command to go on.",
            file=sys.stderr,
        )
