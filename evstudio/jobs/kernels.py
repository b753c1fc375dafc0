"""Compiled loops, and the threads that run them side by side."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from functools import cache
from itertools import pairwise
from typing import Any, cast

import numba
from threadpoolctl import ThreadpoolController

from evstudio.jobs.kernel_cache import on_disk

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

# numba's own `parallel` aborts the process when two threads enter it without TBB or OpenMP.
_pool = ThreadPoolExecutor(max(CORES - 1, 1), thread_name_prefix="kernel")


def _compiled(function: Callable[..., Any], **options: object) -> Any:
    return on_disk(numba.njit(nogil=True, error_model="numpy", **options)(function))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    return cast(Function, _compiled(function))


def float_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A `kernel` whose float sums may be reordered, which lets them use vector instructions."""
    return cast(Function, _compiled(function, fastmath={"reassoc", "contract", "nsz", "arcp"}))


def leaf_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A `kernel` that makes no arrays, and so need not count references at each call it makes."""
    return cast(Function, _compiled(function, _nrt=False))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of a kernel's inner loop, where a call would cost more than the work."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(forceinline=True, error_model="numpy", **options)(function))


def spliced[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel between others. Compiled by itself, it would compile all that it calls once more."""
    return cast(Function, numba.njit(inline="always")(function))


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401 (it brings a BLAS of its own, which must be loaded to be seen)

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS then rounds alike on any number of cores, and no idle thread spins on a kernel's."""
    limit: AbstractContextManager[Any] = _libraries().limit(limits=1, user_api="blas")
    return limit


def shares(count: int, at_least: int) -> list[slice]:
    """Cut `count` items into one slice per core, unless that leaves fewer than `at_least` each."""
    parts = max(1, min(CORES, count // at_least))
    bounds = [count * part // parts for part in range(parts + 1)]
    return [slice(start, stop) for start, stop in pairwise(bounds)]


def side_by_side[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """`work` on each item, on all cores. The caller takes on what no other thread has started."""
    if len(items) < 2 or CORES == 1:
        return [work(item) for item in items]
    futures = [_pool.submit(work, item) for item in items[1:]]
    try:
        first = work(items[0])
        stolen = {
            index: work(items[index + 1])
            for index in reversed(range(len(futures)))
            if futures[index].cancel()
        }
        rest = [stolen[i] if i in stolen else future.result() for i, future in enumerate(futures)]
    except BaseException:
        wait([future for future in futures if not future.cancel()])
        raise
    return [first, *rest]


def overlapped[Item](work: Callable[[Item], object], items: Iterable[Item]) -> None:
    """`work` on each item in turn, on another thread, while this one gets the next."""
    with ThreadPoolExecutor(1, thread_name_prefix="overlapped") as pool:
        busy = None
        for item in items:
            if busy:
                busy.result()
            busy = pool.submit(work, item)
        if busy:
            busy.result()
