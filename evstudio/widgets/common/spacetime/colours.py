"""The colours of events, for the shader and for the legend."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from evstudio.analysis.palette import Palette, Rgb
from evstudio.recordings.sensor import Sensor
from evstudio.widgets.common.spacetime.delta import CODES
from evstudio.widgets.common.spacetime.settings import ColourBy


def age_ramp(palette: Palette) -> tuple[Rgb, ...]:
    """From the playhead to the oldest event."""
    return palette.on, palette.classes[0], palette.classes[3], palette.off


def legend(
    colour_by: ColourBy, palette: Palette, sensor: Sensor, class_names: Sequence[str]
) -> list[tuple[str, Rgb]]:
    """What each colour stands for. Time has a ramp instead."""
    match colour_by:
        case "polarity":
            return [("ON", palette.on), ("OFF", palette.off)]
        case "channel":
            channels = list(zip(sensor.channels, palette.channels, strict=False))
            return channels or [("monochrome", palette.neutral)]
        case "class":
            names = ("background", *class_names)
            return [(name, palette.of_class(number)) for number, name in enumerate(names)]
        case "time":
            return []


@cache
def colour_table(colour_by: ColourBy, palette: Palette, monochrome: bool) -> NDArray[np.uint8]:
    """RGBA by a vertex's code, or for time by its age. Alpha marks what is drawn in front."""
    codes = np.arange(CODES)
    table = np.zeros((CODES, 4), np.uint8)
    match colour_by:
        case "polarity":
            table[:, :3] = np.array([palette.off, palette.on])[codes % 2]
        case "channel":
            channels = np.array(palette.channels)[codes // 2 % 4]
            table[:, :3] = palette.neutral if monochrome else channels
        case "class":
            table[:, :3] = [palette.of_class(code // 8) for code in range(CODES)]
            # An object's few events would be lost among the background's many.
            table[8:, 3] = 255
        case "time":
            ramp = np.array(age_ramp(palette))
            stops = np.linspace(0, CODES - 1, len(ramp))
            table[:, :3] = np.column_stack([np.interp(codes, stops, part) for part in ramp.T])
    return table
