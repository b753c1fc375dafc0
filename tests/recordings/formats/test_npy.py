import numpy as np
import pytest

import evstudio
from evstudio import InputError, Sensor
from tests.samples import random_events

EVENTS = random_events(150_000)


def saved(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    return tmp_path / "a.npy"


def test_the_size_is_inferred_and_marked(tmp_path):
    recording = evstudio.open(saved(tmp_path, EVENTS.to_array()))
    assert recording.events() == EVENTS
    assert recording.sensor == Sensor(40, 30, inferred=True)


@pytest.mark.parametrize(
    ("names", "kinds"),
    [
        ("x y t p", "i8 i8 i8 i8"),
        ("T X Y P", ">u4 u1 >i2 i1"),
        ("timestamp x y polarity", "f8 f4 f4 f4"),
    ],
)
def test_other_programs_layouts(names, kinds, tmp_path):
    array = np.zeros(len(EVENTS), [*zip(names.split(), kinds.split(), strict=True), ("z", "S3")])
    for name in names.split():
        column = getattr(EVENTS, name[0].lower())
        array[name] = np.where(column, 1, -1) if column.dtype == bool else column
    assert evstudio.open(saved(tmp_path, array)).events() == EVENTS


def test_a_cut_off_file_gives_its_whole_rows(tmp_path):
    path = saved(tmp_path, EVENTS.to_array())
    path.write_bytes(path.read_bytes()[:-20])
    recording = evstudio.open(path)
    assert recording.events() == EVENTS[:-2]
    assert "149,998 of its 150,000" in recording.warnings[0]


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("turned", [False, True])
def test_plain_arrays(order, turned, tmp_path):
    array = np.column_stack([EVENTS.x, EVENTS.y, EVENTS.t / 1e6, 2.0 * EVENTS.p - 1])
    array = np.asarray(array.T if turned else array, order=order)
    assert evstudio.open(saved(tmp_path, array)).events() == EVENTS


def test_rows_of_zeros_at_the_end_are_left_out(tmp_path):
    array = EVENTS.to_array()
    array[500:] = 0
    recording = evstudio.open(saved(tmp_path, array))
    assert recording.events() == EVENTS[:500]
    assert "zeros" in recording.warnings[0]


def test_no_events(tmp_path):
    recording = evstudio.open(saved(tmp_path, EVENTS[:0].to_array()))
    assert (recording.count, recording.t_last, len(recording.events())) == (0, 0, 0)


def rows(*values, kind="f8"):
    return np.array(list(values), [(name, kind) for name in "txyp"])


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((5, 3)), "does not hold events"),
        (rows((1, 2, 3, 1), kind=object), "does not hold events"),
        (np.ones(3, [("t", "i8"), ("x", "u2"), ("y", "u2")]), "no column for p"),
        (rows((1, 2.25, 3, 1)), "whole numbers"),
        (rows((np.nan, 2, 3, 1)), "t = nan in row 1"),
        (rows((np.inf, 2, 3, 1)), "t = inf"),
        (rows((1, -2, 3, 1)), "x = -2"),
        (rows((1, 2, 65_537, 1)), "y = 65537"),
    ],
)
def test_what_is_not_events_is_refused(array, message, tmp_path):
    with pytest.raises(InputError, match=f"a.npy.*{message}"):
        evstudio.open(saved(tmp_path, array))


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_header_is_read_or_refused(tmp_path):
    path = saved(tmp_path, EVENTS[:100].to_array())
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    refusals = []
    for at in rng.integers(0, 128, 600):
        path.write_bytes(
            whole[:at] + bytes([rng.choice(list(b"09-,()[]'\n\\OSV\0"))]) + whole[at + 1 :]
        )
        try:
            with evstudio.open(path) as recording:
                assert len(recording.events()) == recording.count <= 100
        except InputError as error:
            refusals.append(str(error))
    assert refusals
    assert all(refusal.startswith("a.npy") for refusal in refusals)
