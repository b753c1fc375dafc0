"""`evstudio labels rename`."""

from typing import Annotated

import typer

from evstudio.app.label_commands import File, label_file, named_class, save
from evstudio.jobs.errors import InputError


def command(
    path: File,
    old: Annotated[str, typer.Argument(metavar="OLD", help="One of its classes.")],
    new: Annotated[str, typer.Argument(parser=named_class, metavar="NEW", help="The new name.")],
) -> None:
    """Rename a class in a recording's labels. The name of another class joins the two."""
    file = label_file(path)
    labels = file.read()
    known = dict.fromkeys([*labels.classes, *(track.class_name for track in labels.proposals)])
    if old not in known:
        others = ", ".join(known) or "none"
        raise InputError(f'{file.path.name} has no class "{old}". It has {others}.')
    save(file, labels.with_class_renamed(old, new))
    print(f"Renamed {old} to {new} in {file.path}")
