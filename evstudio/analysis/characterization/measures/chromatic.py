"""Events against the colour that is added to one side of an edge (El Arja 3.5.5)."""

from collections.abc import Sequence

import numpy as np

from evstudio.analysis.characterization.curves import (
    COUNT,
    Curve,
    curves_over,
    grid,
    length_notes,
    require,
    table_of,
)
from evstudio.analysis.characterization.figures import Plot, Result
from evstudio.analysis.characterization.tallies import PREFIXES, label, tallies_of
from evstudio.analysis.characterization.trials import Scope, Trial
from evstudio.jobs.parameters import Parameters
from evstudio.jobs.progress import Progress

METHOD = (
    "An edge sweeps the region while more and more of a colour is mixed into one of its sides. All "
    "events in the region are counted, by channel and polarity. Each point is a mean over repeats, "
    "with a 95% Student interval. The result for a colour is the channel whose count changes most "
    "from the least share added to the greatest, and that change."
)

ADDED = "Share added (0 to 1)"


def measure(
    trials: Sequence[Trial], settings: Parameters, scope: Scope, progress: Progress
) -> Result:
    require(trials, ("added_colour", "added"), shares=["added"])
    tallies = tallies_of(trials, scope, progress)
    curves = curves_over(tallies, "added", ["added_colour"], following=["stimulus"])
    figures = [
        grid(
            polarity.upper() if polarity else "Events",
            f"Each channel's {f'{polarity.upper()} ' if polarity else ''}events against the share "
            "of the added colour, with 95% intervals over repeats.",
            [Plot(_title(c), ADDED, COUNT, c.counts_by_channel(polarity)) for c in curves],
        )
        for polarity in PREFIXES
    ]
    return Result(
        {"curves": [curve.to_json() for curve in curves]},
        {_title(curve): _greatest_change(curve) for curve in curves[:5]},
        figures,
        [table_of("By added colour", ADDED, curves)],
        length_notes(tallies),
    )


def _title(curve: Curve) -> str:
    others = dict(curve.shared)
    return f"Adding {others.pop('added_colour')}, {label(others)}".removesuffix(", ")


def _greatest_change(curve: Curve) -> str:
    """The channel whose count changes most from the least added to the most."""
    if len(curve.points) < 2:
        return "one share so far"
    changes = {
        s.name: float(np.diff(np.asarray(s.y)[[0, -1]])[0]) for s in curve.counts_by_channel()
    }
    name = max(changes, key=lambda name: abs(changes[name]))
    return f"{name} changes most, by {changes[name]:+,.0f} events"
