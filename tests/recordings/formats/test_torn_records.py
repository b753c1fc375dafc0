"""A crash can leave zeros from the middle of a record on."""

import struct

import pytest

import evstudio

TIMES = range(0x10F00, 0x11201, 16)
FILES = {
    "a.bin": b"".join(bytes([3, 4]) + t.to_bytes(3) for t in TIMES),
    "a.aedat": b"#!AER-DAT2.0\r\n" + b"".join(struct.pack(">II", 0x0304, t) for t in TIMES),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("cut", "lost"), [(0, 0), (2, 1), (3, 1)])
def test_half_a_record_before_zeros_is_no_event(name, cut, lost, tmp_path):
    (tmp_path / name).write_bytes(FILES[name][: -cut or None] + bytes(4096))
    with evstudio.open(tmp_path / name) as recording:
        assert recording.events().t.tolist() == list(TIMES[: len(TIMES) - lost])
        assert len(recording.warnings) == 1
