"""A report on A4 pages. reportlab sets the text, and pypdf lays the vector figures over it."""

import io
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

import matplotlib
from pypdf import PdfReader, PdfWriter, Transformation
from reportlab import platypus
from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import registerFont, stringWidth
from reportlab.pdfbase.ttfonts import TTFont

from evstudio.analysis.characterization.drawing import INK, MUTED, RULE, WIDTH_IN
from evstudio.analysis.characterization.figures import Table
from evstudio.analysis.characterization.report.contents import Chapter, Report

_WIDTH_PT = WIDTH_IN * 72
_GAP_PT = 9
_PLAIN, _BOLD = "DejaVuSans", "DejaVuSans-Bold"

_BODY = ParagraphStyle("", fontName=_PLAIN, fontSize=8.5, leading=12.5, textColor=INK, spaceAfter=5)
_HEADING = _BODY.clone("", fontName=_BOLD, fontSize=9, spaceBefore=11, keepWithNext=True)
_CHAPTER = _HEADING.clone("", fontSize=14, leading=18, spaceBefore=24, spaceAfter=8)
_TITLE = _HEADING.clone("", fontSize=21, leading=26)
_SUBJECT = _BODY.clone("", fontSize=13, leading=17, textColor=MUTED, spaceAfter=12)
_CAPTION = _BODY.clone("", fontSize=7.5, leading=11, textColor=MUTED, spaceAfter=10)
_NOTE = _BODY.clone("", leftIndent=10, bulletText="•", bulletFontName=_PLAIN)
_CELL = _BODY.clone("", fontSize=7.5, leading=10)


class _Picture(platypus.Spacer):  # type: ignore[misc]
    """Keeps a figure's room free, and notes where that came to lie."""

    def __init__(self, content: bytes) -> None:
        self.page = PdfReader(io.BytesIO(content)).pages[0]
        super().__init__(float(self.page.mediabox.width), float(self.page.mediabox.height))
        self.hAlign = "CENTER"

    def draw(self) -> None:
        self.sheet, self.corner = self.canv.getPageNumber() - 1, self.canv.absolutePosition(0, 0)


class _ChapterTitle(platypus.Paragraph):  # type: ignore[misc]
    """It enters the viewer's table of contents."""

    def draw(self) -> None:
        super().draw()
        self.canv.bookmarkHorizontal(title := self.getPlainText(), 0, self.height)
        self.canv.addOutlineEntry(title, title)


def as_pdf(report: Report, figures: Sequence[bytes]) -> bytes:
    """`figures` are PDF files, in the report's order."""
    _load_fonts()
    pictures = list(map(_Picture, figures))
    numbered = enumerate(pictures, 1)
    story = [_text(report.TITLE, _TITLE), _text(report.subject, _SUBJECT), _facts(report.facts)]
    if report.notes:
        story += [_text("Notes", _HEADING), *map(_text, report.notes)]
    chapters = list(enumerate(report.chapters.values(), 1))
    if len(chapters) > 1:
        gists = {f"{number}. {chapter.title}": chapter.gist for number, chapter in chapters}
        story += [_text("Summary", _HEADING), _facts(gists)]
    for number, chapter in chapters:
        story += _chapter(number, chapter, numbered)

    def footer(canvas: Any, _: object) -> None:
        canvas.setFont(_PLAIN, 7)
        canvas.setFillColor(MUTED)
        canvas.drawCentredString(A4[0] / 2, 30, str(canvas.getPageNumber()))

    text = io.BytesIO()
    side = (A4[0] - _WIDTH_PT) / 2 - 6  # The frame pads by 6 pt.
    margins = {"leftMargin": side, "rightMargin": side, "topMargin": 48, "bottomMargin": 48}
    platypus.SimpleDocTemplate(
        text, pagesize=A4, title=report.TITLE, author="", creator="evstudio", **margins
    ).build(story, footer, footer)

    writer = PdfWriter(clone_from=text)
    for picture in pictures:
        place = Transformation().translate(*picture.corner)
        writer.pages[picture.sheet].merge_transformed_page(picture.page, place)
    for page in writer.pages:
        page.compress_content_streams()
    writer.write(whole := io.BytesIO())
    return whole.getvalue()


