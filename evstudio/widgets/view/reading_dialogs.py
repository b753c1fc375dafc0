"""Asking the user how a file is to be read."""

from pathlib import Path

from PySide6.QtWidgets import QRadioButton, QWidget

from evstudio.recordings.formats.table import format_of
from evstudio.recordings.reading import OF_TABLES, Ambiguous, Reading
from evstudio.recordings.recording import Recording
from evstudio.widgets.common.bench import Bench
from evstudio.widgets.common.dialogs import ask
from evstudio.widgets.common.form import Choice, Form
from evstudio.widgets.common.parts import Part, column, form_layout, hint, section, text
from evstudio.widgets.common.value import Value

TURNS = ("flip_x", "flip_y", "transpose", "invert_polarity")
FORGET = "Forget settings"


def settle(parent: QWidget, bench: Bench, path: Path, question: Ambiguous) -> None:
    """Offer the ways in which a file could be read, and open it in the chosen one."""
    problem = text(question.problem)
    problem.setWordWrap(True)
    buttons = {
        value: QRadioButton(meaning.replace("&", "&&"))
        for value, meaning in question.choices.items()
    }
    next(iter(buttons.values())).setChecked(True)
    note = hint("The choice is remembered. View → Sensor and orientation changes it.")
    if ask(parent, f"Open {path.name}", ["Open"], problem, column(*buttons.values()), note):
        chosen = next(value for value, button in buttons.items() if button.isChecked())
        bench.opener.reread(path, **{question.field: chosen})


def edit_reading(parent: QWidget, bench: Bench, recording: Recording) -> None:
    """Let the user set the sensor and its orientation. Only what they change is remembered."""
    stored = recording.meta.orientation.inverse().of_sensor(recording.sensor)
    before = Reading.model_validate(
        recording.meta.stated()
        | {"width": stored.width, "height": stored.height, "colour": stored.colour or "mono"}
    )
    value = Value(before)
    inferred = " The size is inferred from the events, and may be too small." * stored.inferred
    parts: list[Part] = [
        section(
            "Sensor",
            hint(f"As the file has it, before any mirroring.{inferred}"),
            Form(value, ("width", "height", "colour")),
        ),
        section("Orientation", Form(value, TURNS)),
    ]
    streams = Choice(recording.streams)
    if recording.streams:
        parts.append(section("Source", form_layout({"Stream": streams})))
    if format_of(recording.path).tabular:
        parts.append(section("Table", Form(value, OF_TABLES)))
    verbs = ("Apply", FORGET) if recording.meta.stated() else ("Apply",)
    verb = ask(parent, f"How to read {recording.path.name}", verbs, *parts)

    after = value.get()
    changes = {name: new for name, new in after if new != getattr(before, name)}
    if changes.keys() & {"width", "height"}:
        changes |= {"width": after.width, "height": after.height}
    if streams.currentIndex() > 0:
        changes["stream"] = streams.currentText()
    if verb == FORGET:
        bench.opener.reread(recording.path, **dict.fromkeys(Reading.model_fields))
    elif verb and changes:
        bench.opener.reread(recording.path, **changes)
