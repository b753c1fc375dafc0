import re

import pytest

from evstudio import InputError
from evstudio.devices import next_take_path


def test_the_next_take_has_the_first_free_number(tmp_path):
    assert next_take_path(tmp_path / "new") == tmp_path / "new" / "take-001.aedat4"
    for name in ["take-001.aedat4", "take-002.aedat4.labels.json", "take-004.aedat4"]:
        (tmp_path / name).touch()
    assert next_take_path(str(tmp_path)) == tmp_path / "take-003.aedat4"


def test_a_pattern_takes_the_date_the_time_and_the_camera(tmp_path):
    path = next_take_path(tmp_path, "{camera} 0.5 lux {date}_{time}_{n}", "../DAVIS 346/{n}")
    assert path.parent == tmp_path
    assert re.fullmatch(r"DAVIS-346-n 0.5 lux \d{4}-\d\d-\d\d_(\d\d-?){3}_001.aedat4", path.name)


def test_a_pattern_with_no_number_gains_one_when_it_must(tmp_path):
    for name in ["[a].b.aedat4", "[a].b-2.aedat4", "[a].b-3.aedat4"]:
        assert next_take_path(tmp_path, "[a].b") == tmp_path / name
        (tmp_path / name).touch()


@pytest.mark.parametrize(
    "pattern", ["", "..", "../a", "a\\b", "{m}", "{n", "{n:9}", "a\0", "a" * 300]
)
def test_a_bad_pattern_is_refused(tmp_path, pattern):
    with pytest.raises(InputError, match="name"):
        next_take_path(tmp_path, pattern)