@cache
def _load_fonts() -> None:
    """PDF's own fonts lack Greek and Cyrillic."""
    for name in (_PLAIN, _BOLD):
        registerFont(TTFont(name, Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf")))


def _chapter(
    number: int, chapter: Chapter, pictures: Iterator[tuple[int, _Picture]]
) -> Iterator[Any]:
    result = chapter.result
    yield platypus.CondPageBreak(380 if chapter.conditions else 80)
    yield _ChapterTitle(escape(f"{number}. {chapter.title}"), _CHAPTER)
    yield from map(_text, chapter.problems)
    if result.headlines:
        yield _facts(result.headlines)
    if chapter.conditions:
        yield from (_text("Conditions", _HEADING), _table(chapter.conditions))
        yield from (_text("Method", _HEADING), _text(" ".join(chapter.method.split())))
    for figure in result.figures:
        count, picture = next(pictures)
        caption = _text(f"Figure {count}. {figure.title}. {figure.caption}", _CAPTION)
        yield platypus.KeepTogether([platypus.Spacer(0, 8), picture, caption])
    for table in result.tables:
        yield platypus.CondPageBreak(45 + 14 * min(len(table.rows), 8))
        yield from (_text(table.title, _HEADING.clone("", keepWithNext=False)), _table(table))
    if result.notes:
        yield _text("Notes", _HEADING)
        yield from (_text(note, _NOTE) for note in result.notes)


def _text(text: str, style: Any = _BODY) -> Any:
    text = text.encode(errors="replace").decode()
    return platypus.Paragraph(escape(text).replace("\n", "<br/>"), style)


def _facts(facts: Mapping[str, str]) -> Any:
    return _table(Table("", ("", ""), list(facts.items())))


def _table(table: Table) -> Any:
    head = [list(table.headers)] if any(table.headers) else []
    rows = head + table.texts or [[""]]
    styles = [_CELL.clone("", alignment=TA_RIGHT) if right else _CELL for right in table.numeric]
    cells = [[_text(*pair) for pair in zip(row, styles, strict=False)] for row in rows]
    for column, title in enumerate(table.headers if head else ()):
        cells[0][column] = _text(title, styles[column].clone("", textColor=MUTED))
    look = [
        ("FONT", (0, 0), (-1, -1), _PLAIN),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LINEBELOW", (0, 0), (-1, -1), 0.4, RULE),
        ("LINEBELOW", (0, 0), (-1, 0), 0.4, MUTED if head else RULE),
        ("TOPPADDING", (0, 0), (-1, -1), 1.5),
        ("BOTTOMPADDING", (0, 0), (-1, -1), 2.5),
        ("LEFTPADDING", (0, 0), (-1, -1), 0),
        ("RIGHTPADDING", (0, 0), (-1, -1), _GAP_PT - 1),
    ]
    return platypus.LongTable(
        cells,
        _widths(rows, bool(head)),
        style=look,
        repeatRows=len(head),
        splitInRow=1,
        hAlign="LEFT",
    )


def _widths(rows: list[list[str]], titled: bool) -> list[float]:
    """Narrow columns get what they need, and the wide ones share the rest."""
    columns = list(zip(*rows, strict=False))
    needed = list(map(_widest, columns))
    if titled and sum(needed) > _WIDTH_PT:  # Titles wrap before cells do.
        least = [_widest([*title.split(), *cells, ""]) for title, *cells in columns]
        spare = _WIDTH_PT - sum(least)
        share = spare / (sum(needed) - sum(least)) if spare > 0 else 0
        needed = [low + share * (high - low) for low, high in zip(least, needed, strict=True)]
    room, limit = _WIDTH_PT, _WIDTH_PT
    for done, width in enumerate(sorted(needed)):
        if width > (limit := room / (len(needed) - done)):
            break
        room -= width
    return [min(width, limit) for width in needed]


def _widest(texts: Sequence[str]) -> float:
    return float(max(stringWidth(text, _PLAIN, _CELL.fontSize) for text in texts)) + _GAP_PT
