"""`evstudio labels complete`."""

from evstudio.app.label_commands import File, save, span_in
from evstudio.app.options import Start, Stop
from evstudio.app.terminal import opened, warn
from evstudio.jobs.errors import InputError


def command(path: File, start: Start = None, stop: Stop = None) -> None:
    """Say that every object is labelled, in a range or throughout. Training uses only such time."""
    from evstudio.recordings.label_file import LabelFile

    with opened(path) as recording:
        file, span = LabelFile(recording), span_in(recording, start, stop)
    if span[0] >= span[1]:
        raise InputError(f"{path.name} has no time to mark.")
    labels = file.read()
    save(file, labels.with_complete(*span))
    if labels.proposals:
        warn("Some proposals are not accepted, so their events count as background.")
    print(f"Marked {span[0]} to {span[1]} µs complete in {file.path}")
