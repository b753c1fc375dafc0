"""Keeping kernels on disk, and loading them without starting the compiler."""

from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba's own first imports all that it can compile, which is a third of a short command.

        Stored machine code needs only the runtime. A kernel that reduces or searches an array
        through NumPy still brings in SciPy, so those that open files do without.
        """
        rtsys.initialize(context)
        with suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk only means compiling again next time.
            self._save_overload(signature, compiled)


def on_disk(dispatcher: Any) -> Any:
    """What `numba.njit` gave, as with `cache=True`."""
    with suppress(RuntimeError):  # No folder can be written, so each process compiles for itself.
        dispatcher._cache = _Cache(dispatcher.py_func)
    return dispatcher
