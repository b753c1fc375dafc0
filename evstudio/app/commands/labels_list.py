"""`evstudio labels list`."""

from evstudio.app.label_commands import File, label_file, track_facts, track_in_words
from evstudio.app.options import Json
from evstudio.app.terminal import print_json, print_rows


def command(path: File, json: Json = False) -> None:
    """List a recording's classes, complete ranges, tracks and proposals."""
    file = label_file(path)
    labels = file.read()
    if json:
        print_json(
            {
                "labels": str(file.path),
                "classes": labels.classes,
                "complete": labels.complete,
                "tracks": list(map(track_facts, labels.tracks)),
                "proposals": list(map(track_facts, labels.proposals)),
            }
        )
        return
    ranges = (f"{start} to {stop} µs" for start, stop in labels.complete)
    print_rows(
        {
            "Classes": ", ".join(labels.classes) or "none",
            "Complete": ", ".join(ranges) or "nowhere",
            **{f"Track {track.id}": track_in_words(track) for track in labels.tracks},
            **{f"Proposal {track.id}": track_in_words(track) for track in labels.proposals},
        }
    )
