"""The Record workspace, on the virtual camera."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

import evstudio
from evstudio.app.health_sheet import HealthSheet
from evstudio.devices.presets import read_preset
from evstudio.recordings.biases import thresholds
from evstudio.recordings.meta import read_meta
from evstudio.simulation.scenes.table import SCENES
from tests.user import field


@pytest.fixture
def operator(new_user, tmp_path):
    """A user at the running virtual camera."""
    user = new_user()
    user.click("Record")
    user.type_into(user.window.record.takes.editors["folder"], str(tmp_path))
    user.press("Ctrl+K")
    user.wait(user.bench.actions["take"].isEnabled)
    return user


def test_a_timed_take_has_its_name_pre_roll_notes_and_marks(operator, tmp_path):
    user, record = operator, operator.window.record
    for name, typed in {"pattern": "lemon-{n}", "length_s": "3", "pre_roll_s": "0.3"}.items():
        user.type_into(record.takes.editors[name], typed)
    user.type_into(record.takes.lighting, "LED, 400 lux")
    ready = user.bench.moment.get() + 800_000
    user.wait(lambda: user.bench.moment.get() > ready)
    user.click("Record a take")
    user.wait(lambda: record.session.take)
    user.type_into(record.takes.mark, "leaf in front")
    user.type_into(record.takes.notes, "=second try")
    user.press("Ctrl+1")
    assert record.gauges.isVisible()
    user.wait(record.takes.table.topLevelItemCount)

    take = evstudio.open(tmp_path / "lemon-001.aedat4")
    facts = read_meta(take.path).take
    assert take.t_last - take.t_first == pytest.approx(3_300_000, abs=60_000)
    assert (facts["lighting"], facts["notes"]) == ("LED, 400 lux", "=second try")
    shown = {name: label.text() for name, label in record.gauges.values.items()}
    assert shown["Dropped"] == "0"
    assert all(figure != "–" for figure in shown.values())

    user.open(take.path)
    ((t, text),) = user.bench.recording.get().meta.marks
    assert text == "leaf in front"
    assert take.t_first < t < take.t_last


def test_lighting_and_notes_typed_during_a_take_are_kept_without_return(operator, tmp_path):
    user, record = operator, operator.window.record
    user.click("Record a take")
    user.wait(lambda: record.session.take)
    user.type_into(record.takes.lighting, "Daylight")
    user.type_into(record.takes.notes, "still typi", finish=False)
    record.session.capture.stop_take()
    user.wait(record.takes.table.topLevelItemCount)
    facts = read_meta(tmp_path / "take-001.aedat4").take
    assert (facts["lighting"], facts["notes"]) == ("Daylight", "still typi")


def test_an_opened_take_says_what_ended_it(operator, tmp_path):
    user, session = operator, operator.window.record.session
    user.click("Record a take")
    user.wait(lambda: session.take and session.take.events)
    session.close()
    user.open(tmp_path / "take-001.aedat4")
    assert any(
        "closed during the take" in label.text() for label in user.window.findChildren(QLabel)
    )


def test_threshold_biases_region_and_presets_reach_the_camera(operator, tmp_path):
    user, record = operator, operator.window.record
    session, biases = record.session, record.settings.biases
    user.click("Camera")

    def in_force():
        return session.status.get().settings

    QTest.keyClick(biases.threshold, Qt.Key.Key_End)
    user.wait(lambda: thresholds(in_force().biases)[0] > 0.54)
    assert "ON +0.55" in biases.nominal.text()
    for box, typed in zip(biases.boxes["PhotoreceptorSourceFollower"], "02", strict=True):
        user.type_into(box, typed)
        user.wait(lambda: in_force() == session.settings.get())
    assert "86.3 fA" in [label.text() for label in biases.findChildren(QLabel)]
    user.type_into(biases.boxes["Refractory"][1], "99")
    user.wait(lambda: in_force().biases["Refractory"][1] == 99)
    user.answering(user.bench.actions["save_biases"].trigger, tmp_path / "dim.json", settle=False)
    assert read_preset(tmp_path / "dim.json") == in_force().biases
    QTest.keyClick(biases.threshold, Qt.Key.Key_Home)
    user.wait(lambda: thresholds(in_force().biases)[0] < 0.06)
    user.answering(user.bench.actions["load_biases"].trigger, tmp_path / "dim.json", settle=False)
    user.wait(lambda: in_force().biases == read_preset(tmp_path / "dim.json"))

    user.press("G")
    flat = user.window.stage.flat
    user.drag(flat.viewport(), user.on_picture(20, 20), user.on_picture(320, 200))
    region = user.bench.region.get()
    user.click("Read out only the region")
    user.wait(lambda: in_force().region == region)
    since = user.bench.moment.get() + 50_000
    user.wait(lambda: len(session.capture.live.events(since)) > 1000)
    events = session.capture.live.events(since)
    assert region.mask(events.sensor)[events.y, events.x].all()


def test_a_bad_pattern_or_address_is_explained(operator, tmp_path):
    user, record = operator, operator.window.record
    user.type_into(record.takes.editors["pattern"], "../{nope}")
    user.click("Record a take")
    user.wait(lambda: user.notice)
    assert not list(tmp_path.parent.glob("*.aedat4")) + list(tmp_path.glob("*.aedat4"))
    user.press("Esc", "Ctrl+K")
    user.choose(record.camera, "DV network stream")
    user.type_into(record.address, "no port")
    user.press("Ctrl+K")
    user.wait(lambda: "tcp://" in user.notice)
    assert not record.gauges.isVisible()


def test_a_dataset_is_simulated_and_opened_with_its_true_labels(new_user, tmp_path):
    user = new_user()

    def fill_in(dialog):
        user.choose(field(dialog, "Source"), SCENES["orchard"].title)
        field(dialog, "Takes").setValue(2)
        field(dialog, "Seconds").setValue(0.2)
        dialog.activateWindow()
        user.wait(dialog.isActiveWindow)
        user.type_into(field(dialog, "Threshold"), "0,3", finish=False)
        user.click("Simulate…", dialog)
        assert dialog.isVisible()
        assert any("rising range" in label.text() for label in dialog.findChildren(QLabel))
        user.click("Simulate…", dialog)

    user.answering(user.bench.actions["simulate"].trigger, fill_in, tmp_path / "made")
    assert len(list((tmp_path / "made").rglob("*.aedat4"))) == 2
    assert user.bench.recording.get().sensor.simulated
    assert user.bench.labels.get().tracks


def test_the_computer_is_checked(new_user):
    user = new_user()
    user.bench.actions["doctor"].trigger()
    user.settle()
    sheet = user.window.findChild(HealthSheet)
    assert "✓ OpenGL" in [label.text() for label in sheet.findChildren(QLabel)]
    sheet.close()
