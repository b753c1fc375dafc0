"""All that `evstudio doctor` checks. It works where Qt cannot be loaded."""

import os

from evstudio.devices.checks import Check, run_checks
from evstudio.widgets.common.screen import has_display


def all_checks() -> list[Check]:
    return [_check_opengl(), *run_checks()]


def _check_opengl() -> Check:
    if not has_display():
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
