"""`evstudio doctor`."""

import os
import sys
from dataclasses import asdict
from typing import Annotated

import typer

from evstudio.app.options import Json
from evstudio.app.terminal import print_json
from evstudio.devices.checks import UDEV_RULES, Check, run_checks


def command(
    json: Json = False,
    udev_rules: Annotated[
        bool, typer.Option("--udev-rules", help="Only print the udev rules for Linux.")
    ] = False,
) -> None:
    """Check OpenGL, cameras, and USB and serial permissions, and say how to fix each problem."""
    if udev_rules:
        print(UDEV_RULES, end="")
        return
    checks = [_check_opengl(), *run_checks()]
    if json:
        print_json({"ok": all(check.ok for check in checks), "checks": list(map(asdict, checks))})
        return
    width = max(len(check.name) for check in checks)
    for check in checks:
        print(f"{'ok' if check.ok else 'PROBLEM':<7}  {check.name:<{width}}  {check.detail}")
        if check.fix:
            print(f"{'':<{width + 9}}  {check.fix}")


def _check_opengl() -> Check:
    shown = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))
    if sys.platform == "linux" and not shown:
        fix = "Start evstudio on a desktop, or under xvfb-run. Recording by command needs neither."
        return Check("OpenGL", False, "There is no display.", fix)
    try:
        from evstudio.widgets.common.spacetime.opengl import driver_problem
    except ImportError as error:
        fix = "Install the library that is named. On Debian, begin with libgl1 and libegl1."
        return Check("OpenGL", False, f"Qt cannot be loaded: {error}", fix)
    if problem := driver_problem(os.environ.get("QT_QPA_PLATFORM", "")):
        cause, _, fix = problem.partition(". ")
        return Check("OpenGL", False, f"{cause}.", fix)
    return Check("OpenGL", True, "The driver offers what the 3D view needs.")
