"""The guided tour, as a newcomer follows it."""

from PySide6.QtTest import QTest

from evstudio.analysis.classification.recipe_files import read_recipe
from evstudio.app import demo
from tests.user import LEFT


def test_the_tour_leads_through_the_whole_loop(new_user, tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "SECONDS", 0.3)
    user = new_user()
    window, bench, tour = user.window, user.bench, user.window.tour
    window.record.takes.plan.change(folder=str(tmp_path / "takes"))
    bench.look.change(panes="2d")
    window.classify.train_panel.take(
        read_recipe("feast-rings").changed(max_events=1000, neurons=4), "quick"
    )

    def reach(title):
        user.wait(lambda: tour.step and tour.step.title == title)

    user.click("Try the demo")
    reach("Look")
    user.press("Space")
    reach("Connect a camera")
    user.click("Record")
    user.click("Connect")
    reach("Record")
    user.click("Do it for me")
    reach("Label")
    assert (tmp_path / "takes" / "take-001.aedat4").is_file()
    assert window.record.session.capture is None

    user.click("Label")
    user.settle()
    disc = demo.unlabelled_discs(bench.document.labels.get(), bench.moment.get())[0]
    QTest.mouseClick(window.stage.flat.viewport(), LEFT, pos=user.on_picture(disc.x, disc.y))
    reach("Train")
    user.click("Classify")
    user.click("Train", window.classify)
    reach("Review the errors")
    user.click("Worst moments")
    reach("Correct")
    user.click("Do it for me")
    reach("Train again")
    user.click("Do it for me")
    reach("Export")
    assert len(bench.document.labels.get().tracks) == 4

    out = tmp_path / "labels.npz"
    user.answering(lambda: user.click("Do it for me"), lambda q: user.click("Export…", q), out)
    reach("That is the whole loop")
    assert out.is_file()
    user.click("End the tour")
    assert not tour.isVisible()

    bench.document.save()
    assert demo.prepare_demo() != bench.recording.get().path, "the user's labels stay"
