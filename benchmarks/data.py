"""The events that every benchmark uses: about 3 million, simulated, 346×260, always the same."""

import getpass
import hashlib
import tempfile
from functools import cache
from pathlib import Path

import evstudio
import evstudio.simulation
from evstudio import Events
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.safe_files import whole_file
from evstudio.recordings.streams import Batch
from evstudio.simulation.discs import write_sample

SECONDS = 5.3


@cache
def sample_file() -> Path:
    """An AEDAT 4 file of the events alone. It is kept until the simulator's code changes."""
    sources = [*sorted(Path(evstudio.simulation.__file__).parent.rglob("*.py")), Path(__file__)]
    version = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:12]
    path = Path(tempfile.gettempdir(), f"evstudio-sample-{getpass.getuser()}-{version}.aedat4")
    if not path.exists():
        with tempfile.TemporaryDirectory() as folder:
            write_sample(Path(folder, "all.aedat4"), seconds=SECONDS)
            with evstudio.open(Path(folder, "all.aedat4")) as recording:
                events = recording.events()
        with whole_file(path, overwrite=True) as draft, Aedat4Writer(draft, events.sensor) as out:
            out.write(Batch(events))
    return path


@cache
def sample_events() -> Events:
    with evstudio.open(sample_file()) as recording:
        return recording.events()
