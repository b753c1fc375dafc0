"""What the feed hands to the renderer."""

from dataclasses import dataclass

from evstudio.recordings.sensor import Sensor
from evstudio.widgets.common.spacetime.ring import Points

CODES = 2048
"""A vertex's code is `polarity + 2 · channel + 8 · class`."""


def period_us(span_us: int) -> int:
    """A vertex's phase is its time as a share of this period, from the period's last start.

    float32 cannot hold the clock. This origin moves on by itself, so no vertex is ever rewritten,
    and a period of two spans or more leaves no doubt about an event's age.
    """
    return 2 << span_us.bit_length()


@dataclass(frozen=True, eq=False)
class Delta:
    """How the points change when the playhead moves to `stop`.

    `older` and `newer` hold, for each tier, the points that enter at that end of the span. Tiers
    before `level` are not held. With `fresh`, nothing that was held before is kept. `total`
    counts every event in the span, held or not.
    """

    sensor: Sensor
    span_us: int
    stop: int
    total: int
    level: int
    fresh: bool
    older: list[list[Points]]
    newer: list[list[Points]]

    @property
    def start(self) -> int:
        return self.stop - self.span_us
