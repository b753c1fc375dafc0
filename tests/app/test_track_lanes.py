import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from evstudio.recordings.labels import Labels, Period
from evstudio.recordings.tracks import Keyframe, Track
from evstudio.widgets.common.timeline.range_lane import ROW_PX
from evstudio.widgets.common.timeline.track_lanes import LANE_PX
from tests.user import LEFT, PLAIN, pixels

PIXEL_US = 1_500


def track(number, y=100, **flags):
    keyframes = [
        Keyframe(t=200_000, x=60, y=y, r=15, by="person"),
        Keyframe(t=500_000, x=150, y=y, r=15, by="tracker", doubt=True),
        Keyframe(t=800_000, x=240, y=y, r=15, by="tracker"),
    ]
    return Track(id=number, class_name="fruit", keyframes=keyframes, **flags)


def give(user, *tracks, **rest):
    labels = Labels(classes=("fruit", "shaking"), tracks=tracks, **rest)
    user.bench.document.edit("Set up", labels)
    user.settle()
    return labels


def labels_of(user):
    return user.bench.document.labels.get()


def at(user, t, y):
    return QPoint(round(user.window.timeline.plot.x_of(t)), round(y))


def in_lane(user, t, lane=0):
    return at(user, t, (lane + 0.5) * LANE_PX)


def on_curve(user, t, coordinate, value):
    return at(user, t, user.window.timeline.projections.views()[coordinate].y_of(value))


@pytest.fixture
def corrections(user):
    """In Label, with the corrections that were announced. No tracker goes on from them."""
    user.press("2", "Ctrl+3")
    corrections, corrected = [], user.bench.document.corrected
    corrected.disconnect()
    corrected.connect(lambda number, t, _: corrections.append((number, t)))
    user.settle()
    return corrections


def test_a_keyframe_is_found_read_and_dragged_in_one_undo_step(user, corrections):
    before, lanes = give(user, track(1), track(2, locked=True)), user.window.timeline.tracks
    user.hover(lanes, in_lane(user, 500_000))
    assert "by the tracker · doubtful" in user.bench.read_out.get()
    beside = in_lane(user, 500_000, 1) + QPoint(3, 0)
    user.drag(lanes, beside, in_lane(user, 600_000, 1))
    assert (user.bench.document.selected.get(), user.bench.moment.get()) == (2, 500_000)
    user.drag(lanes, in_lane(user, 500_000), in_lane(user, 500_000) + QPoint(1, 1))
    assert labels_of(user) is before

    user.drag(lanes, in_lane(user, 500_000), in_lane(user, 650_000))
    moved = labels_of(user).track(1).keyframes[1]
    assert moved.t == user.bench.moment.get() == pytest.approx(650_000, abs=PIXEL_US)
    assert (moved.x, moved.by) == (150, "person")
    assert corrections == [(1, moved.t)]
    user.drag(lanes, in_lane(user, moved.t), in_lane(user, 950_000))
    assert corrections[-1] == (1, 799_999)
    user.press("Ctrl+Z", "Ctrl+Z")
    assert labels_of(user) == before

    user.bench.filters.change(downsample=2)
    user.drag(lanes, in_lane(user, 200_000), in_lane(user, 100_000))
    assert corrections[-1][1] < 110_000
    assert labels_of(user).track(1).keyframes[0].x == 60


def test_a_lost_release_or_another_file_changes_nothing(user, corrections, simulated):
    before, lanes = give(user, track(1)), user.window.timeline.tracks

    def begin():
        QTest.mousePress(lanes, LEFT, PLAIN, in_lane(user, 500_000))
        QTest.mouseMove(lanes, in_lane(user, 600_000))
        assert user.bench.labels.get() != before == labels_of(user)

    begin()
    user.hover(lanes, in_lane(user, 700_000))
    QTest.mouseRelease(lanes, LEFT, PLAIN, in_lane(user, 700_000))
    assert user.bench.labels.get() == before
    begin()
    user.open(shutil.copy(simulated, simulated.with_name("other.aedat4")))
    QTest.mouseRelease(lanes, LEFT, PLAIN, in_lane(user, 700_000))
    assert not user.bench.labels.get().tracks
    assert not corrections


def test_ranges_are_resized_and_removed(user, corrections):
    period = Period(class_name="shaking", start=300_000, stop=600_000)
    before = give(user, complete=[(100_000, 400_000), (700_000, 900_000)], periods=[period])
    lane, top, below = user.window.timeline.ranges, ROW_PX / 2, 1.5 * ROW_PX
    user.drag(lane, at(user, 400_000, top), at(user, 750_000, top))
    assert labels_of(user).complete == ((100_000, 900_000),)
    user.drag(lane, at(user, 300_000, below), at(user, 200_000, below))
    (longer,) = labels_of(user).periods
    assert (longer.start, longer.stop) == (pytest.approx(200_000, abs=PIXEL_US), 600_000)
    for y in (top, below):
        QTest.mouseClick(lane, Qt.MouseButton.RightButton, PLAIN, at(user, 500_000, y))
    assert labels_of(user).complete == labels_of(user).periods == ()
    user.press(*["Ctrl+Z"] * 4)
    assert labels_of(user) == before


