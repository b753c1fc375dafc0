"""`python -m benchmarks.random_use SEED [ACTS]` uses the window at random, and checks the outcome.

Nothing may be raised, and nothing lost: the labels on disk are those that the window held, each
take opens whole, and the recordings stay as they were. The window is closed and started again
every so many acts, in the middle of a take. A seed fixes the choices, but not how far jobs get.
"""

import argparse
import hashlib
import logging
import random
import sys
from collections import Counter
from pathlib import Path

import shiboken6

import evstudio
from benchmarks.sitting import idle, keep_to_simulations, scratch_home, sit_down
from evstudio.simulation.discs import write_sample

ACTS_PER_SITTING = 300


class Audit(logging.Handler):
    """Gathers the `faults` of one sitting."""

    def __init__(self, user, diary) -> None:
        super().__init__()
        self.faults: list[str] = []
        self.checked = Counter[str]()
        self._user, self._diary = user, diary
        self._note_labels()
        user.bench.document.rewound.connect(self._note_labels)  # The last word before a switch.
        user.bench.opened.connect(self._check_labels)

    def emit(self, record: logging.LogRecord) -> None:
        self._fault(self.format(record))

    def check_after_closing(self, home: Path) -> None:
        self._note_labels()
        self._check_labels()
        for take in self._user.window.record.session.takes.get():
            self.checked["takes"] += 1
            if take.failed:
                self._fault(f"A take failed: {take}")
            elif not any(_holds(path, take) for path in home.rglob("*.aedat4")):
                self._fault(f"No file holds the whole of {take}")

    def _note_labels(self) -> None:
        bench = self._user.bench
        self._held = bench.recording.get(), bench.document.labels.get()

    def _check_labels(self) -> None:
        recording, held = self._held
        if recording and recording.path.exists():
            self.checked["label files"] += 1
            blank = {"recording": None}
            on_disk = evstudio.read_labels(recording)
            if on_disk.model_copy(update=blank) != held.model_copy(update=blank):
                self._fault(f"The labels of {recording.path.name} differ:\n{held}\n{on_disk}")

    def _fault(self, text: str) -> None:
        self.faults.append(f"{text}\nAfter: {', '.join(self._diary)}\n")


def _holds(path: Path, take) -> bool:
    """The dataset's table can move a take, and the next one then gets its name."""
    with evstudio.open(path) as recording:
        if recording.count != take.events:
            return False
        return sum(map(len, recording.chunks())) == take.events and not recording.warnings


def start_a_take(user) -> None:
    actions, record = user.bench.actions, user.window.record
    actions["stop_rig"].trigger()
    user.wait(lambda: not record.protocol.running.get())
    actions["go_record"].trigger()
    record.takes.plan.change(length_s=None)
    if not record.session.capture:
        keep_to_simulations(user)
        actions["connect"].trigger()
    user.wait(actions["take"].isEnabled)
    idle(0.3)  # A take that was just asked for has begun or ended by then.
    if not record.session.take:
        actions["take"].trigger()
    user.wait(lambda: record.session.take and record.session.take.events)


def sitting(home: Path, chance: random.Random, acts: int) -> Audit:
    from benchmarks.random_user import RandomUser

    user = sit_down()
    user.window.open_path(home / "recordings")
    user.settle()
    actor = RandomUser(user, chance, home, acts)
    logging.getLogger("evstudio").addHandler(audit := Audit(user, actor.diary))
    user.wait(lambda: actor.finished, seconds=600 + acts)
    with actor.cancelling_dialogs():
        start_a_take(user)
    take = user.window.record.session.take
    user.window.close()
    assert take.path in [each.path for each in user.window.record.session.takes.get()]
    audit.check_after_closing(home)
    logging.getLogger("evstudio").removeHandler(audit)
    shiboken6.delete(user.window)
    return audit


def digests(home: Path) -> set[bytes]:
    return {hashlib.sha256(path.read_bytes()).digest() for path in home.rglob("*.aedat4")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("acts", type=int, nargs="?", default=3 * ACTS_PER_SITTING)
    arguments = parser.parse_args()
    chance, faults, checked = random.Random(arguments.seed), [], Counter[str]()
    with scratch_home() as home:
        (home / "recordings").mkdir()
        for seed in range(2):
            write_sample(home / "recordings" / f"discs-{seed}.aedat4", seconds=0.5, seed=seed)
        originals = digests(home)
        for done in range(0, arguments.acts, ACTS_PER_SITTING):
            audit = sitting(home, chance, min(ACTS_PER_SITTING, arguments.acts - done))
            faults += audit.faults
            checked += audit.checked
        if not originals <= digests(home):
            faults.append("A recording was changed or lost.")
    print(f"Seed {arguments.seed}: {arguments.acts} acts, {len(faults)} faults, {dict(checked)}")
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
