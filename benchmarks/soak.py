"""`python -m benchmarks.soak [MINUTES]` looks for growth in memory, threads, processes and files.

Each round watches a live camera, records a take, opens it, plays two other recordings, and deletes
the take. The camera replays a simulated recording. It stays connected for the first half of the
time, and is connected anew in each round of the second. Children are counted too.
"""

import argparse
import shutil
import statistics
import time
from contextlib import suppress
from pathlib import Path

import psutil
from PySide6.QtCore import QObject

from benchmarks.sitting import choose_camera, idle, scratch_home, sit_down
from evstudio.simulation.discs import write_sample

COLUMNS = ("Window, MB", "Children, MB", "Threads", "Processes", "Open files", "Qt objects")
LINES = 10


def census(window) -> list[float]:
    own = psutil.Process()
    counts = [own.memory_info().rss / 1e6, 0, own.num_threads(), 1, own.num_fds()]
    for child in own.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            more = 0, child.memory_info().rss / 1e6, child.num_threads(), 1, child.num_fds()
            counts = [a + b for a, b in zip(counts, more, strict=True)]
    return [*counts, len(window.findChildren(QObject))]


def play(user, path: Path, workspace: str) -> None:
    user.bench.actions[workspace].trigger()
    user.window.open_path(path)
    user.wait(lambda: (whole := user.bench.whole.get()) and whole.path == path)
    user.bench.playhead.play()
    idle(1)
    user.bench.playhead.pause()


def record(user, replayed: Path, reconnect: bool) -> Path:
    actions, session = user.bench.actions, user.window.record.session
    actions["go_record"].trigger()
    if session.capture and reconnect:
        actions["connect"].trigger()
        user.wait(lambda: not session.capture)
    if not session.capture:
        choose_camera(user, f"replay:{replayed}")
        actions["connect"].trigger()
    user.wait(actions["take"].isEnabled)
    idle(3)
    earlier = len(session.takes.get())
    actions["take"].trigger()
    user.wait(lambda: session.take)
    idle(2)
    actions["take"].trigger()
    user.wait(lambda: len(session.takes.get()) > earlier)
    return session.takes.get()[0].path


def soak(home: Path, minutes: float) -> list[tuple[float, list[float]]]:
    first, second, takes = home / "first.aedat4", home / "second.aedat4", home / "takes"
    for seed, path in enumerate((first, second)):
        write_sample(path, seconds=2, seed=seed)
    user = sit_down()
    user.window.record.takes.plan.change(folder=str(takes))
    play(user, first, "go_view")
    rounds, start = [], time.monotonic()
    while (minute := (time.monotonic() - start) / 60) < minutes:
        take = record(user, first, reconnect=minute > minutes / 2)
        for path, workspace in (take, "go_view"), (second, "go_label"), (first, "go_view"):
            play(user, path, workspace)
        shutil.rmtree(takes)
        rounds.append((minute, census(user.window)))
        print(f"{minute:5.1f} min", *(f"{count:6.0f}" for count in rounds[-1][1]), flush=True)
    user.close()
    print(f"Processes left after closing: {len(psutil.Process().children(recursive=True))}\n")
    return rounds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", type=float, nargs="?", default=20)
    minutes = parser.parse_args().minutes
    with scratch_home() as home:
        rounds = soak(home, minutes)
    print(f"| Median up to minute | Rounds | {' | '.join(COLUMNS)} |")
    print("|--:" * (len(COLUMNS) + 2) + "|")
    for line in range(LINES):
        if part := [counts for minute, counts in rounds if int(LINES * minute / minutes) == line]:
            medians = (f"{statistics.median(column):.0f}" for column in zip(*part, strict=True))
            print(f"| {(line + 1) * minutes / LINES:g} | {len(part)} | {' | '.join(medians)} |")


if __name__ == "__main__":
    main()
