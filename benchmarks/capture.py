"""`python -m benchmarks.capture` records a fast camera, with the live view on, and checks the take.

The camera is a looped replay of the benchmarks' simulated sample, sped up. It is decoded on the
same cores. Unlike a real camera it can wait, so falling behind it by 0.25 s counts as a failure.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import evstudio
from benchmarks.data import sample_events
from evstudio import Events
from evstudio.analysis.pictures import draw
from evstudio.devices import Capture, Take
from evstudio.recordings.formats.aedat4.writer import Aedat4Writer
from evstudio.recordings.meta import read_meta
from evstudio.recordings.streams import Batch

VIEW_HZ = 30
MAX_BACKLOG_S = 0.25


def _write_lap(path: Path, rate_hz: float) -> Events:
    sample = sample_events()
    t = (sample.t - sample.t[0]) * (int(len(sample) / rate_hz * 1e6) - 1)
    lap = Events(t // (sample.t[-1] - sample.t[0]), sample.x, sample.y, sample.p, sample.sensor)
    with Aedat4Writer(path, lap.sensor) as writer:
        writer.write(Batch(lap))
    return lap


def _record(source: Path, out: Path, seconds: float) -> tuple[Take, float, float]:
    """The take, the worst backlog in seconds, and the pictures drawn a second meanwhile."""
    with evstudio.open(source) as recording:
        draw(recording, recording.t_last)  # Loads the kernels.
    worst_s, drawn_at = 0.0, []
    with Capture(f"replay:{source}", loop=True) as capture:
        capture.start_take(out, seconds)
        while not ((status := capture.status).finished or status.error):
            worst_s = max(worst_s, status.backlog_s)
            if (live := capture.live) and status.take and status.take.seconds < seconds:
                draw(live, live.now - 1)
                drawn_at.append(time.perf_counter())
            time.sleep(-time.perf_counter() % (1 / VIEW_HZ))
    if status.error:
        sys.exit(status.error)
    return status.finished[0], worst_s, (len(drawn_at) - 1) / (drawn_at[-1] - drawn_at[0])


def _is_exact(path: Path, lap: Events, seconds: float) -> bool:
    """Whether the take holds every event of the laps in its span of time, and no other."""
    period_us = int(lap.t[-1]) + 1

    def count_before(t: int) -> int:
        return t // period_us * len(lap) + int(lap.t.searchsorted(t % period_us))

    start = read_meta(path).take["start"]
    first = count_before(start)
    with evstudio.open(path) as recording:
        for batch in recording.batches():
            laps, at = np.divmod(np.arange(first, first + len(batch.events)), len(lap))
            t = lap.t[at] + laps * period_us
            if batch.events != Events.trusted(t, lap.x[at], lap.y[at], lap.p[at], lap.sensor):
                return False
            first += len(at)
    return first == count_before(start + round(seconds * 1e6))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="the take's length")
    parser.add_argument("--millions", type=float, default=12, help="million events a second")
    parser.add_argument("--folder", type=Path, help="on the disk to try (about 3 GB are needed)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        source = Path(folder, "source.aedat4")
        lap = _write_lap(source, options.millions * 1e6)
        take, worst_s, view_hz = _record(source, Path(folder, "take.aedat4"), options.seconds)
        exact = _is_exact(take.path, lap, options.seconds)
    cells = {
        "Seconds": f"{take.seconds:g}",
        "Events": f"{take.events:,}",
        "Million a second": f"{take.events / take.seconds / 1e6:.2f}",
        "GB": f"{take.bytes / 1e9:.2f}",
        "Gaps": str(len(take.gaps)),
        "Exact": "yes" if exact else "NO",
        "Worst backlog, s": f"{worst_s:.3f}",
        "Pictures a second": f"{view_hz:.1f}",
    }
    for row in (cells, ["--:"] * len(cells), cells.values()):
        print(f"| {' | '.join(row)} |")
    if not exact or take.gaps or worst_s > MAX_BACKLOG_S:
        sys.exit("The capture did not keep up.")


if __name__ == "__main__":
    main()
