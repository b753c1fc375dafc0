"""`evstudio labels`."""

import importlib

import typer

SUBCOMMANDS: tuple[str, ...] = (
    "propose",
    "accept",
    "reject",
    "complete",
    "export",
    "import",
    "table",
    "split",
    "move",
    "compare",
)
"""Each is `command` in the module `labels_NAME`."""

command = typer.Typer(help="Propose, export, import, list and compare labels.")
for name in SUBCOMMANDS:
    command.command(name)(importlib.import_module(f"{__name__}_{name}").command)
