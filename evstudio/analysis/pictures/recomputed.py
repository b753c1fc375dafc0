"""Where a detector's asynchronous engine has to work for the window's events."""

import numpy as np

from evstudio.analysis.pictures.layers import Layer, nonzero, pixels_of
from evstudio.analysis.pictures.looks import Moment
from evstudio.jobs.errors import InputError

_STRONGEST = 0.45


def recomputed_layer(moment: Moment) -> Layer:
    """The more layers were redone at a pixel, the stronger its colour. The events lie on top."""
    if moment.learned is None:
        raise InputError("The recomputed mode needs a detector.")
    shares = moment.learned.recomputed(moment.events, moment.start, moment.t)
    palette = moment.palette
    redone, cover = nonzero(shares)
    fired = pixels_of(moment.events.between(moment.start))
    return Layer(
        np.concatenate([redone, fired]),
        np.concatenate([_STRONGEST * cover, np.ones(len(fired), np.float32)]),
        np.repeat(np.array([0, 1], np.uint8), [len(redone), len(fired)]),
        [palette.off, palette.ink],
        [(f"{shares.mean():.0%} recomputed", palette.off), ("new events", palette.ink)],
    )
