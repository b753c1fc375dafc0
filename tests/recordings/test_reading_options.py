"""Options of reading that do not apply to a file are refused."""

import pytest

import evstudio
from evstudio.jobs.errors import InputError
from evstudio.recordings.folder_export import convert_folder
from evstudio.recordings.meta import Meta
from evstudio.recordings.opening import remember
from evstudio.recordings.reading import Reading
from tests.samples import random_events, saved


@pytest.mark.parametrize("read", [evstudio.open, remember])
@pytest.mark.parametrize(
    ("field", "value"), [("stream", "left"), ("time_unit", "ms"), ("columns", "t,x,y,p")]
)
def test_an_option_that_does_not_apply_is_named(tmp_path, read, field, value):
    path = tmp_path / "a.bin"
    path.write_bytes(bytes([1, 2, 128, 0, 9]))
    with pytest.raises(InputError, match=f"leave out --{field.replace('_', '-')}"):
        read(path, **{field: value})
    assert not Meta.find(path).exists()


def test_in_a_folder_the_time_unit_is_that_of_its_tables(tmp_path):
    folder, out, reading = tmp_path / "in", tmp_path / "out", Reading(time_unit="ms")
    folder.mkdir()
    saved(random_events(10), folder / "a.aedat4")
    with pytest.raises(InputError, match="no tables"):
        convert_folder(folder, out, ".aedat4", reading=reading)
    (folder / "b.csv").write_text("t,x,y,p\n1,2,3,0\n2,4,5,1\n")
    assert not convert_folder(folder, out, ".aedat4", reading=reading).failed
    with evstudio.open(out / "b.aedat4") as copy:
        assert copy.t_last == 2000
