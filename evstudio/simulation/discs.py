"""The simulated discs and bars: as a running sensor, and as a recording with its true labels."""

from pathlib import Path

from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.labels import Labels
from evstudio.recordings.safe_files import whole_file
from evstudio.simulation.pixel_model import MAX_SECONDS, VIRTUAL_DAVIS346
from evstudio.simulation.scenes.scene import TICK_US
from evstudio.simulation.scenes.shapes import ShapesScene
from evstudio.simulation.sensor_model import SensorModel


def discs_and_bars(seed: int = 0) -> tuple[ShapesScene, SensorModel]:
    """The scene, and the virtual colour DAVIS346 that watches it."""
    scene = ShapesScene(VIRTUAL_DAVIS346, seed)
    return scene, SensorModel(scene, VIRTUAL_DAVIS346, seed)


def write_sample(
    path: str | Path, seconds: float = 4.0, seed: int = 0, progress: Progress = SILENT
) -> Labels:
    """Write a simulated AEDAT 4 recording. Its true labels are returned, and not saved."""
    path = Path(path)
    if path.suffix != ".aedat4":
        raise InputError(f"A sample is written as AEDAT 4: {path.name} must end in .aedat4.")
    if not TICK_US / 1e6 <= seconds <= MAX_SECONDS:
        raise InputError(f"A sample lasts {TICK_US / 1e6} to {MAX_SECONDS} s, not {seconds:g}.")
    stop = round(seconds * 1e6 / TICK_US) * TICK_US
    scene, model = discs_and_bars(seed)
    with whole_file(path) as draft, Aedat4Writer(draft, model.sensor, frames=True) as writer:
        for batch in model.run(stop, progress):
            writer.write(batch)
    return scene.labels(stop)
