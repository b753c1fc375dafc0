"""`evstudio labels delete`."""

from evstudio.app.label_commands import File, TrackIds, label_file, numbered, save, track_in_words


def command(path: File, ids: TrackIds) -> None:
    """Delete tracks. This cannot be undone."""
    file = label_file(path)
    labels = file.read()
    chosen = numbered(file, labels.drawn, ids, "track")
    save(file, labels.without_tracks(*ids))
    for track in chosen:
        print(f"Deleted track {track.id}: {track_in_words(track)}")
