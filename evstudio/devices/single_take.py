"""Recording one take, from start to end."""

import time
from pathlib import Path

from evstudio.devices.capture import Capture
from evstudio.devices.naming import DEFAULT_PATTERN, SUFFIX
from evstudio.devices.takes import Take, TakeOrder
from evstudio.jobs.errors import InputError
from evstudio.jobs.progress import SILENT, Cancelled, Progress
from evstudio.recordings.camera_settings import CameraSettings

_POLL_S = 0.02


def record(
    camera: str,
    seconds: float | None,
    out: str | Path,
    progress: Progress = SILENT,
    *,
    settings: CameraSettings | None = None,
    threshold: float | None = None,
    lighting: str = "",
    notes: str = "",
    pattern: str | None = None,
) -> Take:
    """Record `seconds` from the camera that the SPEC names; with None, until Ctrl-C.

    If `out` is a folder, the take is named by `pattern`. `threshold` sets a DAVIS's On and Off
    biases, on top of `settings`. Settings that the camera refuses raise before anything is made.

    Cancelling ends the take early and returns it. Ctrl-C during a timed take closes the take and
    then goes on to interrupt the caller. A fault raises, and keeps what was recorded.
    """
    order = TakeOrder.checked(out, seconds, lighting, notes, _pattern_for(Path(out), pattern))
    with Capture(camera, settings=settings, threshold=threshold, only_take=order) as capture:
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


def _pattern_for(out: Path, pattern: str | None) -> str | None:
    if out.suffix == SUFFIX and pattern is not None:
        raise InputError(f"A pattern names takes in a folder, but {out} names a file.")
    if pattern is None and out.suffix != SUFFIX and (out.is_dir() or not out.suffix):
        return DEFAULT_PATTERN
    return pattern
