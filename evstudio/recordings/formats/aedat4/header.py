"""The file's header: its compression, where its index lies, and its streams, described in XML."""

import re
from dataclasses import dataclass
from xml.etree import ElementTree

import flatbuffers
from flatbuffers.number_types import Int32Flags, Int64Flags

from evstudio.jobs.errors import InputError
from evstudio.recordings.formats.aedat4.compression import Compression
from evstudio.recordings.formats.aedat4.flat import Damaged, root_table, slot
from evstudio.recordings.formats.aedat4.packets import EVENTS, FRAMES, IMU, NAMES, TRIGGERS
from evstudio.recordings.formats.file_bytes import FileBytes
from evstudio.recordings.sensor import COLOUR_LAYOUTS, Sensor

MAGIC = b"#!AER-DAT4.0\r\n"
MAX_HEADER_BYTES = 16 * 2**20
NO_INDEX = -1

OUR_STREAMS = {EVENTS: 0, FRAMES: 1, IMU: 2, TRIGGERS: 3}
_DV_COLOUR_FILTERS = {str(number): layout for number, layout in enumerate(COLOUR_LAYOUTS)}
"""`colorFilter` as DV's module SDK numbers it. dv-processing 2's own enum starts with MONO."""
_UNNAMED = "unnamed"  # faery refuses an empty name.
_NOT_IN_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Stream:
    """`kind` is the identifier of its flatbuffers, and `info` its attributes."""

    number: int
    kind: bytes
    info: dict[str, str]

    @property
    def source(self) -> str:
        """The camera's name."""
        return self.info.get("source", "")

    def sensor(self) -> Sensor:
        stated = [layout for layout in COLOUR_LAYOUTS if layout == self.info.get("colourLayout")]
        return Sensor(
            int(self.info["sizeX"]),
            int(self.info["sizeY"]),
            stated[0] if stated else _DV_COLOUR_FILTERS.get(self.info.get("colorFilter", "")),
            "" if self.source == _UNNAMED else self.source,
            inferred=self.info.get("sizeInferred") == "true",
            simulated=self.info.get("simulated") == "true",
        )


@dataclass(frozen=True)
class Header:
    compression: Compression
    packets_start: int
    index_start: int
    streams: list[Stream]


def read_header(file: FileBytes) -> Header:
    start = file.read(0, len(MAGIC) + 4)
    if not start.startswith(MAGIC):
        raise InputError(f"{file.name} cannot be read: its AEDAT 4 header is damaged.")
    size = 4 + int.from_bytes(start[len(MAGIC) :], "little")
    if size > MAX_HEADER_BYTES:
        raise InputError(
            f"{file.name} declares a header of {size:,} bytes: "
            f"the limit is {MAX_HEADER_BYTES >> 20} MiB."
        )
    if len(MAGIC) + size > file.size:
        raise InputError(f"{file.name} is cut off inside its header, so it holds no events.")
    try:
        with root_table(file.read(len(MAGIC), size), b"IOHE") as table:
            return Header(
                Compression(table.GetSlot(slot(0), 0, Int32Flags)),
                len(MAGIC) + size,
                table.GetSlot(slot(1), NO_INDEX, Int64Flags),
                _streams(table.String(table.Pos + table.Offset(slot(2)))),
            )
    except (Damaged, ElementTree.ParseError) as error:
        raise InputError(f"{file.name} cannot be read: its AEDAT 4 header is damaged.") from error


def _streams(description: bytes) -> list[Stream]:
    def children(node: ElementTree.Element, name: str) -> list[ElementTree.Element]:
        return [child for child in node.findall("node") if child.get("name") == name]

    def attributes(nodes: list[ElementTree.Element]) -> dict[str, str]:
        return {attr.get("key", ""): attr.text or "" for node in nodes for attr in node}

    root = ElementTree.fromstring(description.decode(errors="replace"))
    streams = [
        Stream(
            int(name),
            attributes([node]).get("typeIdentifier", "").encode(),
            attributes(children(node, "info")),
        )
        for outputs in children(root, "outInfo")
        for node in outputs.findall("node")
        if (name := node.get("name", "")).isdecimal()
    ]
    return sorted(streams, key=lambda stream: stream.number)


def pack_header(sensor: Sensor, kinds: list[bytes], index_start: int) -> bytes:
    """The start of a file with these streams. Its length does not depend on `index_start`."""
    builder = flatbuffers.Builder()
    builder.ForceDefaults(True)
    description = builder.CreateString(_describe(sensor, kinds))
    builder.StartObject(3)
    builder.PrependInt64Slot(1, index_start, NO_INDEX)
    builder.PrependUOffsetTRelativeSlot(2, description, 0)
    builder.PrependInt32Slot(0, Compression.LZ4, 0)
    builder.FinishSizePrefixed(builder.EndObject(), b"IOHE")
    return MAGIC + bytes(builder.Output())


def _describe(sensor: Sensor, kinds: list[bytes]) -> str:
    def add(parent: ElementTree.Element, name: str, **attrs: object) -> ElementTree.Element:
        path = f"{parent.get('path', '/')}{name}/"
        node = ElementTree.SubElement(parent, "node", name=name, path=path)
        for key, value in attrs.items():
            kind = "int" if isinstance(value, int) else "string"
            ElementTree.SubElement(node, "attr", key=key, type=kind).text = str(value)
        return node

    root = ElementTree.Element("dv", version="2.0")
    outputs = add(root, "outInfo")
    for kind in kinds:
        info: dict[str, object] = {"source": _NOT_IN_XML.sub(" ", sensor.name).strip() or _UNNAMED}
        if kind in (EVENTS, FRAMES):
            info |= {"sizeX": sensor.width, "sizeY": sensor.height}
        # dv-processing returns only the attributes that are strings.
        if kind == EVENTS and sensor.colour:
            info["colourLayout"] = sensor.colour
            info["colorFilter"] = COLOUR_LAYOUTS.index(sensor.colour)
        if sensor.inferred:
            info["sizeInferred"] = "true"
        if sensor.simulated:
            info["simulated"] = "true"
        stream = add(
            outputs,
            str(OUR_STREAMS[kind]),
            compression="LZ4",
            originalModuleName="evstudio",
            originalOutputName=NAMES[kind],
            typeDescription=NAMES[kind],
            typeIdentifier=kind.decode(),
        )
        add(stream, "info", **info)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode")
