import shutil

from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from evstudio import Keyframe, Labels, Track
from evstudio.widgets.label.agreement_dialog import AgreementDialog, compare_labels
from evstudio.widgets.label.dataset_dialog import DatasetDialog, show_dataset
from tests.samples import random_events, saved
from tests.user import LEFT, field


def fruit(stray=0):
    places = (100_000, 0), (400_000, stray), (900_000, 0)
    keyframes = [Keyframe(t=t, x=100 + dx, y=80, r=20) for t, dx in places]
    return Labels().with_track(Track(id=1, class_name="fruit", keyframes=keyframes))


def test_a_dataset_is_sorted_split_and_renamed_around_the_open_take(user, simulated):
    folder, bench = simulated.parent, user.bench
    for count in (90, 1_000, 200):
        saved(random_events(count), folder / f"{count}.aedat4")
    show_dataset(user.window, bench, folder)
    user.settle()
    dialog = user.window.findChild(DatasetDialog)
    assert dialog.width() <= 1366
    assert dialog.height() <= 720
    rows, header = dialog.list, dialog.list.header()

    def click(name, twice=False):
        number = [row.name for row in rows.rows].index(name)
        user.click_row(rows, rows.model().index(number, 0), twice)

    QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(8) + 20, 8))
    assert [row.path.stem for row in rows.rows] == ["90", "200", "1000", "discs"]

    click("discs.aedat4")
    bench.playhead.seek(345_000)
    bench.document.edit("Draw", fruit().with_complete(0, 500_000))
    user.click("To test", dialog)
    user.settle()
    assert bench.recording.get().path == folder / "test" / "discs.aedat4"
    assert (bench.document.labels.get().tracks, bench.moment.get()) == (fruit().tracks, 345_000)
    assert list(folder.rglob("*.labels.json")) == [folder / "test" / "discs.aedat4.labels.json"]
    assert list(dialog.by_events.bars) == ["test", "all"]
    assert not user.notice

    def rename(question):
        for name in ("200.aedat4", "ninety.aedat4"):  # The first is refused, and it asks on.
            field(question, "New path").setText(name)
            user.click("Move", question)

    click("90.aedat4")
    user.answering(lambda: user.click("Rename or move…", dialog), rename)
    user.answering(lambda: user.click("Split by share…", dialog), lambda q: user.click("Split", q))
    assert {name: total.recordings for name, total in dialog.table.totals.items()} == {
        "train": 3,
        "test": 1,
        "all": 4,
    }
    ninety = next(row for row in rows.rows if row.path.stem == "ninety")
    click(ninety.name, twice=True)
    user.settle()
    assert bench.recording.get().count == 90

    taken = folder / ninety.path.name
    shutil.copy(ninety.path, taken)
    show_dataset(user.window, bench, folder)
    user.settle()
    click(ninety.name)
    user.click("To no split", dialog)
    user.settle()
    assert "already exists" in dialog.problem.text()
    assert bench.recording.get().path == ninety.path


def test_a_row_of_the_comparison_leads_to_its_worst_moment(user, tmp_path):
    fruit(stray=9).write(tmp_path / "other.json")
    user.bench.document.edit("Draw", fruit())
    user.with_file(tmp_path / "other.json", lambda: compare_labels(user.window, user.bench))
    dialog = user.window.findChild(AgreementDialog)
    assert 0.5 < float(dialog.facts.values["Cohen's kappa"].text()) < 1
    user.click_row(dialog.table, dialog.table.model().index(0, 0))
    assert user.bench.moment.get() == 400_000
    flat = user.window.stage.flat
    assert not dialog.geometry().contains(flat.mapToGlobal(flat.rect().center()))
