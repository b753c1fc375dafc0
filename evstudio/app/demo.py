"""The demo: a simulated recording of four discs, two of which are left for the user to label."""

from functools import cache
from itertools import count
from pathlib import Path

from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.folders import user_folder
from evstudio.recordings.label_file import LabelFile
from evstudio.recordings.labels import Labels
from evstudio.recordings.opening import open_recording
from evstudio.recordings.tracks import Keyframe
from evstudio.simulation.discs import discs_and_bars, write_sample

SECONDS = 3
LABELLED = 2


def prepare_demo(progress: Progress = SILENT) -> Path:
    """A recording whose labels the user has added to stays as it is, and another is made."""
    truth, folder = _truth(), user_folder("data") / "demo"
    folder.mkdir(exist_ok=True)
    paths = (folder / f"discs{f'-{number}' * (number > 1)}.aedat4" for number in count(1))
    path = next(path for path in paths if _is_unused(path))
    if not path.exists():
        write_sample(path, SECONDS, progress=progress)
    if not Labels.find(path).exists():
        with open_recording(path) as recording:
            LabelFile(recording).save(truth.model_copy(update={"tracks": truth.tracks[:LABELLED]}))
    return path


def _is_unused(path: Path) -> bool:
    file = Labels.find(path)
    return not file.exists() or len(Labels.read(file).drawn) == LABELLED


def unlabelled_discs(labels: Labels, t: int) -> list[Keyframe]:
    """Where those discs are at `t` that no track follows."""
    followed = (track.keyframes for track in labels.tracks if len(track.keyframes) > 1)
    marks = [keyframes[len(keyframes) // 2] for keyframes in followed]
    return [
        disc.nearest(t)
        for disc in _truth().tracks
        if all(disc.nearest(mark.t).distance(mark.x, mark.y) > 1 for mark in marks)
    ]


@cache
def _truth() -> Labels:
    return discs_and_bars()[0].labels(round(SECONDS * 1e6))
