"""The menu entry and the file types, as the desktop's own tools see them."""

import shutil
import socket
import subprocess
import sys
import time

import pytest

from evstudio.app import desktop_files
from evstudio.widgets.common.screen import has_display

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these are Linux's")
needs_tools = pytest.mark.skipif(
    not all(map(shutil.which, ("gio", "update-mime-database", "desktop-file-validate"))),
    reason="the desktop's tools are not installed",
)


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return tmp_path / "data"


def test_uninstalling_removes_what_was_installed_and_no_more(data, run):
    written = desktop_files.install()
    other = data / "applications/other.desktop"
    other.touch()
    assert run("desktop", "uninstall").stdout.count("Removed") == len(written) == 3
    assert other.exists()
    assert not any(data.rglob("evstudio*"))
    assert desktop_files.uninstall() == []


@needs_tools
def test_the_entry_starts_a_program_with_an_awkward_path(tmp_path, monkeypatch):
    program, heard = tmp_path / 'a "$b" \\ `c`', tmp_path / "heard"
    program.write_text(f'#!/bin/sh\necho "$@" > {heard}.part && mv {heard}.part {heard}\n')
    program.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(program))
    entry = desktop_files.install()[0]
    assert not subprocess.check_output(["desktop-file-validate", entry])
    subprocess.run(["gio", "launch", entry, "/my take.aedat4"], check=True)
    while not heard.exists():
        time.sleep(0.01)
    assert heard.read_text() == "-P -m evstudio /my take.aedat4\n"


@needs_tools
@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.aedat4", b"#!AER-DAT4.0\r\n", "aedat"),
        ("a.es", b"Event Stream\2\0\0\1", "event-stream"),
        ("a.dat", b"% Data file containing Event2d events.\n\0", "prophesee-events"),
        ("a.es", b"let a = 1;\n", None),
        ("a.dat", b"% Results\n1 2\n", None),
        ("a.raw", b"\0\1\2\3", None),
        ("a.txt", b"% evt 2.0\n", None),
    ],
)
def test_only_recordings_are_claimed(tmp_path, name, content, kind):
    desktop_files.install()
    (tmp_path / name).write_bytes(content)
    command = ["gio", "info", "-a", "standard::content-type", tmp_path / name]
    found = subprocess.check_output(command, text=True).split()[-1].removeprefix("application/x-")
    assert (found if found in ("aedat", "event-stream", "prophesee-events") else None) == kind


def test_a_wayland_display_counts_only_while_its_socket_is_there(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("QT_QPA_PLATFORM", raising=False)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    assert not has_display()
    with socket.socket(socket.AF_UNIX) as compositor:
        compositor.bind("wayland-0")
        assert has_display()
        monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
        assert not has_display()
