import pytest

import evstudio
from evstudio.recordings.formats.table import WRITABLE
from tests.samples import SMALL, random_events, saved

EVENTS = random_events(150_000, duration_us=2_000_000, start=1_504_645_177_000_000)


@pytest.mark.parametrize("suffix", WRITABLE)
@pytest.mark.parametrize("count", [0, 1, len(EVENTS)])
def test_what_is_written_reads_back(tmp_path, suffix, count):
    out = tmp_path / f"copy{suffix}"
    evstudio.convert(saved(EVENTS[:count], tmp_path / "source.aedat4"), out)
    with evstudio.open(out) as copy:
        assert (copy.events(), copy.sensor) == (EVENTS[:count], SMALL)
        assert not copy.warnings


@pytest.mark.parametrize("suffix", [".aedat4", ".npy", ".es", ".h5", ".csv"])
def test_a_copy_that_is_cut_off_keeps_its_start(tmp_path, suffix):
    out = tmp_path / f"copy{suffix}"
    evstudio.convert(saved(EVENTS, tmp_path / "source.aedat4"), out)
    out.write_bytes(out.read_bytes()[: out.stat().st_size * 95 // 100])
    with evstudio.open(out) as copy:
        assert 60_000 < copy.count < len(EVENTS)
        assert copy.events() == EVENTS[: copy.count]
