"""A protocol, as its TOML file and its form hold it."""

import math
import os
import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from evstudio.devices.rigs.profile import Position
from evstudio.jobs.mistakes import suggestion
from evstudio.jobs.parameters import ADVANCED, Parameters
from evstudio.recordings.biases import Levels
from evstudio.recordings.camera_settings import CameraSettings
from evstudio.simulation.scenes.table import SCENES

Split = Literal["train", "test"]

MAX_NAME = 100

INKS = {
    "red": "#e75050",
    "green": "#50e750",
    "blue": "#5050e7",
    "white": "#e7e7e7",
    "black": "#505050",
}
"""The simulator's ideal inks in sRGB: 0.8 of the light in a colour's own bands, 0.08 in others."""

TAKE_COLUMNS = ("file", "condition", "repeat", "class", "split")
RESULT_COLUMNS = ("events", "seconds", "motion_start", "motion_us", "motion_source")
"""Of the table of takes, before and after the factors."""
_OWN_COLUMNS = (*TAKE_COLUMNS, *RESULT_COLUMNS, "doubt")

_PATH_FIELDS = ("kind", "start", "speed", "cycles")
MOTION_FIELDS = {
    "sweep": (*_PATH_FIELDS, "distance", "direction_deg"),
    "saccades": (*_PATH_FIELDS, "distance", "direction_deg"),
    "waypoints": (*_PATH_FIELDS, "waypoints"),
    "still": ("kind", "start", "length_s"),
    "gcode": ("kind", "start", "cycles", "gcode"),
}
"""What each kind of motion reads. A form may keep the others, but a file may not."""


def _resolved(path: Path | None) -> Path | None:
    """So that two protocols that name the same file are equal."""
    return path and Path(os.path.realpath(path))


class Motion(Parameters):
    """Lengths are in the rig's units, from `start`."""

    kind: Literal["sweep", "saccades", "waypoints", "still", "gcode"] = Field(
        "sweep", title="Motion", description="What the rig does during a take."
    )
    start: Position | None = Field(
        None, title="Start", description="Where each take begins. Automatic is the rig's zero."
    )
    distance: float = Field(
        20, gt=0, le=1e5, title="Distance", description="A sweep's length, or the saccades' width."
    )
    direction_deg: float = Field(
        0, ge=-360, le=360, title="Direction", description="0° is the first axis, 90° the second."
    )
    speed: float | None = Field(
        None, gt=0, le=1e4, title="Speed", description="Along the path. Automatic: see the manual."
    )
    cycles: int = Field(
        1, ge=1, le=1000, title="Cycles", description="How often it goes round in one take."
    )
    waypoints: tuple[Position, ...] = Field(
        (), max_length=10_000, title="Waypoints", description="The places to pass, in order."
    )
    gcode: Path | None = Field(None, title="G-code", description="A file of moves and dwells.")
    length_s: float = Field(
        2, gt=0, le=86_400, title="Length", description="How long the rig stands still."
    )

    _gcode = field_validator("gcode")(_resolved)


class Camera(CameraSettings):
    """Frames are off unless they are asked for: reading them out adds events."""

    frames: bool = Field(
        False, title="Frames", description="Read frames out too, which adds some event noise."
    )
    threshold: float | None = Field(
        None, gt=0, le=2, title="Threshold", description="A DAVIS's nominal contrast threshold."
    )


