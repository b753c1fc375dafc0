"""`evstudio labels reject`."""

from evstudio.app.commands.labels_accept import Every, Ids, settle
from evstudio.app.label_commands import File
from evstudio.recordings.labels import Labels


def command(path: File, ids: Ids = None, every: Every = False) -> None:
    """Remove proposals. Tracks stay."""
    settle(path, ids, every, Labels.without_tracks, "Rejected")
