"""`evstudio [PATH]`."""

import gc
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
    gc.disable()  # The imports leave little to collect, and the window has its own collector.
    from evstudio.app.launch import launch

    launch(path, screenshot=screenshot)
