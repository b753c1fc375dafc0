"""The `evstudio` command."""

import gc
import importlib
import sys

import typer

from evstudio.jobs.errors import EXPECTED, explain

COMMANDS = (
    "open",
    "demo",
    "info",
    "convert",
    "set",
    "render",
    "export",
    "record",
    "rig",
    "protocol",
    "simulate",
    "doctor",
    "desktop",
    "track",
    "labels",
    "characterize",
    "recipes",
    "train",
    "adapt",
    "predict",
    "watch",
    "evaluate",
    "count",
    "runs",
    "sweep",
)
"""Each is a module of `commands` that holds `command`: a function, or a `Typer` of several."""


def _application(names: tuple[str, ...]) -> typer.Typer:
    application = typer.Typer(add_completion=False, pretty_exceptions_enable=False)

    @application.callback()
    def _() -> None:
        """A workbench for event-camera labs. With no command, opens the window on PATH."""

    for name in names:
        command = importlib.import_module(f"evstudio.app.commands.{name}").command
        if isinstance(command, typer.Typer):
            application.add_typer(command, name=name)
        else:
            application.command(name)(command)
    return application


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or arguments[0] not in (*COMMANDS, "--help"):
        arguments = ["open", *arguments]
    try:
        # Loading the one command that was asked for keeps the start quick.
        application = _application(COMMANDS if arguments[0] == "--help" else (arguments[0],))
        status = application(arguments, prog_name="evstudio", standalone_mode=False)
    except typer.TyperException as error:
        print(f"Error: {error.format_message()}", file=sys.stderr)
        status = error.exit_code
    except EXPECTED as error:
        print(f"Error: {explain(error)}", file=sys.stderr)
        status = 1
    except KeyboardInterrupt:
        status = 130
    gc.freeze()  # Collecting all of numba's objects would delay the exit by a sixth of a second.
    sys.exit(status)
