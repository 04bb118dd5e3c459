"""The list of a sitting's cases, with their answers, for going back to any of them."""

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QListView

from maculamap.studies.sitting import Sitting

Index = QModelIndex | QPersistentModelIndex
NO_PARENT = QModelIndex()
WIDTH_PX = 190


class _Cases(QAbstractListModel):
    def __init__(self, sitting: Sitting, parent: QListView) -> None:
        super().__init__(parent)
        self._sitting = sitting

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return len(self._sitting.items)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        sitting = self._sitting
        name, answer = sitting.name_at(index.row()), sitting.answer_to(sitting.items[index.row()])
        if answer is None:
            return name
        return f"{name}{'*' * bool(answer.comment)} · {sitting.questions[0].label(answer.score)}"

    def flags(self, index: Index) -> Qt.ItemFlag:
        """Neither cases that are still to come nor those of a finished half can be chosen."""
        is_open = self._sitting.first_open <= index.row() <= self._sitting.first_unanswered
        return super().flags(index) if is_open else Qt.ItemFlag.NoItemFlags


class CaseList(QListView):
    def __init__(self, sitting: Sitting) -> None:
        super().__init__(uniformItemSizes=True)
        self._sitting = sitting
        self.setModel(_Cases(sitting, self))
        self.setAccessibleName("Cases")
        self.setToolTip("Click a case to go back to it. A star marks a comment.")
        self.setFixedWidth(WIDTH_PX)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # With the focus it would take the answers' keys for a search.
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def follow(self) -> None:
        self.setCurrentIndex(self.model().index(self._sitting.position, 0))
        self.viewport().update()