class Factors(Parameters):
    """Each combination of these, and of the stimuli, is a condition."""

    threshold: tuple[Annotated[float, Field(gt=0, le=2)], ...] = Field(
        (), title="Thresholds", description="Such as 0.15, 0.2."
    )
    exposure_us: tuple[Annotated[int, Field(ge=1, le=1_000_000)], ...] = Field(
        (), title="Exposures", description="Of the frames."
    )
    lux: tuple[Annotated[float, Field(gt=0, le=200_000)], ...] = Field(
        (), title="Light levels", description="Set by the plug-in, or else by the operator."
    )
    speed: tuple[Annotated[float, Field(gt=0, le=1e4)], ...] = Field(
        (), title="Speeds", description="In place of the motion's."
    )
    biases: dict[str, tuple[Levels, ...]] = Field(
        {}, title="Biases", description="The levels to try, by the name of the bias."
    )

    @property
    def crossed(self) -> dict[str, tuple[Any, ...]]:
        """The values of each factor that has any, from the slowest to change to the quickest."""
        camera = {"threshold": self.threshold, **self.biases, "exposure_us": self.exposure_us}
        every = {"lux": self.lux, **camera, "speed": self.speed}
        return {name: values for name, values in every.items() if values}

    @field_validator("threshold", "exposure_us", "lux", "speed")
    @classmethod
    def _differ(cls, values: tuple[Any, ...]) -> tuple[Any, ...]:
        for value, count in Counter(values).items():
            if count > 1:
                raise ValueError(f"{value} is listed twice. For more takes, raise the repeats.")
        return values

    @field_validator("biases")
    @classmethod
    def _are_biases(cls, biases: dict[str, tuple[Levels, ...]]) -> dict[str, tuple[Levels, ...]]:
        for name, settings in biases.items():
            if name in (*cls.model_fields, "stimulus", "class", ""):
                raise ValueError(f"{name!r} is not the name of a bias.")
            if not settings or not all(settings):
                raise ValueError(f"Give {name} its levels, such as [[4, 25], [4, 50]].")
            cls._differ(settings)
        return biases


class Flash(Parameters):
    """An even field that steps between white and e^(−contrast) of it, `rate_hz` times a second."""

    contrast: float = Field(gt=0, le=5)
    rate_hz: float = Field(5, ge=0.01, le=1000)

    @property
    def dim(self) -> float:
        return math.exp(-self.contrast)


class Stimulus(Parameters):
    """What the camera looks at. With no picture, it is a thing that is put up by its name."""

    name: str = Field(min_length=1, max_length=MAX_NAME)
    image: Path | None = None
    colours: tuple[str, str] | None = None
    scene: str | None = None
    flash: Flash | None = None
    dark: bool = False
    conditions: dict[str, float | str] = Field({})
    class_: str | None = Field(None, alias="class", min_length=1, max_length=MAX_NAME)
    split: Split | None = None

    model_config = Parameters.model_config | {"validate_by_name": True}

    _image = field_validator("image")(_resolved)

    @property
    def full_name(self) -> str:
        """Stimuli of different classes or splits may share a `name`."""
        return "/".join(filter(None, (self.split, self.class_, self.name)))

    @property
    def has_picture(self) -> bool:
        return bool(self.image or self.colours or self.scene or self.flash)

    @property
    def stated(self) -> dict[str, float | str]:
        """Its conditions, over those that follow from what it is."""
        if self.flash:
            return {"contrast": self.flash.contrast, **self.conditions}
        return {"light": "dark", **self.conditions} if self.dark else self.conditions

    def __hash__(self) -> int:
        return hash((self.name, self.class_, self.split))

    @field_validator("conditions", mode="before")
    @classmethod
    def _are_conditions(cls, conditions: object) -> object:
        for name, value in conditions.items() if isinstance(conditions, dict) else ():
            if not re.fullmatch("[a-z][a-z0-9_]*", name) or name in _OWN_COLUMNS:
                raise ValueError(f"{name!r} cannot name a condition. Use one such as first_grey.")
            is_number = type(value) in (int, float) and abs(value) < 1e300
            if not (is_number or (value and isinstance(value, str))):
                raise ValueError(f"{name} must be a number or a text, not {value!r}.")
            if name == "scene" and value not in ("moving", "still"):
                raise ValueError(f'The condition scene is "moving" or "still", not {value!r}.')
        return conditions

    @field_validator("colours")
    @classmethod
    def _are_colours(cls, colours: tuple[str, str] | None) -> tuple[str, str] | None:
        for colour in colours or ():
            if colour not in INKS and not re.fullmatch("#[0-9a-fA-F]{6}", colour):
                raise ValueError(
                    f"{colour!r} is neither #rrggbb nor a known colour. {suggestion(colour, INKS)}"
                )
        return colours

    @field_validator("scene")
    @classmethod
    def _is_scene(cls, scene: str | None) -> str | None:
        if scene is not None and scene not in SCENES:
            raise ValueError(f"There is no scene called {scene!r}. {suggestion(scene, SCENES)}")
        return scene

    @model_validator(mode="after")
    def _has_one_picture(self) -> Self:
        if sum(map(bool, (self.image, self.colours, self.scene, self.flash, self.dark))) > 1:
            raise ValueError("Give only one of image, colours, scene, flash and dark.")
        return self


