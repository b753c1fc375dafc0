"""`evstudio doctor`, its checks, and discovery."""

import json
from pathlib import Path

import pytest
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from evstudio.devices import checks
from evstudio.devices.cameras import discovery
from evstudio.devices.cameras.discovery import Found, discover

ONE_CAMERA = """
from types import SimpleNamespace as Space
print("The driver's own chatter")
device = Space(serialNumber="00000123", cameraModel=Space(name="DAVIS"))
io = Space(camera=Space(discover=lambda: [device]))
"""


@pytest.fixture
def driver(tmp_path, monkeypatch):
    """Puts a module of this text in the place of dv-processing, for the child process."""

    def driver(text):
        (tmp_path / "dv_processing.py").write_text(text)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(discovery, "has_driver", lambda package: package == "dv-processing")

    return driver


def test_a_camera_is_found_with_its_spec(driver):
    driver(ONE_CAMERA)
    assert discover() == [Found("00000123", "DAVIS 00000123")]
    assert [(check.ok, check.detail) for check in checks.check_cameras()] == [
        (True, "DAVIS 00000123: use --camera 00000123")
    ]


@pytest.mark.parametrize(
    ("text", "patience_s", "cause"),
    [("import os; os._exit(134)", 60, "crashed"), ("import time; time.sleep(60)", 0.3, "answer")],
)
def test_a_driver_that_dies_or_hangs_is_a_finding(driver, monkeypatch, text, patience_s, cause):
    driver(text)
    monkeypatch.setattr(discovery, "PATIENCE_S", patience_s)
    problem, none_found = checks.check_cameras()
    assert cause in problem.detail
    assert not problem.ok
    assert "--camera virtual" in none_found.fix


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_usb_problems_go_once_the_rules_are_installed(tmp_path, run):
    for port, product in (("1-1", "841a"), ("1-2", "0001")):
        facts = {"idVendor": "152a", "idProduct": product, "busnum": "2", "devnum": "17"}
        for name, value in facts.items():
            write(tmp_path / "sys/bus/usb/devices" / port / name, f"{value}\n")
    write(tmp_path / "sys/bus/usb/devices/1-1.0/bInterfaceClass")
    write(tmp_path / "etc/udev/rules.d/1.rules", '# ATTR{idVendor}=="152a"\n')
    before = checks.check_usb(tmp_path)
    assert [check.name for check in before].count("USB permission") == 1
    assert all(not check.ok and "--udev-rules" in check.fix for check in before)

    write(tmp_path / "etc/udev/rules.d/65-evstudio.rules", run("doctor", "--udev-rules").stdout)
    write(tmp_path / "dev/bus/usb/002/017")
    assert [check.ok for check in checks.check_usb(tmp_path)] == [True] * len(before)


def test_a_serial_port_without_permission_names_the_group(tmp_path, monkeypatch):
    ports = [ListPortInfo(str(tmp_path / name)) for name in ("ttyS0", "ttyUSB0", "ttyUSB1")]
    ports[1].vid = ports[2].vid = 0x1A86
    write(tmp_path / "ttyUSB0")
    monkeypatch.setattr(list_ports, "comports", lambda: ports)
    monkeypatch.setattr(Path, "group", lambda _: "uucp")
    monkeypatch.setattr(checks.sys, "platform", "linux")
    usable, closed = checks.check_serial_ports()
    assert (usable.ok, closed.ok) == (True, False)
    assert "usermod -aG uucp" in closed.fix


def test_every_problem_has_a_fix_and_the_command_still_succeeds(run, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "minimal")
    report = json.loads(run("doctor", "--json").stdout)
    by_name = {check["name"]: check for check in report["checks"]}
    assert {"OpenGL", "Camera", "Serial port", "Extra evk4"} <= set(by_name)
    assert not report["ok"]
    assert "xvfb-run" in by_name["OpenGL"]["fix"]
    assert all(check["ok"] or check["fix"] for check in report["checks"])


def test_a_working_display_passes(run):
    assert run("doctor").stdout.split()[:2] == ["ok", "OpenGL"]
