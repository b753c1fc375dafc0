"""`evstudio rig`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Annotated

import typer

from evstudio.app.attended import Home, Zero, reference_of
from evstudio.app.options import Json
from evstudio.app.terminal import print_columns, print_json, print_rows, warn
from evstudio.devices.rigs.opening import open_rig
from evstudio.devices.rigs.ports import find_ports
from evstudio.devices.rigs.profile import Axis
from evstudio.devices.rigs.profiles import own_folder, profile_names, profile_path, read_profile
from evstudio.devices.rigs.rig import Rig, RigError
from evstudio.devices.rigs.route import Move, Route
from evstudio.jobs.errors import EXPECTED, InputError, explain

command = typer.Typer(help="Find, move and set up the rig that carries the camera.")

Port = Annotated[
    str,
    typer.Option("--port", metavar="PORT", help="One that `evstudio rig ports` lists, or virtual."),
]
Profile = Annotated[
    str, typer.Option("--rig", metavar="PROFILE", help="The rig's profile: a name or a TOML file.")
]

_NEGATIVE_NUMBERS = {"ignore_unknown_options": True}
_ENDINGS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if name in dir(signal)
]


@command.command()
def ports(as_json: Json = False) -> None:
    """List the serial ports, likely boards first. None is opened."""
    found = find_ports()
    if as_json:
        print_json({"ports": [asdict(port) for port in found]})
    else:
        print_rows({port.device: port.name for port in found} | {"virtual": "A simulated rig"})


@command.command()
def profiles(
    name: Annotated[
        str | None, typer.Argument(help="Check this profile, and print its file to copy from.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the rig profiles, or show one."""
    if name is not None:
        profile = read_profile(name)
        if as_json:
            print_json(profile.model_dump())
        else:
            typer.echo(profile_path(name).read_bytes(), nl=False)
        return
    found = {}
    for known in profile_names():
        try:
            found[known] = read_profile(known)
        except EXPECTED as error:
            warn(explain(error))
    if as_json:
        dumps = {known: profile.model_dump() for known, profile in found.items()}
        print_json({"profiles": dumps, "folder": str(own_folder())})
        return
    print_rows(
        {
            known: "; ".join([profile.name, *(f"{one.name} {_reach(one)}" for one in profile.axes)])
            for known, profile in found.items()
        }
    )
    print(f"\nYour own go in {own_folder()}")


@command.command()
def status(port: Port, profile: Profile = "slider", as_json: Json = False) -> None:
    """Show the firmware, the state and the limits. Nothing moves."""
    with _connected(port, profile) as rig:
        _print_state(rig, as_json)


@command.command()
def home(port: Port, profile: Profile = "slider", as_json: Json = False) -> None:
    """Send the rig to its switches, or its servos to their centre."""
    with _connected(port, profile) as rig:
        rig.home()
        _print_state(rig, as_json)


