"""Makes the manual's pictures from the real window, on simulated recordings.

It needs the `deep` extra. Run it on a display of at least 1600×1000, or under
`xvfb-run -s "-screen 0 1600x1000x24"`.
"""

import os
import tempfile
import time
from pathlib import Path

from PIL import Image
from PySide6.QtWidgets import QToolButton

import evstudio
from evstudio.analysis.classification import read_recipe
from evstudio.app.launch import create_application
from evstudio.app.window import Window
from evstudio.devices import record_session
from evstudio.simulation import write_sample

IMAGES = Path(__file__).parent / "images"


def wait(condition=lambda: True, at_least=0.4):
    start = time.monotonic()
    while not condition() or time.monotonic() - start < at_least:
        application.processEvents()
        time.sleep(0.005)


def do(*actions):
    for action in actions:
        window.commands[action].trigger()


def go_to(seconds):
    bench.playhead.seek(bench.playhead.bounds[0] + round(seconds * 1e6))


def half_labelled(path):
    path.parent.mkdir()
    labels = write_sample(path, seconds=6)
    with evstudio.open(path) as recording:
        evstudio.LabelFile(recording).save(labels.until(recording.t_first + 3_000_000))
    return path


def save(name, settled=True):
    if settled:
        wait(lambda: not window.busy)
    window.statusBar().clearMessage()
    path = IMAGES / f"{name}.png"
    window.grab().save(str(path))
    Image.open(path).save(path, optimize=True)


with tempfile.TemporaryDirectory() as home:
    os.environ["EVSTUDIO_HOME"] = home
    os.chdir(home)
    IMAGES.mkdir(exist_ok=True)
    application = create_application()
    window = Window()
    bench = window.bench
    window.resize(1440, 810)
    window.show()
    bench.opener.open(half_labelled(Path(home) / "lab" / "discs.aedat4"))
    wait(bench.whole.get)
    do("go_label", "browser")
    bench.spacetime.change(span_us=1_000_000)
    bench.document.selected.set(3)
    go_to(1.5)
    save("window")

    do("projections", "show_2d")
    save("label")
    do("projections", "show_both")

    bench.spacetime.change(span_us=500_000)
    bench.document.selected.set(None)
    do("go_view", "theme", "browser")
    bench.display.change(mode="four-channels")
    bench.spacetime.change(colour_by="time")
    save("view")
    do("theme", "browser")
    bench.display.change(mode="time-surface")
    bench.spacetime.change(colour_by="polarity")

    session = record_session(Path(home) / "davis346", ["snr", "s-curve"], virtual=True, repeats=2)
    window.characterize.open_session(session.folder)
    window.characterize.study.measure.set("s-curve")
    wait(window.characterize.study.result.get)
    save("characterize")

    do("go_classify", "train")
    wait(bench.predictions.get)
    do("errors")
    go_to(1.8)
    save("classify")

    window.classify.train_panel.take(read_recipe("fcyole").changed(epochs=8), "fcyole")
    do("predictions", "train")
    wait(window.classify.predictions.boxes.get)
    go_to(4.5)
    save("detector")

    do("predictions", "go_record")
    window.record.takes.plan.change(folder="takes")
    window.record.camera.setCurrentIndex(window.record.camera.findData("virtual:orchard"))
    do("connect")
    wait(window.commands["take"].isEnabled)
    do("take")
    wait(at_least=4.5)
    save("record", settled=False)

    do("take")
    wait(window.commands["connect"].isEnabled)
    do("connect")
    panel, protocol = window.record.protocol_panel, window.record.protocol
    next(tab for tab in window.findChildren(QToolButton) if tab.text() == "Protocol").click()
    panel.source.setCurrentText("classes")
    panel.source.activated.emit(0)
    protocol.folder.set(Path(home) / "shapes")
    panel.folder.setText("shapes")
    protocol.virtual.set(True)
    wait(lambda: not protocol.planning)
    do("run_protocol")
    wait(lambda: len(protocol.state.get().done) > 20)
    wait(lambda: (picture := window.stage.flat.picture) and len(picture.events) > 3000, 0)
    save("protocol", settled=False)
    window.close()
