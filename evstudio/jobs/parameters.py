"""The base of every set of parameters. Forms, command options and saved files derive from it."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict

ADVANCED: dict[str, Any] = {"advanced": True}
"""As a field's `json_schema_extra`, folds the field away in forms."""
UNITS = {"us": "µs", "s": "s", "px": "px", "hz": "Hz"}


def unit_of(name: str) -> str:
    """The unit that a field's name ends in, if any."""
    return UNITS.get(name.rpartition("_")[2], "")


class Parameters(BaseModel):
    """Frozen, checked values.

    Give each field a `title` (the form's label), a `description` (tooltip and `--help`) and its
    bounds. A name ends in its unit: `_us`, `_s`, `_px` or `_hz`. Fields are `bool`, `int`,
    `float`, `str` or a `Literal`; one that may be `None` is chosen automatically then.
    """

    # Most models are not used in a given run, and building them all would slow every start.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def changed(self, **values: object) -> Self:
        """A checked copy with some fields replaced."""
        return self.model_validate({**dict(self), **values})
