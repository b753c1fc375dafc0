"""The lines `% key value` with which `.raw` and `.dat` files begin."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from evstudio.recordings.formats.reader import OpenFile
from evstudio.recordings.sensor import MAX_SIDE_PX, Sensor

_MAX_BYTES = 2**16
# Older files have no `% end`, and their data can begin with `%` too. A key tells the two apart.
_LINE = re.compile(rb"(?:% ?\r?\n)*% +([A-Za-z][\w.:-]+)((?:[ \t][^\0-\x08\n]*)?)\r?\n")
_END = re.compile(rb"\n% end\r?\n")


class _Camera(NamedTuple):
    name: str
    width: int
    height: int
    pattern: str
    systems: tuple[int, ...]


_CAMERAS = (
    _Camera("GenX320", 320, 320, r"genx320|gen320\b", (59, 64)),
    _Camera("IMX637", 640, 512, r"imx6[34]7", (52, 54)),
    _Camera("IMX636", 1280, 720, r"imx6[34]6|gen4\.2", (49, 50, 53, 58, 66)),
    _Camera("Gen4", 1280, 720, r"gen4", (26, 30, 31, 32, 39, 46, 48, 65, 154)),
    _Camera(
        "Gen3",
        640,
        480,
        r"gen3|silkyevcam$",
        (21, 23, 25, 28, 29, 33, 34, 35, 40, 41, 151, 153, 161, 162),
    ),
    _Camera("Gen1", 304, 240, r"gen1", (8, 9, 10, 11, 13, 15)),
)


@dataclass(frozen=True)
class Header:
    """`fields` are in lower case, and include the options of the `format` line."""

    fields: dict[str, str]
    size: int

    def number(self, key: str) -> int | None:
        value = self.fields.get(key, "")
        return int(value) if re.fullmatch(r"[0-9]{1,18}", value) else None

    @property
    def t0(self) -> int:
        """What faery takes off the times that it writes, since the formats' clocks are short."""
        return self.number("t0") or 0

    @property
    def camera(self) -> _Camera | None:
        """By the most telling field: several sensors share one plugin and one generation."""
        names = (
            self.fields.get("sensor_name", ""),
            self.fields.get("plugin_name", ""),
            "gen" + self.fields.get("sensor_generation", self.fields.get("generation", "")),
        )
        return _camera(*names, self.number("system_id"))


@lru_cache(maxsize=16)
def _camera(sensor: str, plugin: str, generation: str, system: int | None) -> _Camera | None:
    def named(text: str) -> list[_Camera]:
        return [camera for camera in _CAMERAS if re.search(camera.pattern, text)]

    by_system = [camera for camera in _CAMERAS if system in camera.systems]
    return next(iter(named(sensor) + named(plugin) + by_system + named(generation)), None)


def read_header(opened: OpenFile) -> tuple[Header, Sensor | None]:
    """The header, and the sensor that it states or names."""
    head = opened.file.read(0, _MAX_BYTES)
    size = 0
    if head.startswith(b"%") and (end := _END.search(head)):
        size = end.end()
    else:
        while line := _LINE.match(head, size):
            size = line.end()
    if not size:
        raise opened.error("is not a Prophesee file: it has no header of lines that start with %.")
    lines = _LINE.findall(head[:size].lower())
    fields = {key.decode(): value.decode(errors="replace").strip() for key, value in lines}
    if geometry := re.fullmatch(r"(\d+)\s*x\s*(\d+)", fields.get("geometry", "")):
        fields["width"], fields["height"] = geometry.groups()
    fields["format"], _, options = fields.get("format", "").partition(";")
    fields.update(re.findall(r"(\w+)=([^;]*)", options))
    header = Header(fields, size)

    camera = header.camera
    name = f"Prophesee {camera.name}" if camera else ""
    width, height = header.number("width"), header.number("height")
    if not (width and height):
        return header, camera and Sensor(camera.width, camera.height, name=name)
    if max(width, height) > MAX_SIDE_PX:
        raise opened.error(f"states a sensor of {width}×{height}: the limit is {MAX_SIDE_PX}.")
    return header, Sensor(width, height, name=name)
