"""Timing our code beside a peer's, in one run."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One line of the table. Speeds are in `unit`, where more is better."""

    work: str
    unit: str
    ours: float
    peer_name: str
    peer: float
    target: float | None = None


def best_seconds(*works: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each work's best time. They take turns, after a warm-up, so that load hits all alike."""
    for work in works:
        work()
    best = [float("inf")] * len(works)
    for _ in range(rounds):
        for index, work in enumerate(works):
            start = time.perf_counter()
            work()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def race(
    work: str,
    events: int,
    ours: Callable[[], object],
    peers: dict[str, Callable[[], object]],
    target: float | None = None,
    rounds: int = 5,
) -> Row:
    """Our speed on so many events, beside the fastest of the peers."""
    own, *others = best_seconds(ours, *peers.values(), rounds=rounds)
    seconds, name = min(zip(others, peers, strict=True))
    return Row(work, "M events/s", events / own / 1e6, name, events / seconds / 1e6, target)
