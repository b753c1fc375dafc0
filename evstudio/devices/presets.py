"""Bias presets: our own JSON files, and jAER's XML."""

import re
from pathlib import Path
from typing import ClassVar
from xml.etree import ElementTree

from evstudio.jobs.errors import InputError
from evstudio.recordings.biases import Biases, Levels, coarse_fine
from evstudio.recordings.safe_files import check_output
from evstudio.recordings.side_files import SideFile

MAX_BYTES = 16 * 2**20

JAER_NAMES = {
    "ADC_RefHigh": "ADCReferenceHigh",
    "ADC_RefLow": "ADCReferenceLow",
    "ADCcompBp": "ADCComparator",
    "AdcTestVoltage": "ADCTestVoltage",
    "AEPdBn": "AERPullDown",
    "AEPuXBp": "AERPullUpX",
    "AEPuYBp": "AERPullUpY",
    "ApsCas": "ApsCascode",
    "apsOverflowLevel": "ApsOverflowLevel",
    "ApsROSFBn": "ApsReadoutSourceFollower",
    "biasBuffer": "BiasBuffer",
    "ColSelLowBn": "COLSelectLow",
    "DACBufBp": "DACBuffer",
    "DiffBn": "Diff",
    "LcolTimeoutBn": "LCOLTimeout",
    "LocalBufBn": "LocalBuffer",
    "OffBn": "Off",
    "OnBn": "On",
    "PadFollBn": "PadFollower",
    "PixInvBn": "PixelInverter",
    "PrBp": "Photoreceptor",
    "PrSFBp": "PhotoreceptorSourceFollower",
    "ReadoutBufBP": "ReadoutBuffer",
    "RefrBp": "Refractory",
}
"""The DAVIS346's biases. Those that dv-processing cannot set are left out."""

_JAER_KEY = re.compile(r"(\w+)\.(BitValueCoarse|BitValueFine|VdacBitValue)")


class Preset(SideFile):
    SUFFIX: ClassVar[str] = ".biases.json"

    biases: dict[str, Levels]


def read_preset(path: str | Path) -> dict[str, Levels]:
    """The levels by name. A file that ends in .xml is taken to be jAER's."""
    path = Path(path)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is larger than a preset's limit of {MAX_BYTES >> 20} MiB.")
    return _read_jaer(path) if path.suffix.lower() == ".xml" else Preset.read(path).biases


def save_preset(path: str | Path, biases: Biases, overwrite: bool = False) -> None:
    path = Path(path)
    if path.suffix.lower() == ".xml":
        raise InputError(f"Presets are saved as JSON: give {path.name} the ending .json.")
    check_output(path, overwrite)
    Preset(biases=dict(biases)).write(path)


def _read_jaer(path: Path) -> dict[str, Levels]:
    biases: dict[str, Levels] = {}
    for name, values in _jaer_values(path).items():
        if "VdacBitValue" in values:
            biases[name] = (values["VdacBitValue"],)
            continue
        levels = (values.get("BitValueCoarse", -1), values.get("BitValueFine", -1))
        try:
            coarse_fine(name, "", levels).check(levels)
        except InputError as error:
            raise InputError(f"{path.name} has no valid coarse and fine {name}.") from error
        # In jAER, a greater coarse value means less current.
        biases[name] = (7 - levels[0], levels[1])
    if not biases:
        raise InputError(f"{path.name} holds no DAVIS biases from jAER.")
    return biases


def _jaer_values(path: Path) -> dict[str, dict[str, int]]:
    try:
        root = ElementTree.parse(path)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path.name} is not valid XML: {error}.") from error
    found: dict[str, dict[str, int]] = {}
    for entry in root.iter("entry"):
        # Older files put the chip's name in front.
        key = _JAER_KEY.fullmatch(".".join(entry.get("key", "").split(".")[-2:]))
        if not key or key[1] not in JAER_NAMES:
            continue
        name, text = JAER_NAMES[key[1]], entry.get("value", "")
        if not re.fullmatch("[0-9]{1,3}", text):
            raise InputError(f"In {path.name}, {key[0]} is not a bias level.")
        if found.setdefault(name, {}).setdefault(key[2], int(text)) != int(text):
            raise InputError(f"{path.name} holds several chips' biases. Export one chip's only.")
    return found
