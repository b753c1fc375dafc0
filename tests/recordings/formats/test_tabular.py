"""Columns and units, which are worked out alike for all tables. Here they are in `.npy` files."""

import numpy as np
import pytest

import evstudio
from evstudio import InputError
from evstudio.recordings.formats.tabular.names import role_of, unit_of
from evstudio.recordings.reading import Ambiguous
from tests.samples import random_events

EVENTS = random_events(3000)
T, X, Y, P = EVENTS.t, EVENTS.x, EVENTS.y, EVENTS.p
EPOCH_US = 1_589_163_147_000_000


@pytest.fixture
def read(tmp_path):
    def read(*columns, names=None, **reading):
        array = np.rec.fromarrays(columns, names=names)
        np.save(tmp_path / "a.npy", array)
        return evstudio.open(tmp_path / "a.npy", **reading).events()

    return read


@pytest.mark.parametrize(
    ("name", "role", "unit"),
    [
        ("TimeStamp", "t", None),
        ("ts", "t", None),
        ("t (s)", "t", "s"),
        ("Time [µs]", "t", "us"),
        ("time_us", "t", "us"),
        ("timestampMs", "t", "ms"),
        ("x_coordinates", "x", None),
        ("posY", "y", None),
        ("is_on", "p", None),
        ("polarity(0=off/1=on)", "p", None),
        ("t_offset", None, None),
        ("startTime_usec", None, "us"),
    ],
)
def test_names(name, role, unit):
    assert (role_of(name), unit_of(name)) == (role, unit)


@pytest.mark.parametrize("order", ["txyp", "xytp", "xypt", "tpxy", "pxyt", "itxyp"])
def test_unnamed_columns_are_told_by_their_values(order, read):
    columns = {"t": T, "x": X, "y": Y, "p": P, "i": np.arange(len(T))}
    assert read(*(columns[name] for name in order)) == EVENTS


def test_times_as_small_as_pixels_are_told_by_rising(read):
    events = random_events(100, start=0, duration_us=30)
    assert read(events.x, events.y, events.t, events.p) == events


def test_columns_that_could_be_either_are_asked_about(read):
    columns = [1, 2, 3], [4, 5, 6], [7, 8, 9], [0, 1, 0]
    with pytest.raises(Ambiguous, match="--columns t,x,y,p or x,y,t,p") as question:
        read(*columns)
    for choice, t in zip(question.value.choices, columns[::2], strict=True):
        assert read(*columns, columns=choice).t.tolist() == t


@pytest.mark.parametrize("names", ["t,x,y,class", "Zeit,Spalte,Zeile,Polung"])
def test_an_unknown_name_is_not_taken_on_trust(names, read):
    with pytest.raises(Ambiguous, match="--columns t,x,y,p"):
        read(T, X, Y, P, names=names)


def test_stated_columns_override_names(read):
    assert read(Y, P, T, X, P, names="x,a,t,y,b", columns="y,_,t,x,p") == EVENTS
    for columns, message in (("t,x,y", "name each of"), ("t,x,y,_,p", "has 4 columns")):
        with pytest.raises(InputError, match=message):
            read(T, X, Y, P, columns=columns)


@pytest.mark.parametrize("off_on", [(0, 1), (-1, 1), (1, 2), (False, True), (-1.0, 1.0)])
def test_polarities(off_on, read):
    assert read(T, X, Y, np.take(off_on, P)) == EVENTS


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (T * 1.0, T),
        (T / 1e6 * 1e6, T),
        (T / 1e6, T),
        ((T / 1e6).astype(np.float32), T),
        ((T + 0.3) / 1e6, T),
        (T // 1000 / 1e3, T // 1000 * 1000),
        ((T + EPOCH_US) / 1e6, T + EPOCH_US),
        ((T + EPOCH_US) / 1e3, T + EPOCH_US),
        (T + EPOCH_US, T + EPOCH_US),
        ((T + EPOCH_US) * 1000 + 499, T + EPOCH_US),
        (T + 1_500_000_000, T + 1_500_000_000),
        (T + 1_500_000_000_000, T + 1_500_000_000_000),
    ],
)
def test_the_values_decide_the_unit(stored, expected, read):
    assert np.array_equal(read(stored, X, Y, P).t, expected)


@pytest.mark.parametrize(
    ("stored", "unit", "expected"),
    [
        (T / 1e3, "ms", T),
        (T + 0.25, "us", T),
        ((T + EPOCH_US) // 1000, "ms", (T + EPOCH_US) // 1000 * 1000),
    ],
)
def test_a_doubtful_unit_is_asked_about(stored, unit, expected, read):
    with pytest.raises(Ambiguous, match="--time-unit") as question:
        read(stored, X, Y, P)
    assert unit in question.value.choices
    assert np.array_equal(read(stored, X, Y, P, time_unit=unit).t, expected)


def test_a_stated_unit_overrides_the_name(read):
    assert read(T * 1000, X, Y, P, names="t_us,x,y,p", time_unit="ns") == EVENTS


def test_seconds_that_begin_whole_are_not_misread(read):
    t = np.append(np.zeros(70_000), 0.25)
    with pytest.raises(Ambiguous):
        read(t, *np.ones((3, len(t))), names="t,x,y,p")
