"""The one executor for batches and sweeps: this machine's processes, or a Dask cluster."""

from collections.abc import Callable, Sequence
from pathlib import Path

from evstudio.jobs.batch import Batch
from evstudio.jobs.errors import InputError
from evstudio.jobs.installation import missing_extra
from evstudio.jobs.processes import on_processes
from evstudio.jobs.progress import SILENT, Progress


def run_batch[Item, Result](
    work: Callable[[Item, Progress], Result],
    items: Sequence[Item],
    finished: Callable[[int, Result | InputError], object],
    scheduler: str | None = None,
    progress: Progress = SILENT,
    *,
    reads: Sequence[Path] = (),
    writes: Path | None = None,
) -> None:
    """`work` on each item. `finished` is told each one's index and outcome, on this thread.

    Bad input, or a process that dies, is that item's outcome, and the others go on unless
    `finished` raises. However this ends, the work has stopped by then.

    `work` is a function of a module, or a `partial` of one, and its paths are absolute. A cluster
    is refused unless its workers see the files that it `reads`, and the folder that it `writes`.
    """
    progress.report(0)
    batch = Batch(work, items)
    if scheduler:
        try:
            from evstudio.jobs.cluster import on_cluster
        except ModuleNotFoundError as error:
            raise InputError(missing_extra("A cluster needs Dask", "dask")) from error
        workers = on_cluster(batch, scheduler, reads, writes)
    else:
        workers = on_processes(batch)
    with workers:
        for index, outcome in batch.outcomes(progress):
            finished(index, outcome)
    progress.check()
