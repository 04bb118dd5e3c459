"""The list of visits beside the views, with its search, order, filter and counts."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QListView, QWidget

from maculamap.clinic.arranging import Filter, Order
from maculamap_app.ui.widgets import column, label, row
from maculamap_app.viewer.library.visit_row import VisitRow
from maculamap_app.viewer.state.visit_selection import VisitSelection

LIST_WIDTH = 252
OUTAGE = "The folder is out of reach or has been emptied. This is the list as it was."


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
        box.textActivated.connect(lambda text: self._arrange(field, kind(text)))
        return box

    def _arrange(self, field: str, value: Filter | Order) -> None:
        self._visits.arrangement.update(**{field: value})
        self.view.scrollToTop()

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
