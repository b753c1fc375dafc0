"""Which takes go to train/ and which to test/."""

import math
from collections import defaultdict
from fractions import Fraction

from evstudio.devices.protocols.protocol import Protocol, Split, Stimulus
from evstudio.jobs.errors import InputError
from evstudio.recordings.dataset import held_out
from evstudio.recordings.names import digest


def stimulus_splits(protocol: Protocol, stimuli: list[Stimulus]) -> list[Split | None]:
    """The side that each stimulus is on as a whole. None leaves it to `repeat_splits`.

    A folder's images are drawn within each class, so that no picture is on both sides.
    """
    splits, share = [stimulus.split for stimulus in stimuli], protocol.test_share
    if not share:
        # Training reads train/ alone once there is one.
        return [split or "train" for split in splits] if any(splits) else splits
    classes = defaultdict(list)
    for index in range(len(protocol.stimuli), len(stimuli)):
        if splits[index] is None:
            classes[stimuli[index].class_].append(index)
    for class_, members in classes.items():
        if share < 1 and len(members) > 1:
            members.sort(key=lambda index: digest(protocol.seed, class_, stimuli[index].name))
            tested = held_out(len(members), share)
            for rank, index in enumerate(members):
                splits[index] = "test" if rank < tested else "train"
    return splits


def repeat_splits(protocol: Protocol, condition: str) -> list[Split | None]:
    """Repeat r is tested where ⌊r · share + u⌋ steps up, with u drawn from 0 to 1 by the seed.

    So the test takes are spread evenly through the repeats, and more repeats move none of them.
    """
    if protocol.test_share in (0, 1):
        return ["test" if protocol.test_share else None] * protocol.repeats
    # As a fraction, so that a fifth of 60 is always 12.
    tested, of = Fraction(protocol.test_share).limit_denominator(10**6).as_integer_ratio()
    smaller = min(tested, of - tested)
    needed = math.ceil(of / smaller) if smaller else 10**6
    if protocol.repeats < needed:
        raise InputError(
            f"test_share: To put {protocol.test_share:g} of “{condition}” in test/ and the rest "
            f"in train/ takes at least {needed} repeats, not {protocol.repeats}."
        )
    u = digest(protocol.seed, condition) % of
    return [
        "test" if (repeat * tested + u) % of < tested else "train"
        for repeat in range(1, protocol.repeats + 1)
    ]
