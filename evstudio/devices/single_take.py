"""Recording one take, from start to end."""

import time
from pathlib import Path

from evstudio.devices.capture import Capture
from evstudio.devices.takes import Take, TakeOrder
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Cancelled, Progress

_POLL_S = 0.02


def record(
    camera: str, seconds: float | None, out: str | Path, progress: Progress = SILENT
) -> Take:
    """Record `seconds` from the camera that the SPEC names; with None, until Ctrl-C.

    Cancelling ends the take early and returns it. Ctrl-C during a timed take closes the take and
    then goes on to interrupt the caller. A fault raises, and keeps what was recorded.
    """
    with Capture(camera, only_take=TakeOrder.checked(out, seconds)) as capture:
        try:
            while (status := capture.status).state != "ended":
                if take := status.take:
                    step = f"Recording: {take.seconds:.1f} s, {take.events:,} events"
                    progress.report(take.seconds / seconds if seconds else 0, step)
                else:
                    progress.report(0, "Opening the camera")
                time.sleep(_POLL_S)
        except Cancelled:
            pass
        except KeyboardInterrupt:
            if seconds is not None:
                raise
    status = capture.status
    if status.finished and not status.finished[0].failed:
        return status.finished[0]
    if status.error:
        raise InputError(status.error)
    raise Cancelled
