import pytest

from evstudio import InputError, Region, Sensor
from evstudio.recordings.sensor import CHANNELS


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("RGBG", ["red", "green2", "green1", "blue"]),
        ("GRGB", ["green2", "red", "blue", "green1"]),
        ("GBGR", ["green1", "blue", "red", "green2"]),
        ("BGRG", ["blue", "green1", "green2", "red"]),
    ],
)
def test_layouts_name_each_pixel(layout, expected):
    channels = Sensor(5, 3, layout).channel_map()
    assert [CHANNELS[index] for index in channels[:2, :2].ravel()] == expected
    assert channels.shape == (3, 5)
    assert channels[2, 4] == channels[0, 0]


@pytest.mark.parametrize("arguments", [(0, 10), (10, 100_000), (10, 10, "RGB")])
def test_impossible_sensors_are_refused(arguments):
    with pytest.raises(InputError):
        Sensor(*arguments)


def test_a_region_must_fit():
    assert Region(1, 2, 3, 2).mask(Sensor(4, 4)).sum() == 6
    with pytest.raises(InputError, match="does not fit"):
        Region(2, 2, 3, 2).mask(Sensor(4, 4))
