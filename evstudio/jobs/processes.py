"""A batch on this machine: begun in this process, and taken over by workers if it lasts.

Workers are fresh interpreters, since multiprocessing would fork, or run the user's script again.
"""

import operator
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any, cast

from evstudio.jobs import kernels
from evstudio.jobs.batch import GRACE_S, TICK_S, Batch, Fault, Uplink, attempt
from evstudio.jobs.errors import InputError
from evstudio.jobs.installation import child
from evstudio.jobs.progress import Progress

HEAD_START_S = 2.0
"""A batch that ends sooner starts no process."""


@contextmanager
def on_processes(batch: Batch) -> Iterator[None]:
    crew = _Crew(batch)
    try:
        crew.start()
        yield
    finally:
        crew.stop()


def in_worker[Result](
    job: Callable[[Uplink], Result], hear: Callable[[Any], object], cores: int, progress: Progress
) -> Result:
    """One job in a process of its own, which has ended when this does. Its errors are raised here.

    `hear` is given what the job tells, on this thread. Once a job has told something, it has
    `GRACE_S` to tidy up after a cancel.
    """
    progress.check()
    worker, news = _Worker(cores), queue.SimpleQueue[object]()

    def ask() -> object:
        return worker.ask(operator.call, news.put) or worker.ask(job, news.put)

    with worker.process, ThreadPoolExecutor(1, "worker") as thread:
        answer = thread.submit(ask)
        try:
            while not (answer.done() and news.empty()):
                progress.check()
                with suppress(queue.Empty):
                    latest, worker.busy = news.get(timeout=TICK_S), True
                    hear(latest)
        finally:
            worker.dismiss()
            worker.end(GRACE_S)
    match outcome := answer.result():
        case Fault(error) | (InputError() as error):
            raise error
    return cast(Result, outcome)


class _Crew:
    """A thread for each core feeds one worker. The first does items itself until one is ready."""

    _relieved = False

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        count = min(kernels.CORES, len(batch.items))
        self._cores = kernels.CORES // max(count, 1)
        self._threads = [
            threading.Thread(target=self._feed, args=(number == 0,), name="batch", daemon=True)
            for number in range(count)
        ]
        self._own_index = 0
        self._own_progress = Progress(lambda fraction, _: batch.advance(self._own_index, fraction))
        self._workers: list[_Worker] = []
        self._hiring = threading.Lock()

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        with self._hiring:
            self._batch.stopped.set()
        self._own_progress.cancel()
        for worker in self._workers:
            worker.dismiss()
        deadline = time.monotonic() + GRACE_S
        for worker in self._workers:
            worker.end(deadline - time.monotonic())
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join()

    def _feed(self, first: bool) -> None:
        batch = self._batch
        with batch.guarded():
            if first:
                while not self._relieved and (index := batch.take()) is not None:
                    self._own_index = index
                    batch.finish(index, attempt(batch.work, batch.items[index], self._own_progress))
            else:
                batch.stopped.wait(HEAD_START_S)
            while worker := self._hire():
                with worker.process:
                    self._employ(worker)

    def _hire(self) -> _Worker | None:
        with self._hiring:
            if self._batch.stopped.is_set() or not self._batch.waiting:
                return None
            self._workers.append(_Worker(self._cores))
            return self._workers[-1]

    def _employ(self, worker: _Worker) -> None:
        """Until no item is left, or the worker dies."""
        batch = self._batch
        if death := worker.ask(batch.work, lambda fraction: None):
            raise InputError(f"A worker could not start. {death}")
        self._relieved = True
        while worker.process.poll() is None and (index := batch.take()) is not None:
            worker.busy = True
            batch.finish(index, worker.ask(batch.items[index], partial(batch.advance, index)))
            worker.busy = False
        worker.dismiss()


class _Worker:
    def __init__(self, cores: int) -> None:
        self.busy = False
        # Its own session or group keeps the terminal's Ctrl-C away: the parent decides.
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        self.process = subprocess.Popen(
            **child("evstudio.jobs.worker_process", str(cores)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            creationflags=flags,
        )
        self._requests = cast(IO[bytes], self.process.stdin)
        self._answers = cast(IO[bytes], self.process.stdout)

    def ask(self, request: object, hear: Callable[[Any], object]) -> object:
        try:
            pickle.dump(pickle.dumps(request), self._requests)
            self._requests.flush()
            while True:
                final, answer = pickle.load(self._answers)
                if final:
                    return answer
                hear(answer)
        except EOFError, OSError, ValueError, pickle.UnpicklingError:
            self.end(GRACE_S)
            self.dismiss()
            code = self.process.returncode
            cause = f"signal {-code}" if code < 0 else f"exit status {code}"
            return InputError(f"The worker stopped unexpectedly ({cause}). Did memory run out?")

    def dismiss(self) -> None:
        """The end of its input cancels its work."""
        if not self.busy:
            self.process.kill()
        with suppress(OSError):
            self._requests.close()

    def end(self, within_s: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(within_s)
        self.process.kill()
        self.process.wait()
