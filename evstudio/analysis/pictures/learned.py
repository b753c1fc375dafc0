"""The image that a trained network makes of events, three channels at a time."""

from dataclasses import replace

import numpy as np
from PIL import Image

from evstudio.analysis.pictures.layers import Layer
from evstudio.analysis.pictures.looks import Moment
from evstudio.jobs.errors import InputError

_BANDS = ((255, 64, 64), (64, 220, 64), (80, 128, 255))


def learned_layer(moment: Moment) -> Layer:
    """Grey is 0. Each channel is scaled so that all but a hundredth of its values fit."""
    if moment.learned is None:
        raise InputError("The learned mode needs a model that was trained by a network recipe.")
    tensor = moment.learned.representation(moment.events)
    first = min(moment.display.first_channel, max(len(tensor) - 2, 1)) - 1
    planes = tensor[first : first + 3]
    bands = np.full((*planes.shape[1:], 3), 128, np.uint8)
    for band in range(3):
        plane = planes[min(band, len(planes) - 1)]
        if len(sizes := np.abs(plane[plane != 0])):
            bands[..., band] = 128 + 127 * np.clip(plane / np.quantile(sizes, 0.99), -1, 1)
    sensor = moment.events.sensor
    image = Image.fromarray(bands).resize((sensor.width, sensor.height), Image.Resampling.NEAREST)
    legend = [(f"channel {first + n + 1} of {len(tensor)}", _BANDS[n]) for n in range(len(planes))]
    nothing = Layer.signed(np.zeros(0, np.float32), moment.palette)
    return replace(nothing, legend=legend, scene=np.array(image.convert("RGBA")))
