"""Keeping kernels on disk, and loading them without starting the compiler."""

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
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def on_disk(dispatcher: Any) -> Any:
    """What `numba.njit` gave, as with `cache=True`."""
    dispatcher._cache = _Cache(dispatcher.py_func)
    return dispatcher
