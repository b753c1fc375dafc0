"""Processes for library code that a damaged file can crash, hang or make swallow all memory.

They start on first use and serve every file. This module is also what they run, so it stays light.
"""

import atexit
import faulthandler
import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from evstudio.jobs.errors import InputError
from evstudio.jobs.installation import child

SECONDS = 20.0
"""The time that a call may take, unless it asks for more."""

MEMORY_BYTES = 2**31
"""What a worker may use. Only Linux enforces it."""

_PIPE_BYTES = 2**20


class Failed(Exception):
    """The library raised an error."""


class Died(Failed):
    """The library crashed, or ran out of time."""


class Worker:
    """Runs one call at a time. Any thread may use it."""

    _process: subprocess.Popen[bytes] | None

    def __init__(self) -> None:
        self._forget()
        atexit.register(self._stop)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget)

    def call(self, function: str, *arguments: object, seconds: float = 0) -> Any:
        """The result of the `module:function` of this package. An `InputError` is raised here."""
        request = function, arguments, SECONDS + seconds
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._stop()
                self._process = _start()
            assert self._process.stdin is not None
            assert self._process.stdout is not None
            try:
                pickle.dump(request, self._process.stdin)
                self._process.stdin.flush()
                error, result = pickle.load(self._process.stdout)
            except BaseException as interruption:
                self._stop()  # Its answer must not be taken for the next call's.
                if isinstance(interruption, EOFError | OSError | pickle.UnpicklingError):
                    raise Died("the library that reads it crashed or hung") from None
                raise
        if error:
            raise (InputError if error == "input" else Failed)(result)
        return result

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._process = None


WORKERS = Worker(), Worker()


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        **child(__name__, OPENBLAS_NUM_THREADS="1"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        pipesize=_PIPE_BYTES,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def serve() -> None:
    """Answer calls until the caller is gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the answers.
    _limit_memory(MEMORY_BYTES)
    while True:
        try:
            name, arguments, seconds = pickle.load(sys.stdin.buffer)
        except EOFError:
            os._exit(0)  # HDF5 crashes if it closes a Python file while Python shuts down.
        function = pkgutil.resolve_name(f"{__package__}.{name}")
        # This timer is a C thread, so it ends a library that never returns to Python.
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            answer: tuple[str | None, Any] = None, function(*arguments)
        except InputError as error:
            answer = "input", str(error)
        except Exception as error:
            answer = "library", " ".join(str(error).split())[:200] or type(error).__name__
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(answer, answers, protocol=5)
        answers.flush()
        del answer


def _limit_memory(size: int) -> None:
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        if hard == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (size, hard))


if __name__ == "__main__":
    serve()
