"""The list of visits beside the views, with its rows, search, order, filter and counts."""

import html

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QLineEdit,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
    QWidget,
)

from maculamap.clinic.arranging import Filter, Order
from maculamap.clinic.visit_text import Weight, archive_state, described, eye_lines, heading_of
from maculamap.clinic.visits import Visit
from maculamap.signs.names import Sign
from maculamap_app.drawing.canvas import font_of, legible
from maculamap_app.drawing.palette import SCREEN, SELECTED, Tone
from maculamap_app.exports.report_data import tone_of
from maculamap_app.ui.widgets import column, elided, label, row
from maculamap_app.viewer.state.visit_selection import Index, VisitSelection

LINE_PX, MARGIN_PX, EYE_PX = 16, 5, 24
TIP_CHARACTERS = 600
SHORT_VASCULAR = "exudate/blood"
COLOURS = {
    Weight.PLAIN: SCREEN.quiet,
    Weight.CAUTION: SCREEN.doubt.text,
    Weight.SIGNS: SCREEN.signs,
}
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine

Badge = tuple[str, Tone | None]
"""A word, and its colours unless those are plain."""
LIST_WIDTH = 252
OUTAGE = "The folder is out of reach or has been emptied. This is the list as it was."


class VisitRow(QStyledItemDelegate):
    """The patient and the decision; the ID and the day; and a line for each eye."""

    def __init__(self, visits: VisitSelection) -> None:
        super().__init__(visits)
        self._visits = visits

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(EYE_PX, 4 * LINE_PX + MARGIN_PX + 2)

    def helpEvent(
        self, event: QHelpEvent, view: QAbstractItemView, option: QStyleOptionViewItem, index: Index
    ) -> bool:
        if index.isValid():
            lines = described(self._visits.rows[index.row()])[:TIP_CHARACTERS].splitlines()
            tip = "".join(f"<div>{html.escape(legible(line))}</div>" for line in lines)
            QToolTip.showText(event.globalPos(), tip, view)
        return index.isValid()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        visit, box = self._visits.rows[index.row()], option.rect
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(SELECTED))
        painter.fillRect(QRect(box.bottomLeft(), QSize(box.width(), 1)), QColor(SCREEN.rule))
        first = QRect(box.left() + MARGIN_PX, box.top() + 3, box.width() - 2 * MARGIN_PX, LINE_PX)
        lines = [first.translated(0, number * LINE_PX) for number in range(4)]
        title, facts = heading_of(visit)
        for number, badges in enumerate(_badges(visit)):
            lines[number] = _after_badges(painter, lines[number], badges)
        colour = SCREEN.text if visit.patient else SCREEN.quiet
        _write(painter, lines[0], title, colour, bold=visit.patient is not None)
        _write(painter, lines[1], facts)
        for line, (eye, finding) in zip(lines[2:], eye_lines(visit), strict=False):
            _write(painter, line, eye)
            indent_px = max(EYE_PX, painter.fontMetrics().horizontalAdvance(eye) + 5) if eye else 0
            rest = line.adjusted(indent_px, 0, 0, 0)
            text = finding.text
            if painter.fontMetrics().horizontalAdvance(text) > rest.width():
                text = text.replace(Sign.VASCULAR.label, SHORT_VASCULAR)
            _write(painter, rest, text, COLOURS[finding.weight])


def _badges(visit: Visit) -> list[list[Badge]]:
    """The badges on each of a row's four lines."""
    kind = visit.decision.kind if visit.decision else None
    decided: list[Badge] = [(kind.capitalize(), tone_of(kind, SCREEN))] if kind else []
    alerts = {"New photo": visit.new_photos, "Disagree": visit.is_disputed}
    quiet = {"Note": visit.notes, "Returning": visit.earlier}
    sent = archive_state(visit) or "Report" * visit.is_reported
    return [
        decided,
        [(text, SCREEN.marked_signs) for text, applies in alerts.items() if applies],
        [(text, None) for text, applies in quiet.items() if applies],
        [(sent, None)] if sent else [],
    ]


