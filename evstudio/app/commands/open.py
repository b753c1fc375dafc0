"""`evstudio [PATH]`."""

from pathlib import Path
from typing import Annotated

import typer

from evstudio.app.options import Screenshot


def command(
    path: Annotated[Path | None, typer.Argument(help="A recording or a folder.")] = None,
    screenshot: Screenshot = None,
) -> None:
    """Open the window. The word "open" can be left out."""
    if path:
        path.stat()  # A mistyped command ends here, with a message and no window.
    from evstudio.app.launch import launch

    launch(path, screenshot=screenshot)
