"""Recording a plan into a folder, take by take, from wherever it was left."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import Literal

from evstudio.devices.protocols import preflight
from evstudio.devices.protocols.doubts import Outcomes
from evstudio.devices.protocols.lab import Lab
from evstudio.devices.protocols.manifest import Manifest
from evstudio.devices.protocols.outcome import Phase, RunState
from evstudio.devices.protocols.plan import Plan, PlannedTake
from evstudio.devices.protocols.planning import within
from evstudio.devices.protocols.protocol import Protocol
from evstudio.devices.protocols.protocol_file import save_protocol
from evstudio.devices.protocols.repeatability import histogram_of, repeatability
from evstudio.devices.protocols.run_folder import Entry, RunFolder
from evstudio.devices.protocols.run_terms import Terms, lab_words
from evstudio.devices.protocols.taking import TakeFailed, Taking
from evstudio.devices.rigs.rig import Rig, RigError, Stopped
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Progress

Reference = Literal["home", "zero"]

_POLL_S = 0.01


class Run:
    """Reads what is done in `out`, and touches nothing before `run`.

    One thread calls `run`. Any thread may read `state`, and call `pause`, `resume` and `abort`.
    """

    def __init__(self, plan: Plan, out: Path | str) -> None:
        self.plan, self.out = plan, Path(out).absolute()
        self._folder = RunFolder(self.out)
        self._terms = Terms.of_plan(plan)
        self._manifest = Manifest(plan, self.out)
        self._again: set[str] = set()
        self._pause, self._abort = threading.Event(), threading.Event()
        self._progress = Progress()
        self._phase: Phase = "ready"
        self._step = ""
        self._seconds_left: float | None = None
        self._read_folder()

    @staticmethod
    def protocol_of(folder: Path | str) -> Protocol | None:
        """The protocol that a folder was started with."""
        terms = Terms.of_folder(RunFolder(Path(folder)))
        return terms.protocol if terms else None

    @property
    def state(self) -> RunState:
        phase = "pausing" if self._phase == "running" and self._pause.is_set() else self._phase
        done = self._outcomes.judged()
        return RunState(
            phase, len(self.plan.takes), done, self._step, self._seconds_left, self._warnings
        )

    @property
    def remaining(self) -> list[PlannedTake]:
        """What the next `run` records."""
        kept = self._entries.keys() - self._again
        return [take for take in self.plan.takes if str(take.path) not in kept]

    @property
    def recorded_with(self) -> str | None:
        """The kind of lab that the finished takes come from, in `lab_words`."""
        terms = Terms.of_folder(self._folder)
        return terms.lab if terms and self._entries else None

    def tidy(self) -> None:
        """Complete what a kill left undone, with no lab. Refused if another run has the folder."""
        if self._folder.own.is_dir():
            with self._folder.held():
                self._read_folder()
                if self._entries:
                    self._write_manifest()

    def pause(self) -> None:
        """Hold after the take in progress."""
        self._pause.set()

    def resume(self) -> None:
        self._pause.clear()

    def abort(self) -> None:
        """Stop the rig at once, and drop the take in progress. `run` raises `Cancelled`."""
        if self._phase != "ended":
            self._abort.set()
            self._progress.cancel()

    def retake(self, paths: Iterable[str | PurePath]) -> None:
        """Have the next `run` make these finished takes again. Paths count from the folder."""
        chosen = {PurePath(path).as_posix() for path in paths}
        if unknown := chosen - self._entries.keys():
            raise InputError(f"{min(unknown)} is not a finished take in {self.out}.")
        self._again |= chosen

    def run(
        self, lab: Lab, progress: Progress = SILENT, reference: Reference | None = None
    ) -> None:
        """Record all that remains. However it ends, a later call or `Run` goes on from there.

        `reference` homes or zeroes the rig, once all else is checked. The rig's own Stop
        raises `Stopped`.
        """
        self._progress = progress = Progress() if progress is SILENT else progress
        if self._abort.is_set():
            progress.cancel()
        self._phase, self._step = "running", "Checking the rig, the camera and the disk"
        try:
            with _stopping_on_cancel(lab.rig, progress):
                self._check(lab, progress)
                if not reference:
                    preflight.check_rig(lab.rig, self.plan)
                with self._folder.held():
                    if reference:
                        progress.report(0, "Finding the rig's zero")
                        (lab.rig.home if reference == "home" else lab.rig.zero)()
                        preflight.check_rig(lab.rig, self.plan)
                    self._begin()
                    try:
                        self._record_remaining(lab, progress)
                    finally:
                        with suppress(OSError):  # A full disk must not hide the first cause.
                            self._write_manifest()
                    repeatability(self.out, progress.part(1, 1))
        finally:
            self._phase, self._step, self._seconds_left = "ended", "", None
            self._pause.clear()
            self._abort.clear()

    def _read_folder(self) -> None:
        entries, outcomes = self._folder.entries(), Outcomes()
        preflight.check_folder(self._folder, self.plan, self._terms, entries)
        for entry in entries.values():
            outcomes.add(entry)
        self._entries, self._outcomes = entries, outcomes
        self._warnings = tuple({text: None for one in entries.values() for text in one.warnings})

    def _check(self, lab: Lab, progress: Progress) -> None:
        rig_counts = self.plan.needs_rig or lab.owns_rig
        words = lab_words(lab.camera.sensor.simulated, lab.rig.simulated if rig_counts else None)
        self._terms = self._terms.model_copy(update={"lab": words})
        self._read_folder()
        remaining = self.remaining
        preflight.check_lab(lab, remaining, progress)
        preflight.check_disk(self.out, self.plan.bytes * len(remaining) / len(self.plan.takes))

    def _begin(self) -> None:
        self._read_folder()  # Another run may have had the folder until a moment ago.
        kept = self.out / preflight.PROTOCOL_FILE
        changed = Terms.of_folder(self._folder) != self._terms
        if changed:
            self._terms.save(self._folder)
        if changed or not kept.exists():
            save_protocol(self.plan.protocol, kept)
        self._write_manifest()

    def _write_manifest(self) -> None:
        self._manifest.write(self._entries, self._outcomes.judged())

    def _record_remaining(self, lab: Lab, progress: Progress) -> None:
        remaining, total = self.remaining, len(self.plan.takes)
        before, spent_s = total - len(remaining), 0.0

        def say(step: str) -> None:
            self._step = f"Take {before + number + 1:,} of {total:,}, {planned.condition}: {step}"
            progress.report((before + number) / total, self._step)

        taking = Taking(self.plan, lab, say)
        if not lab.simulated:
            self._seconds_left = within(self.plan, lab.rig.limits).seconds * len(remaining) / total
        for number, planned in enumerate(remaining):
            if self._hold_while_paused(lab.rig, progress):
                taking = Taking(self.plan, lab, say)  # The rig's settings may have been changed.
            began = time.perf_counter()
            self._record(taking, planned)
            spent_s += time.perf_counter() - began
            self._seconds_left = spent_s / (number + 1) * (len(remaining) - number - 1)

    def _record(self, taking: Taking, planned: PlannedTake) -> None:
        """A flawed take is kept until a better one is whole. A failed one never enters the set."""
        path, failure = str(planned.path), None
        for _ in range(1 + self.plan.protocol.retakes):
            draft = self._folder.new_draft(path)
            try:
                take, journey = taking.record(planned, draft)
            except TakeFailed as error:
                aside = self._folder.set_aside(draft)
                failure = f"{path} failed. {error} What there is of it is in {aside}."
                continue
            except BaseException:
                self._folder.discard(draft)
                raise
            entry, failure = taking.describe(planned, take, journey), None
            self._keep(entry)
            if not entry.flaw:
                return
        if failure:
            raise InputError(failure)

    def _keep(self, entry: Entry) -> None:
        self._folder.keep(entry)
        self._entries[entry.path] = entry
        self._again.discard(entry.path)
        self._outcomes.add(entry)
        self._warnings = tuple(dict.fromkeys((*self._warnings, *entry.warnings)))
        self._manifest.add(entry)
        if self.plan.protocol.repeats > 1:
            histogram_of(self._folder, entry)

    def _hold_while_paused(self, rig: Rig, progress: Progress) -> bool:
        if not self._pause.is_set():
            return False
        self._phase, self._step = "paused", "Paused"
        while self._pause.is_set():
            progress.check()
            rig.wait(0)  # The rig's Stop ends a paused run too.
            time.sleep(_POLL_S)
        self._phase = "running"
        return True


@contextmanager
def _stopping_on_cancel(rig: Rig, progress: Progress) -> Iterator[None]:
    """A cancel must reach a rig that is moving, while this thread waits for it."""
    over, braked = threading.Event(), threading.Event()

    def watch() -> None:
        while not progress.cancelled:
            if over.wait(_POLL_S):
                return
        braked.set()
        rig.stop()

    watcher = threading.Thread(target=watch, name="run", daemon=True)
    watcher.start()
    try:
        yield
    except Stopped:
        progress.check()
        raise
    finally:
        over.set()
        watcher.join()
        if braked.is_set():
            # A stop that found no call in progress would end the rig's next one instead.
            with suppress(RigError):
                rig.wait(0)