def _after_badges(painter: QPainter, line: QRect, badges: list[Badge]) -> QRect:
    """Draw badges from the right, and give the rest of the line."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for text, tone in badges:
        painter.setFont(font_of(10, bold=bool(tone)))
        width = painter.fontMetrics().horizontalAdvance(text) + 7
        box = QRect(line.right() - width, line.top() + 1, width, line.height() - 2)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(tone.solid if tone else SCREEN.rule))
        painter.drawRoundedRect(box, 3, 3)
        painter.setPen(QColor(tone.on_solid if tone else SCREEN.text))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
        line = line.adjusted(0, 0, -width - 3, 0)
    return line


def _write(
    painter: QPainter, box: QRect, text: str, colour: str = SCREEN.quiet, *, bold: bool = False
) -> None:
    painter.setFont(font_of(12, bold=bold))
    painter.setPen(QColor(colour))
    painter.drawText(box, LEFT, elided(text, painter, box.width()))


class VisitList(QWidget):
    def __init__(self, visits: VisitSelection) -> None:
        super().__init__()
        self._visits = visits
        self._scrolled, self._was_at = 0, -1
        self.search = QLineEdit(
            placeholderText="Search patient, date, note", clearButtonEnabled=True
        )
        self.filter, self.order = self._choice("filter", Filter), self._choice("order", Order)
        self.count = label("", "quiet")
        self.outage = label(OUTAGE, "caution", wrap=True)
        self.view = QListView(uniformItemSizes=True)
        self.view.setAccessibleName("Visits")
        self.view.setModel(visits)
        self.view.setSelectionModel(visits.selection)
        self.view.setItemDelegate(VisitRow(visits))
        self.view.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        choices = row(self.filter, self.order, spacing=4, grow=self.filter)
        self.setLayout(column(self.search, choices, self.view, self.outage, self.count))
        self.setFixedWidth(LIST_WIDTH)
        self.search.textChanged.connect(lambda text: visits.arrangement.update(query=text))
        visits.rebuilding.connect(self._note_position)
        visits.rebuilt.connect(self._restore_position)
        visits.updated.connect(self._refresh)
        self._refresh()

    def choose_first(self) -> None:
        if self._visits.rowCount():
            self._visits.choose(self._visits.rows[0].anchors[0], best=True)
            self.view.setFocus()

    def _choice(self, field: str, kind: type[Filter | Order]) -> QComboBox:
        box = QComboBox(minimumContentsLength=8)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.setAccessibleName(field.capitalize())
        box.addItems(list(kind))
        box.view().setMinimumWidth(box.view().sizeHintForColumn(0) + 30)
        box.textActivated.connect(
            lambda text: self._visits.arrangement.update(**{field: kind(text)})
        )
        box.textActivated.connect(lambda: self.view.scrollToTop())
        return box

    def _note_position(self) -> None:
        self._scrolled = self.view.verticalScrollBar().value()
        self._was_at = self.view.currentIndex().row()

    def _restore_position(self) -> None:
        """Keep the current row where it was on screen, unless that would hide the list's top."""
        is_at = self.view.currentIndex().row()
        moved = is_at - self._was_at if min(is_at, self._was_at) >= 0 else 0
        self.view.doItemsLayout()
        fits = not self._scrolled and is_at < self.view.verticalScrollBar().pageStep()
        self.view.verticalScrollBar().setValue(0 if fits else self._scrolled + moved)

    def _refresh(self) -> None:
        how = self._visits.arrangement.value
        if self.search.text() != how.query:
            self.search.setText(how.query)
        self.filter.setCurrentText(how.filter)
        self.order.setCurrentText(how.order)
        self.outage.setVisible(self._visits.queue.is_out_of_reach)
        self.count.setText(self._counts())

    def _counts(self) -> str:
        worklist, rows = self._visits.worklist, self._visits.rowCount()
        total, photos, left = len(worklist.visits), len(worklist.photos), len(worklist.unestimated)
        shown = f"{rows:,} of " if rows < total else ""
        undecided = sum(not visit.decision for visit in worklist.visits)
        lines = [f"{shown}{total:,} visit{'s' * (total != 1)}, {undecided:,} undecided"]
        if disputed := sum(visit.is_disputed for visit in worklist.visits if visit.decision):
            lines.append(f"Readers disagree on {disputed:,}")
        if left:
            lines.append(f"{photos - left:,} of {photos:,} photos estimated")
        return "\n".join(lines)
