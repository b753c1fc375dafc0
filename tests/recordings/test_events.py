import numpy as np
import pytest

from evstudio import Events, InputError, Sensor
from tests.samples import SMALL, random_chunks, random_events


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (([2, 1], [0, 0], [0, 0], [1, 1]), "backwards at event 1"),
        (([1, 2], [0, 40], [0, 0], [1, 1]), "x = 40"),
        (([1, 2], [0, 0], [-1, 0], [1, 1]), "y = -1"),
        (([0.1, 0.2], [0, 0], [0, 0], [1, 1]), "microseconds"),
        (([1, 2], [0], [0, 0], [1, 1]), "one length"),
    ],
)
def test_bad_columns_are_refused(columns, message):
    with pytest.raises(InputError, match=message):
        Events(*columns, SMALL)


def test_signed_polarity_is_understood():
    assert Events([1, 2], [0, 0], [0, 0], [-1, 1], SMALL).p.tolist() == [False, True]


def test_between_holds_its_start_and_not_its_stop():
    events = Events([1, 2, 2, 3], [0] * 4, [0] * 4, [1] * 4, SMALL)
    assert events.between(2, 3).t.tolist() == [2, 2]


def test_chunks_join_to_the_whole_with_their_classes():
    events = random_events()
    events = events.with_classes((events.x % 3).astype(np.uint8))
    joined = Events.join(random_chunks(events), SMALL)
    assert joined == events
    assert np.array_equal(joined[joined.p].classes, events.x[events.p] % 3)
    with pytest.raises(InputError, match="time order"):
        Events.join([events[10:], events[:10]], SMALL)


def test_columns_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        random_events().x[0] = 9999


def test_channel_follows_position():
    events = random_events(sensor=Sensor(9, 7, "GBGR"))
    assert np.array_equal(events.channel(), events.sensor.channel_map()[events.y, events.x])
