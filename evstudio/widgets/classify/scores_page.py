"""A model's scores beside chance, its confusion, and its worst moments."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QBrush
from PySide6.QtWidgets import QFrame, QStackedLayout

from evstudio.analysis.classification.evaluation import MEANINGS, Evaluation, in_words
from evstudio.analysis.classification.model import RecordingModel
from evstudio.widgets.classify.trainer import Trainer
from evstudio.widgets.common.bench import Bench, Notice
from evstudio.widgets.common.figure_view import FigureView
from evstudio.widgets.common.parts import (
    Button,
    Table,
    column,
    empty_state,
    framed,
    hint,
    row,
    text,
)
from evstudio.widgets.common.style import translucent
from evstudio.widgets.common.value import follow

SEEN = "The model learnt from this data, so new data will score lower."
_TIPS = {in_words(score): meaning for score, meaning in MEANINGS.items()}


class ScoresPage(QFrame):
    visited = Signal()
    """The playhead has gone to a mistake."""

    def __init__(self, bench: Bench, trainer: Trainer) -> None:
        super().__init__()
        self._bench, self._trainer = bench, trainer
        self._title, self._about = text(role="title"), hint()
        self.scores = Table(("Score", "Model", "Chance"), rows=None)
        self.confusion = Table((), rows=None)
        self.confusion.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.confusion.header().setStretchLastSection(False)
        self.mistakes = Table(("Recording", "What is wrong"), rows=None)
        self._by_latency = Button(bench.actions["by_latency"])
        self._visiting = -1
        tables = row(
            column(text("SCORES", "heading"), self.scores),
            column(text("CONFUSION: TRUTH BY ROW", "heading"), self.confusion),
            spacing=14,
        )
        tables.setStretch(1, 1)
        self.scores.setMinimumWidth(300)
        worst = column(text("WORST MOMENTS: DOUBLE-CLICK TO GO THERE", "heading"), self.mistakes)
        self.latency = FigureView()
        below = row(worst, self.latency, spacing=14)
        heading = row(column(self._title, self._about, spacing=2), self._by_latency)
        for layout, place in ((below, 0), (below, 1), (heading, 0)):
            layout.setStretch(place, 1)
        filled = column(heading, tables, below, spacing=14)
        filled.setStretch(1, 3)
        filled.setStretch(2, 2)
        advice = hint("Train a model, or open one and score it on labelled data.")
        self._stack = QStackedLayout(self)
        self._stack.addWidget(
            empty_state(text("No scores yet", "title"), advice, Button(bench.actions["evaluate"]))
        )
        self._stack.addWidget(framed(filled, "ground", (14, 12)))
        self.mistakes.activated.connect(lambda index: self._visit(index.row()))
        bench.on("next_mistake", lambda: self._visit(self._visiting + 1))
        self.latency.pointed.connect(bench.read_out.set)
        follow(self._show, trainer.scored, bench.theme)
        follow(self._show_latency, trainer.latency, bench.model, bench.theme)

    def _show_latency(self) -> None:
        figure = self._trainer.latency.get()
        self._by_latency.setVisible(isinstance(self._bench.model.get(), RecordingModel))
        self.latency.setVisible(figure is not None)
        self.latency.show_figure(figure, self._bench.theme.get())

    def _show(self) -> None:
        scored = self._trainer.scored.get()
        self._stack.setCurrentIndex(scored is not None)
        self._bench.enable(scored and scored.evaluation.mistakes, "next_mistake")
        self._visiting = -1
        if scored:
            evaluation = scored.evaluation
            self._title.setText(evaluation.summary)
            notes = [MEANINGS.get(evaluation.headline, ""), f"Scored on {scored.test}."]
            notes += [SEEN] * evaluation.seen
            notes += [*["The data is simulated."] * evaluation.simulated, evaluation.rules]
            self._about.setText(" ".join(filter(None, notes)))
            self.scores.setColumnHidden(2, not evaluation.has_chance)
            for item in self.scores.fill([*evaluation.rows(), *evaluation.class_rows()]):
                item.setToolTip(0, _TIPS.get(item.text(0), ""))
            self.mistakes.fill((each.path.name, each.words) for each in evaluation.mistakes)
            self._show_confusion(evaluation)

    def _show_confusion(self, evaluation: Evaluation) -> None:
        names, counts = evaluation.classes, evaluation.confusion
        lines = zip(names, counts, strict=True)
        items = self.confusion.fill(
            ((name, *(f"{n:,}" for n in line)) for name, line in lines), ["", *names]
        )
        ink = self._bench.theme.get().data.off
        for item, line in zip(items, counts, strict=True):
            for place, count in enumerate(line, start=1):
                share = count / max(sum(line), 1)
                item.setBackground(place, QBrush(translucent(ink, 0.55 * share**0.5)))

    def _visit(self, place: int) -> None:
        bench, scored = self._bench, self._trainer.scored.get()
        if scored is None:
            return
        mistakes = scored.evaluation.mistakes
        self._visiting = place % len(mistakes)
        mistake, recording = mistakes[self._visiting], bench.whole.get()

        def arrive() -> None:
            bench.playhead.pause()
            bench.playhead.seek(mistake.t)
            words = f"Worst moment {self._visiting + 1} of {len(mistakes)}: {mistake.words}."
            onwards = "Next", bench.actions["next_mistake"].trigger
            bench.notice.set(Notice(words, button=onwards))
            self.visited.emit()

        if recording and recording.path == mistake.path:
            arrive()
        else:
            bench.opener.open(mistake.path, arrive)
