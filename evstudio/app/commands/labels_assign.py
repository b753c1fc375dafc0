"""`evstudio labels assign`."""

from typing import Annotated

import typer

from evstudio.app.label_commands import File, TrackIds, label_file, named_class, numbered, save

Class = Annotated[
    str, typer.Option("--class", parser=named_class, metavar="NAME", help="It may be a new one.")
]


def command(path: File, ids: TrackIds, name: Class) -> None:
    """Give tracks or proposals another class."""
    file = label_file(path)
    labels = file.read()
    chosen = numbered(file, labels.drawn, ids, "track")
    for track in chosen:
        labels = labels.with_track(track.model_copy(update={"class_name": name}))
    save(file, labels)
    for track in chosen:
        print(f"Changed track {track.id} from {track.class_name} to {name}")
