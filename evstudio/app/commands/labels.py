"""`evstudio labels`."""

import importlib

import typer

SUBCOMMANDS: tuple[str, ...] = (
    "list",
    "propose",
    "accept",
    "reject",
    "assign",
    "delete",
    "rename",
    "complete",
    "export",
    "import",
    "table",
    "split",
    "move",
    "compare",
)
"""Each is `command` in the module `labels_NAME`."""

command = typer.Typer(help="List, propose, correct, export, import and compare labels.")
for name in SUBCOMMANDS:
    command.command(name)(importlib.import_module(f"{__name__}_{name}").command)
