"""The light and dark looks."""

from dataclasses import dataclass

from evstudio.analysis import palette
from evstudio.analysis.palette import Palette


@dataclass(frozen=True)
class Theme:
    """The colours of the window, and in `data` those of what it shows."""

    name: str
    window: str
    panel: str
    field: str
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    warning: str
    danger: str
    data: Palette


DARK = Theme(
    name="dark",
    window="#14171d",
    panel="#1a1e26",
    field="#252a35",
    border="#2e3441",
    text="#e4e8ef",
    muted="#929bad",
    accent="#5aa9ff",
    on_accent="#0b1524",
    warning="#ffb23e",
    danger="#ff6b6b",
    data=palette.DARK,
)
LIGHT = Theme(
    name="light",
    window="#eceff4",
    panel="#f7f8fa",
    field="#ffffff",
    border="#d3d8e0",
    text="#1b2029",
    muted="#5f697a",
    accent="#0b68cc",
    on_accent="#ffffff",
    warning="#a35a00",
    danger="#c62828",
    data=palette.LIGHT,
)
