"""`evstudio labels complete`."""

from evstudio.app.label_commands import File, save
from evstudio.app.options import Start, Stop
from evstudio.app.terminal import opened, warn
from evstudio.jobs.errors import InputError
from evstudio.recordings.streams import check_range


def command(path: File, start: Start = None, stop: Stop = None) -> None:
    """Say that every object is labelled, in a range or throughout. Training uses only such time."""
    from evstudio.recordings.label_file import LabelFile

    check_range(start, stop)
    with opened(path) as recording:
        file, first, last = LabelFile(recording), recording.t_first, recording.t_last
        labels = file.read()
    span = first if start is None else max(start, first), last if stop is None else min(stop, last)
    if span[0] >= span[1]:
        raise InputError(f"The range lies outside {path.name}, which is {first} to {last} µs.")
    save(file, labels.with_complete(*span))
    if labels.proposals:
        warn("Some proposals are not accepted, so their events count as background.")
    print(f"Marked {span[0]} to {span[1]} µs complete in {file.path}")
