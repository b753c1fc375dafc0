"""Whether this computer can reach cameras and serial ports, and what to do if not."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from importlib.metadata import version
from pathlib import Path

from serial.tools import list_ports

from evstudio.devices.cameras.discovery import INSTALL_EVK4, has_evk4_driver, survey

USB_IDS = {"iniVation": ("152a", "84[0-1]?"), "Prophesee": ("04b4", "00f[4-5]")}
"""Each maker's vendor number, and a pattern for its cameras' product numbers."""

SERIAL_IDS = {
    "Arduino": ("2341|2a03", "*"),
    "CH340, on many GRBL boards": ("1a86", "7523"),
    "FTDI, as in ROBOTIS's U2D2": ("0403", "6001|6014"),
}
"""The same for the serial ports of rigs."""

# uaccess is for whoever sits at the computer. A remote user needs the group.
UDEV_RULES = "".join(
    f'# {maker}\nSUBSYSTEM=="{subsystem}", {key}{{idVendor}}=="{vendor}", '
    f'{key}{{idProduct}}=="{product}", {group}TAG+="uaccess"\n'
    for ids, subsystem, key, group in (
        (USB_IDS, "usb", "ATTR", 'GROUP="video", MODE="0660", '),
        (SERIAL_IDS, "tty", "ATTRS", ""),
    )
    for maker, (vendor, product) in ids.items()
)
INSTALL_RULES = (
    "Run `evstudio doctor --udev-rules | sudo tee /etc/udev/rules.d/65-evstudio.rules` and "
    "`sudo udevadm control --reload-rules`, then plug the camera in again."
)
_RULE_FOLDERS = ("etc/udev/rules.d", "usr/lib/udev/rules.d", "lib/udev/rules.d")


@dataclass(frozen=True)
class Check:
    """`fix` says what to do. It is never empty where `ok` is false."""

    name: str
    ok: bool
    detail: str
    fix: str = ""


def run_checks() -> list[Check]:
    """Nothing is changed, and no serial port is opened, since that resets some boards."""
    usb = check_usb(Path("/")) if sys.platform == "linux" else []
    return [*usb, *check_cameras(), *check_serial_ports(), _check_evk4()]


def check_usb(root: Path) -> list[Check]:
    """Linux's rules, and the permissions of each camera that is plugged in."""
    rules = ""
    for path in (path for folder in _RULE_FOLDERS for path in (root / folder).glob("*.rules")):
        with suppress(OSError):
            rules += path.read_text(errors="replace").lower()
    active = [line for line in rules.splitlines() if not line.lstrip().startswith("#")]
    checks = []
    for maker, (vendor, _) in USB_IDS.items():
        if maker == "Prophesee" and not has_evk4_driver():
            continue
        found = any(f'idvendor}}=="{vendor}"' in line for line in active)
        detail = f"{'There is a' if found else 'There is no'} rule for {maker}'s cameras."
        checks.append(Check("udev rules", found, detail, "" if found else INSTALL_RULES))
    for maker, node in _camera_nodes(root):
        ok = _may_use(node)
        detail = f"You may {'' if ok else 'not '}use the {maker} camera at {node}."
        fix = f"{INSTALL_RULES} Over SSH, also join the group video."
        checks.append(Check("USB permission", ok, detail, "" if ok else fix))
    return checks


def check_cameras() -> list[Check]:
    found, problems = survey()
    fix = (
        "Plug the cameras in again, and close other programs that use them. "
        "In a container or a virtual machine, pass USB through."
    )
    checks = [Check("Camera driver", False, problem, fix) for problem in problems]
    checks += [Check("Camera", True, f"{one.name}: use --camera {one.spec}") for one in found]
    if not found:
        fix = (
            "Plug one straight into a USB 3 port, and close other programs that use it. "
            "Without a camera, use --camera virtual."
        )
        checks.append(Check("Camera", False, "None was found.", fix))
    return checks


def check_serial_ports() -> list[Check]:
    checks = []
    for port in sorted(list_ports.comports()):
        if port.vid is None:  # Motion controllers come by USB.
            continue
        detail = f"{port.device} ({port.description})"
        if sys.platform == "win32" or _may_use(Path(port.device)):
            checks.append(Check("Serial port", True, detail))
            continue
        group = "dialout"
        with suppress(KeyError, OSError):
            group = Path(port.device).group()
        fix = f"Run `sudo usermod -aG {group} $USER`, then log out and in again."
        if group == "root":
            fix = "Only root has this port. Give it to the group dialout with a udev rule."
        checks.append(Check("Serial port", False, f"You may not use {detail}.", fix))
    return checks or [Check("Serial port", True, "None is attached by USB.")]


def _check_evk4() -> Check:
    if has_evk4_driver():
        return Check("Extra evk4", True, f"neuromorphic-drivers {version('neuromorphic-drivers')}")
    return Check("Extra evk4", True, "Not installed. Only the EVK4 needs it.", INSTALL_EVK4)


def _camera_nodes(root: Path) -> Iterator[tuple[str, Path]]:
    for device in sorted((root / "sys/bus/usb/devices").glob("*")):
        try:
            vendor, product, bus, number = (
                (device / name).read_text().strip()
                for name in ("idVendor", "idProduct", "busnum", "devnum")
            )
        except OSError:
            continue  # Interfaces are listed here too, and have no such files.
        for maker, (its_vendor, pattern) in USB_IDS.items():
            if vendor == its_vendor and fnmatch(product, pattern):
                yield maker, root / f"dev/bus/usb/{bus:0>3}/{number:0>3}"


def _may_use(node: Path) -> bool:
    return os.access(node, os.R_OK | os.W_OK)
