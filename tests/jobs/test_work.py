import pytest

from evstudio.jobs.kernels import shares, side_by_side
from evstudio.jobs.progress import Cancelled, Progress


def test_parts_fill_their_share_and_stop_with_the_whole():
    seen = []
    whole = Progress(lambda fraction, step: seen.append((fraction, step)))
    part = whole.part(0.5, 1, "second")
    part.report(0.5)
    assert seen == [(0.75, "second")]
    whole.cancel()
    with pytest.raises(Cancelled):
        part.check()


def test_side_by_side_keeps_order_even_when_nested():
    def row(a):
        return side_by_side(lambda b: 10 * a + b, range(3))

    assert side_by_side(row, range(3)) == [[0, 1, 2], [10, 11, 12], [20, 21, 22]]


def test_side_by_side_passes_errors_on():
    with pytest.raises(ZeroDivisionError):
        side_by_side(lambda n: 1 / n, [1, 0, 2])


@pytest.mark.parametrize("count", [0, 1, 9, 1001])
def test_shares_cover_everything_once(count):
    items = list(range(count))
    assert [item for share in shares(count, 5) for item in items[share]] == items