def test_many_lanes_scroll_and_leave_the_picture_its_room(user):
    window, timeline = user.window, user.window.timeline
    window.resize(1366, 768)
    give(user, *map(track, range(1, 201)))
    lanes, plot, usual = timeline.tracks, timeline.plot, timeline.height()
    assert not lanes.isVisible()
    user.click("Label")
    user.click("x–t and y–t projections")
    user.bench.document.selected.set(150)
    user.settle()
    assert timeline.projections.isVisible()
    assert window.stage.height() > window.height() / 2
    user.hover(lanes, QPoint(30, lanes.height() - LANE_PX // 2))
    assert user.bench.read_out.get() == "fruit 150"

    first, whole = lanes.scroll_bar.value(), plot.window_us()
    user.scroll(lanes, QPoint(30, 8), 1)
    assert lanes.scroll_bar.value() < first
    assert plot.window_us() == whole
    user.scroll(lanes, in_lane(user, 300_000), 2)
    zoomed = plot.window_us()
    user.press("Ctrl+0")
    user.scroll(plot.viewport(), at(user, 300_000, 20), 2)
    assert whole != zoomed == pytest.approx(plot.window_us(), abs=PIXEL_US)

    zoomed = plot.window_us()
    user.drag(lanes, in_lane(user, 400_000), QPoint(0, 8))
    assert plot.window_us() == zoomed
    assert user.bench.moment.get() == zoomed[0]

    user.click("View")
    user.settle()
    assert timeline.height() == usual


def test_each_state_has_a_look_of_its_own(user, corrections):
    def with_middle(**flags):
        plain = track(1)
        return plain.with_keyframe(plain.keyframes[1].model_copy(update={"doubt": None, **flags}))

    middles = [{}, {"outside": True}, {"occluded": True}, {"by": "person"}, {"by": "model"}]
    tracks = [track(1), track(1, locked=True), track(1, hidden=True)]
    cases = [((each,), ()) for each in tracks + [with_middle(**flags) for flags in middles]]
    looks = set()
    for tracks, proposals in [*cases, ((), (track(1),))]:
        labels = Labels(classes=("fruit",), tracks=tracks, proposals=proposals)
        user.bench.document.edit("Set up", labels)
        looks.add(pixels(user.window.timeline.tracks).tobytes())
    assert len(looks) == len(cases) + 1


def test_a_curve_is_corrected_in_one_coordinate(user, corrections):
    before = give(user, track(1), track(2, y=200, hidden=True), track(3, y=30, locked=True))
    strip, selected = user.window.timeline.projections, user.bench.document.selected
    user.press("J")
    user.settle()
    shown, colour = pixels(strip).astype(int), user.bench.class_colour("fruit")

    def is_drawn(y):
        place = on_curve(user, 350_000, 1, y)
        near = shown[place.y() - 1 : place.y() + 2, place.x()]
        return np.ptp(near, axis=1).max() > np.ptp(colour) / 5

    assert [is_drawn(y) for y in (30, 100, 200)] == [True, True, False]
    for y, chosen in ((200, None), (30, 3), (30, 3)):
        place = on_curve(user, 350_000, 1, y)
        user.drag(strip, place, place + QPoint(0, 10))
        assert selected.get() == chosen
    assert labels_of(user) is before

    selected.set(1)
    user.drag(strip, on_curve(user, 350_000, 1, 100), on_curve(user, 400_000, 1, 112))
    placed = labels_of(user).track(1).keyframes[1]
    assert placed.t == user.bench.moment.get() == pytest.approx(350_000, abs=PIXEL_US)
    assert (placed.x, placed.y, placed.r) == pytest.approx((105, 112, 15), abs=1.5)
    user.drag(strip, on_curve(user, 501_000, 0, 150), on_curve(user, 501_000, 0, 200))
    moved = labels_of(user).track(1).at(500_000)
    assert (moved.x, moved.y, moved.by) == (pytest.approx(200, abs=5), 100, "person")
    assert corrections == [(1, placed.t), (1, 500_000)]
    user.press("Ctrl+Z", "Ctrl+Z")
    assert labels_of(user) == before

    user.settle()
    images = strip.images
    assert all(image.shades.any() for image in images)
    user.press("Right", "Right")
    user.settle()
    assert strip.images is images
