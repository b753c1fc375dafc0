"""`evstudio demo`."""

from evstudio.app.options import Screenshot


def command(screenshot: Screenshot = None) -> None:
    """Open the window on simulated data, with something to try in each workspace."""
    from evstudio.app.launch import launch

    launch(demo=True, screenshot=screenshot)