@command.command(context_settings=_NEGATIVE_NUMBERS)
def move(
    place: Annotated[list[float], typer.Argument(help="From the zero: a number for each axis.")],
    port: Port,
    profile: Profile = "slider",
    home: Home = False,
    zero: Zero = False,
    speed: Annotated[
        float | None, typer.Option(help="In mm or degrees a second. By default, half the top.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Move in a straight line. Ctrl-C stops the rig."""
    if home == zero:
        raise InputError(
            "Connecting may reset the rig's position. Give either --home, or --zero if it stands "
            "at its zero."
        )
    # A mistake should not be found only after the rig has gone home.
    wanted = read_profile(profile)
    Route(tuple(place)).check(wanted)
    with _connected(port, profile) as rig:
        if speed is not None:
            Route(wanted.zero, (Move(tuple(place), speed),)).check(rig.limits)
        _refer(rig, home, zero)
        rig.go_to(tuple(place), speed)
        _print_state(rig, as_json)


@command.command(context_settings=_NEGATIVE_NUMBERS)
def settings(
    port: Port,
    key: Annotated[str | None, typer.Argument(help="Such as '$110', or pan.p_gain.")] = None,
    value: Annotated[float | None, typer.Argument(help="The new value.")] = None,
    profile: Profile = "slider",
    as_json: Json = False,
) -> None:
    """List the firmware's settings, or show or change one."""
    if key is not None and not key.strip("0123456789."):
        # A shell turns $130 into 30, and taking that for $30 would change the wrong setting.
        raise InputError("Give the setting with its $, in single quotes, such as '$110'.")
    with _connected(port, profile) as rig:
        if key and value is not None:
            rig.change_setting(key, value)
        found = [setting for setting in rig.settings() if key in (None, setting.key)]
    if not found:
        raise InputError(f"{rig.firmware} has no setting {key}.")
    if as_json:
        print_json({"settings": [asdict(setting) for setting in found]})
    else:
        rows = [(each.key, f"{each.value:.10g} {each.unit}", each.about) for each in found]
        print_columns(rows, names=3)


@command.command()
def send(
    lines: Annotated[
        list[str], typer.Argument(help="In single quotes, such as '$I' 'G1 X5 F300'.")
    ],
    port: Port,
    profile: Profile = "slider",
    home: Home = False,
    zero: Zero = False,
    as_json: Json = False,
) -> None:
    """Send lines to a GRBL board as they are, up to the first that it refuses.

    Their moves are not checked against the profile, and need --home or --zero.
    """
    reference_of(home, zero)  # Refuses both.
    exchange: list[str] = []
    with _connected(port, profile) as rig:
        _refer(rig, home, zero)
        for line in lines:
            rig.log.clear()
            rig.console(line)
            answer = _answer(list(rig.log))
            exchange += answer
            if not as_json:
                print(*answer, sep="\n", flush=True)
            if answer and answer[-1].startswith("error"):
                raise RigError(f"{line}: {rig.log[len(answer)]}")
    if as_json:
        print_json({"exchange": exchange})


@contextmanager
def _connected(port: str, profile: str) -> Iterator[Rig]:
    for ending in _ENDINGS:
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, _interrupt)
    with open_rig(port, profile) as rig:
        yield rig


def _interrupt(*_: object) -> None:
    """The driver brakes as the exception passes, and a second signal must not cut that short."""
    for ending in _ENDINGS:
        signal.signal(ending, signal.SIG_IGN)
    raise KeyboardInterrupt


def _refer(rig: Rig, home: bool, zero: bool) -> None:
    if home:
        rig.home()
    elif zero:
        # A board that can home starts locked, and the user has just said where it is.
        rig.unlock()
        rig.zero()


def _answer(log: list[str]) -> list[str]:
    """A line and what it brought, without the driver's own questions that follow."""
    ends = (number for number, line in enumerate(log, 1) if line.startswith(("ok", "error")))
    return log[: next(ends, None)]


def _reach(axis: Axis) -> str:
    return (
        f"{axis.least:.4g} to {axis.most:.4g}{axis.symbol} at {axis.max_speed:.4g}{axis.symbol}/s"
    )


def _print_state(rig: Rig, as_json: bool) -> None:
    state = rig.state
    if as_json:
        facts = {"firmware": rig.firmware, "simulated": rig.simulated}
        print_json(facts | asdict(state) | {"limits": rig.limits.model_dump()})
        return
    rows = {
        "Rig": rig.profile.name + (" (simulated)" if rig.simulated else ""),
        "Firmware": rig.firmware,
        "State": state.activity + ("" if state.referenced else ", neither homed nor zeroed"),
    }
    for axis, value in zip(rig.limits.axes, state.position, strict=True):
        rows[f"Axis {axis.name}"] = f"{value:.3f}{axis.symbol}  ({_reach(axis)})"
    print_rows(rows | ({"Problem": state.problem} if state.problem else {}))
