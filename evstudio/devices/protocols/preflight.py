"""What is checked before a run moves or writes anything."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from evstudio.devices.gauges import free_bytes, nearest_existing
from evstudio.devices.protocols.lab import Lab
from evstudio.devices.protocols.plan import Plan, PlannedTake
from evstudio.devices.protocols.planning import within
from evstudio.devices.protocols.run_folder import Entry, RunFolder
from evstudio.devices.protocols.run_terms import Terms
from evstudio.devices.rigs.rig import Rig, RigError
from evstudio.jobs.errors import InputError
from evstudio.jobs.mistakes import blame
from evstudio.jobs.progress import Progress
from evstudio.recordings.dataset import REPEATABILITY_TABLE, TAKES_TABLE
from evstudio.simulation.pictures import read_picture

PROTOCOL_FILE = "protocol-as-run.toml"


def check_folder(folder: RunFolder, plan: Plan, terms: Terms, done: Mapping[str, Entry]) -> None:
    """Refuse to mix two runs, or to replace what is not ours. Terms bind from the first take."""
    if (nearest := nearest_existing(folder.path)).is_file():
        raise InputError(f"{nearest} is a file: give a folder for the takes.")
    before = Terms.of_folder(folder)
    paths = dict.fromkeys(str(take.path) for take in plan.takes)
    if done:
        difference = next(before.differences(terms), None) if before else None
        if not difference and (stray := next((path for path in done if path not in paths), None)):
            difference = f"its take {stray} has no place in this one"
        if difference:
            raise InputError(
                f"{folder.path} holds another run: {difference}. Choose a new folder, or go on "
                "as it was begun."
            )
    own = () if before else (PROTOCOL_FILE, TAKES_TABLE, REPEATABILITY_TABLE)
    for name in (*own, *paths) if folder.path.exists() else ():
        if name not in done and os.path.lexists(folder.path / name):
            raise InputError(
                f"{folder.path / name} is in the way, and a run never replaces a file. "
                "Choose a new folder."
            )


def check_rig(rig: Rig, plan: Plan) -> None:
    state = rig.state
    if state.problem:
        raise RigError(state.problem)
    if not state.referenced:
        way = "Home it" if rig.profile.switches else "Move it to its zero, and zero it"
        raise RigError(f"The rig does not know where it is. {way} first.")
    within(plan, rig.limits)


def check_lab(lab: Lab, takes: Sequence[PlannedTake], progress: Progress) -> None:
    for take in {take.condition: take for take in takes}.values():
        progress.check()
        lab.check(take)
    images = {take.stimulus.image: take.stimulus for take in takes if take.stimulus}
    for image, stimulus in images.items():
        progress.check()
        with blame(f"stimuli, {stimulus.name}"):
            if image:
                read_picture(image)


def check_disk(folder: Path, needed_bytes: float) -> None:
    if needed_bytes > (free := free_bytes(folder)):
        raise InputError(
            f"The takes need about {needed_bytes / 1e9:,.2f} GB, and {folder} has "
            f"{free / 1e9:,.2f} GB free."
        )
