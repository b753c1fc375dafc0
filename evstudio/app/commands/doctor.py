"""`evstudio doctor`."""

from dataclasses import asdict
from typing import Annotated

import typer

from evstudio.app.health import all_checks
from evstudio.app.options import Json
from evstudio.app.terminal import print_columns, print_json
from evstudio.devices.checks import UDEV_RULES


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
    checks = all_checks()
    if json:
        print_json({"ok": all(check.ok for check in checks), "checks": list(map(asdict, checks))})
        return
    rows = []
    for check in checks:
        rows.append(("ok" if check.ok else "PROBLEM", check.name, check.detail))
        if check.fix:
            rows.append(("", "", check.fix))
    print_columns(rows, names=3)
