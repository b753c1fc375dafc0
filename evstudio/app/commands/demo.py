"""`evstudio demo`."""

from evstudio.app.options import Screenshot


def command(screenshot: Screenshot = None) -> None:
    """Take a guided tour of the window, on simulated data."""
    from evstudio.app.launch import launch

    launch(demo=True, screenshot=screenshot)