class Display(Parameters):
    by: Literal["screen", "operator", "plugin"] = Field(
        "screen", title="Shown by", description="Who or what puts each stimulus up."
    )
    screen: int | None = Field(
        None, ge=1, le=16, title="Screen", description="Counted from 1. Automatic is the last."
    )
    size: float = Field(
        1, gt=0, le=1, title="Size", description="The share of the screen that a picture fills."
    )
    plugin: Path | None = Field(
        None, title="Plug-in", description="A Python file that sets the stimulus or the light."
    )

    _plugin = field_validator("plugin")(_resolved)


class Protocol(Parameters):
    """Paths are absolute here. In the file, they count from the file's folder."""

    name: str = Field(
        "Protocol",
        min_length=1,
        max_length=MAX_NAME,
        title="Name",
        description="What the experiment is called, in its meta files and reports.",
    )
    about: str = Field("", max_length=10_000, title="About", description="For the meta files.")
    rig: str = Field(
        "slider", min_length=1, title="Rig", description="A rig profile: its name, or its file."
    )
    repeats: int = Field(3, ge=1, le=10_000, title="Repeats", description="Takes per condition.")
    settle_s: float = Field(
        1, ge=0, le=3600, title="Settling", description="The rest before each take."
    )
    order: Literal["listed", "shuffled"] = Field(
        "listed", title="Order", description="Shuffling spreads slow drift over all conditions."
    )
    test_share: float = Field(
        0,
        ge=0,
        le=1,
        title="Test share",
        description="The share of the repeats, or of a folder's images, that goes to test/.",
    )
    margin_s: float = Field(
        0.1,
        ge=0.05,
        le=60,
        title="Margin",
        description="A take begins so long before the motion, and ends so long after it.",
        json_schema_extra=ADVANCED,
    )
    retakes: int = Field(
        1,
        ge=0,
        le=10,
        title="Retakes",
        description="How often a take with a gap is made again without asking.",
        json_schema_extra=ADVANCED,
    )
    seed: int = Field(
        0,
        ge=0,
        le=2**31 - 1,
        title="Seed",
        description="Fixes the shuffle, the split and the virtual lab.",
        json_schema_extra=ADVANCED,
    )
    images: Path | None = Field(
        None, title="Image folder", description="Each image is a stimulus; its folder, its class."
    )
    needs_images: bool = Field(
        False,
        title="Needs images",
        description="It cannot be run until it is given an image folder.",
        json_schema_extra=ADVANCED,
    )
    motion: Motion = Motion()
    camera: Camera = Camera()
    factors: Factors = Factors()
    display: Display = Display()
    stimuli: tuple[Stimulus, ...] = ()

    _images = field_validator("images")(_resolved)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        camera, factors = self.camera, self.factors
        for name, part in ("camera", camera), ("factors", factors):
            if part.exposure_us and not camera.frames:
                raise ValueError(f"{name}.exposure_us: An exposure needs camera.frames to be on.")
            if (camera.threshold or factors.threshold) and {"On", "Off"} & set(part.biases):
                raise ValueError(
                    f"{name}.biases: A threshold sets On and Off. Give it or them, but not both."
                )
        if factors.speed and "speed" not in MOTION_FIELDS[self.motion.kind]:
            raise ValueError(f"factors.speed: A {self.motion.kind} motion has no speed to set.")
        for number, stimulus in enumerate(self.stimuli, 1):
            if both := stimulus.conditions.keys() & factors.crossed.keys():
                raise ValueError(f"stimuli[{number}].conditions: {min(both)} is a factor already.")
        return self
