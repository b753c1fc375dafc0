"""What a recording holds, in numbers."""

from dataclasses import dataclass

import numpy as np

from evstudio.jobs.progress import SILENT, Progress
from evstudio.recordings.recording import Recording
from evstudio.recordings.sensor import ColourLayout


@dataclass(frozen=True)
class Summary:
    """The times are the first and last events', and None where there are no events.

    `on` is None until the events have been counted.
    """

    width: int
    height: int
    events: int
    on: int | None
    t_first: int | None
    t_last: int | None
    frames: int
    imu: int
    triggers: int
    colour: ColourLayout | None
    camera: str
    simulated: bool
    size_inferred: bool

    def rows(self) -> dict[str, str]:
        """The same, for people to read."""
        inferred = " (inferred from the events)" if self.size_inferred else ""
        rows = {
            "Camera": (self.camera or "not named") + (" (simulated)" if self.simulated else ""),
            "Sensor": f"{self.width}×{self.height}{inferred}",
            "Colour": self.colour or "none",
            "Events": f"{self.events:,}",
        }
        if self.on is not None:
            rows["Events"] += f" ({self.on:,} ON, {self.events - self.on:,} OFF)"
        if self.t_first is not None and self.t_last is not None:
            rows["Duration"] = f"{(self.t_last - self.t_first) / 1e6:.6f} s"
            rows["Clock"] = f"{self.t_first} to {self.t_last} µs"
        counts = {"Frames": self.frames, "IMU samples": self.imu, "Triggers": self.triggers}
        return rows | {name: f"{count:,}" for name, count in counts.items()}


def summarise(recording: Recording, progress: Progress = SILENT) -> Summary:
    """Reads every event, so the counts leave out the damaged ones."""
    events = on = 0
    for chunk in recording.chunks():
        events += len(chunk)
        on += int(np.count_nonzero(chunk.p))
        progress.report(events / recording.count)
    return at_a_glance(recording, on)


def at_a_glance(recording: Recording, on: int | None = None) -> Summary:
    """What is known without reading the events."""
    sensor, events = recording.sensor, recording.count
    return Summary(
        width=sensor.width,
        height=sensor.height,
        events=events,
        on=on,
        t_first=recording.t_first if events else None,
        t_last=recording.t_last if events else None,
        **recording.stream_counts,
        colour=sensor.colour,
        camera=sensor.name,
        simulated=sensor.simulated,
        size_inferred=sensor.inferred,
    )
