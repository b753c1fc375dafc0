"""`evstudio characterize MEASURE`."""

import math
from pathlib import Path
from typing import Annotated, Literal

import typer

from evstudio.app.options import Json, RegionOption, Start, Stop
from evstudio.app.terminal import print_json, print_rows, progress_bar, warn
from evstudio.recordings.sensor import ColourLayout

MAX_LISTED = 20

Colour = Annotated[
    Literal[ColourLayout, "mono"] | None,
    typer.Option(help="The colour layout, in place of the file's."),
]

command = typer.Typer(help="Measure a sensor from its recordings.")


@command.command()
def noise(
    file: Annotated[Path, typer.Argument(help="A recording of a still scene.")],
    json: Json = False,
    colour: Colour = None,
    start: Start = None,
    stop: Stop = None,
    region: RegionOption = None,
) -> None:
    """Noise rates per pixel, and hot pixels, by colour channel."""
    from evstudio.analysis import characterization
    from evstudio.recordings.opening import open_recording

    with open_recording(file) as recording, progress_bar("Counting events") as progress:
        result = characterization.noise(recording, start, stop, region, progress, colour)
        for warning in recording.warnings:
            warn(warning)
    for name, rate in result.rate_hz.items():
        if math.isnan(rate):
            warn(f'No rate for "{name}": the region holds none of its pixels, or only hot ones.')
    if json:
        print_json(result.to_json())
        return

    hot = result.hot_pixels["all"]
    listed = " ".join(f"({x}, {y})" for x, y in hot[:MAX_LISTED]) or "none"
    if len(hot) > MAX_LISTED:
        listed += f" and {len(hot) - MAX_LISTED} more, which --json lists"
    print_rows(
        {
            "Recording": file.name + (" (simulated)" if result.sensor.simulated else ""),
            "Duration": f"{result.duration_s:.6g} s",
            "Region": result.region,
            "Hot pixels": listed,
        }
    )
    print("\nMean per pixel, hot pixels left out:")
    columns = {"Rate": result.rate_hz, "ON": result.on_rate_hz, "OFF": result.off_rate_hz}
    table = {"Channel": "".join(f"{title + ' (Hz)':>12}" for title in columns) + "  Hot pixels"}
    for name, pixels in result.hot_pixels.items():
        rates = "".join(f"{column[name]:>12.4g}" for column in columns.values())
        table[name] = f"{rates}{len(pixels):>12}"
    print_rows(table)
