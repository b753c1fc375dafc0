"""DV network streams, from dv-processing's own writer in another process on this machine."""

import socket
import subprocess
import sys
import threading
from contextlib import closing, suppress

import numpy as np
import pytest

from evstudio.devices.cameras.camera import CameraEnded
from evstudio.devices.cameras.table import open_camera
from evstudio.jobs.errors import InputError
from evstudio.recordings.opening import open_recording

SERVER = """
import os, sys, time
import dv_processing as dv

stream = dv.io.Stream.EventStream(0, "events", "Bench", (64, 48))
stream.setCompression(dv.CompressionType.__members__[sys.argv[2]])
stream.addMetadata("colourLayout", "GRGB")
writer = dv.io.NetworkWriter("127.0.0.1", int(sys.argv[1]), stream)
print(flush=True)
while not writer.getClientCount():
    time.sleep(0.01)
for first in range(0, 20_000, 1000):
    events = dv.EventStore()
    for i in range(first, first + 1000):
        events.push_back(10**15 + 3 * i, i % 64, i % 48, i % 3 == 0)
    writer.writeEvents(events)
while writer.getQueuedPacketCount():
    time.sleep(0.01)
time.sleep(0.3)
os._exit(0)
"""
SENT = [(10**15 + 3 * i, i % 64, i % 48, i % 3 == 0) for i in range(20_000)]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def dv_server():
    servers = []

    def start(compression="NONE"):
        port = free_port()
        command = [sys.executable, "-c", SERVER, str(port), compression]
        servers.append(subprocess.Popen(command, stdout=subprocess.PIPE))
        servers[-1].stdout.readline()
        return port

    yield start
    for server in servers:
        server.kill()
        server.communicate()


def serve(data):
    """Sends the bytes to one client, and hangs up."""
    listener = socket.create_server(("127.0.0.1", 0))

    def answer():
        with listener, listener.accept()[0] as client:
            client.sendall(data)

    threading.Thread(target=answer, daemon=True).start()
    return f"tcp://127.0.0.1:{listener.getsockname()[1]}"


def read_all(camera):
    events = []
    with closing(camera), suppress(CameraEnded):
        while True:
            events += camera.read().events.to_array().tolist()
    return events


@pytest.mark.parametrize("compression", ["LZ4", "ZSTD"])
def test_every_event_arrives(dv_server, compression):
    camera = open_camera(f"tcp://127.0.0.1:{dv_server(compression)}")
    assert (camera.sensor.shape, camera.sensor.colour) == ((48, 64), "GRGB")
    assert read_all(camera) == SENT
    assert not camera.gaps


def test_the_server_going_away_ends_the_take(dv_server, run, tmp_path):
    path = tmp_path / "take.aedat4"
    result = run(
        "record", "--out", path, "--camera", f"tcp://127.0.0.1:{dv_server()}", "--seconds", 60
    )
    assert "has ended" in result.stdout + result.stderr
    with open_recording(path) as take:
        assert np.array_equal(take.events().to_array().tolist(), SENT)


def test_a_cut_or_damaged_stream_keeps_its_whole_packets(dv_server):
    with socket.create_connection(("127.0.0.1", dv_server())) as link, link.makefile("rb") as file:
        data = file.read()
    cut = open_camera(serve(data[:-10]))
    assert read_all(cut) == SENT[:-1000]
    assert [gap.cause for gap in cut.gaps] == ["The stream ended inside a packet."]
    damaged = open_camera(serve(data + b"\xff" * 8))
    assert read_all(damaged) == SENT
    with pytest.raises(CameraEnded, match="damaged packet"):
        damaged.read()


@pytest.mark.parametrize("data", [b"", b"HTTP/1.1 400 Bad Request\r\n", b"\x10\0\0\0" + bytes(16)])
def test_another_kind_of_server_is_refused(data):
    with pytest.raises(InputError, match="does not answer as a DV stream"):
        open_camera(serve(data))


@pytest.mark.parametrize("url", ["tcp://127.0.0.1", "tcp://127.0.0.1:x", "tcp://127.0.0.1:99999"])
def test_a_bad_address_is_refused(url):
    with pytest.raises(InputError, match="tcp://HOST:PORT"):
        open_camera(url)


def test_nothing_listening_gives_one_line(run, tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        result = run(
            "record", "--out", tmp_path / "a.aedat4", "--camera", url, "--seconds", 1, fails=True
        )
    assert f"Nothing answers at {url}" in result.stderr
    assert not list(tmp_path.iterdir())
