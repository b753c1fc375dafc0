"""`evstudio desktop`."""

import typer

from evstudio.app.terminal import warn

command = typer.Typer(help="Add evstudio to a Linux desktop's menu and file types, or remove it.")


@command.command()
def install() -> None:
    """Add the menu entry, the icon and the file types, for this user."""
    from evstudio.app import desktop_files

    for path in desktop_files.install():
        print(f"Wrote {path}")
    if missing := desktop_files.missing_indexers():
        warn(f"File types need {' and '.join(missing)}. Install that, and run this again.")


@command.command()
def uninstall() -> None:
    """Remove them again. Recordings, settings and the program itself stay."""
    from evstudio.app import desktop_files

    removed = [f"Removed {path}" for path in desktop_files.uninstall()]
    print("\n".join(removed) or "There was nothing to remove.")
