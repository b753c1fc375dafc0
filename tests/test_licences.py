"""The check that keeps a part with the wrong licence out of the bundle."""

import runpy
from importlib.metadata import files
from pathlib import Path

import pytest

notices = runpy.run_path(str(Path(__file__).parents[1] / "packaging" / "notices.py"))


@pytest.mark.parametrize(
    ("licence", "allowed"),
    [
        ("MIT AND Zlib", True),
        ("GPL-2.0-only OR LGPL-3.0-only", True),
        ("MIT AND GPL-3.0-only", False),
        ("(ISC OR MIT OR Zlib) AND GPL-3.0-only", False),
        ("", False),
    ],
)
def test_expressions(licence, allowed):
    assert notices["is_allowed"](licence) == allowed


def test_a_wheels_licence_does_not_cover_the_libraries_in_it():
    entries = [(str(file), str(file.locate()), "BINARY") for file in files("av")]
    entries.append(("libnew.so.1", "/opt/libnew.so.1", "BINARY"))
    with pytest.raises(SystemExit, match=r"(?s)libnew\.so\.1: unknown.*x264 and x265: GPL"):
        notices["checked_notices"](entries)
