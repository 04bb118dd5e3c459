"""The grader's window: instructions, then one case at a time. The adjudicator uses it too."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QCloseEvent, QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QLineEdit,
    QListView,
    QMainWindow,
    QPlainTextEdit,
    QProgressBar,
    QSizePolicy,
    QStackedWidget,
    QToolButton,
    QWidget,
)

from maculamap.errors import StudyError
from maculamap.estimate.model import AN_ESTIMATE
from maculamap.studies.questions import Kind, Protocol
from maculamap.studies.records import Item
from maculamap.studies.showings import load_showing
from maculamap.studies.sitting import Sitting
from maculamap_app.grading.answer_bar import AnswerBar, KeyGuard, keys_of, words_for
from maculamap_app.grading.case_views import CaseViews
from maculamap_app.ui.dialogs import resize_within_screen
from maculamap_app.ui.opengl import OpenGLSupport
from maculamap_app.ui.widgets import (
    ElidedLabel,
    button,
    column,
    label,
    page_of,
    row,
    show_message,
    toggle,
)
from maculamap_app.ui.worker import stop_background_work

Index = QModelIndex | QPersistentModelIndex
NO_PARENT = QModelIndex()
WIDTH_PX = 190
AIDS = {
    "macula": ("Macula", "M"),
    "red_free": ("Red-free", "R"),
    "grid": ("Grid", "G"),
    "signs": ("Signs", "S"),
    "safe_colours": ("Colour-blind safe", "B"),
}
"""The caption and the key of each field of `Aids`."""
LOCKED = "This study is locked, and takes no more answers."
TOO_SOON = "That came too soon, and did not count."
KEYS = (
    "The last answer to a case saves it, and shows the next. To add a comment, press C before "
    "that. Backspace or the list at the left goes back, and Enter goes forward again.\n\n"
    "The wheel zooms, M goes to the macula, R shows it red-free, G hides the grid, and the cursor "
    "reads the thickness of every map. Close the window whenever you like: it resumes at the same "
    "case."
)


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
    """A sitting's cases, with their answers, for going back to any of them."""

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


class GradingWindow(QMainWindow):
    closed = Signal()

    def __init__(
        self, sitting: Sitting, opengl: OpenGLSupport, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("MaculaMap grading")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.sitting, self._guard, brief = sitting, KeyGuard(), sitting.pack.brief
        self._shown: Item | None = None
        self._drafts: dict[str, str] = {}
        self.place, self.progress = label("", "title"), QProgressBar(textVisible=False)
        self.progress.setRange(0, len(sitting.items))
        self.progress.setFixedSize(120, 8)
        self.views, self.answers = CaseViews(brief, opengl), AnswerBar(sitting.questions)
        self.cases, self.remark = CaseList(sitting), label("", "caution", wrap=True)
        self.comment = QLineEdit(placeholderText="Comment (C)", maxLength=2000)
        self.hint = ElidedLabel("heading")
        self.back = button("Back", partial(self.move_by, -1), "Backspace", raised=True)
        self.forward = button("Forward", partial(self.move_by, 1), "Enter", raised=True)
        self._revise = button("Back to the last case", self.back.click, "Backspace", raised=True)
        self.farewell = label("", "title")
        self.instructions, self.case_page = self._instructions(), self._case_page()
        self.end_page, self.pages = self._end(), QStackedWidget()
        for page in (self.instructions, self.case_page, self.end_page):
            self.pages.addWidget(page)
        has_signs = brief.protocol is Protocol.THICKENING
        self.aids = {name: self._aid(name) for name in AIDS if name != "signs" or has_signs}
        again = button("Instructions", self._show_instructions, "F1", raised=True)
        title = ElidedLabel("quiet", f"{brief.title} · {sitting.who}")
        tools = row(*self.aids.values(), again)
        top = row(self.place, self.progress, title, tools, spacing=14, grow=title)
        body = row(self.cases, self.pages, grow=self.pages, spacing=8)
        self.setCentralWidget(page_of(column(top, body, grow=body), margin=8))
        resize_within_screen(self, 1800, 1000)
        self.answers.pressed.connect(self.answer)
        self.cases.pressed.connect(lambda index: self.go_to(index.row()))
        self._bind_keys()
        self._show_instructions()

    def answer(self, key: str, at_ms: int = 0) -> None:
        """Answer the question on the screen, unless nobody can have looked at it yet."""
        is_asking = self.pages.currentWidget() is self.case_page and self.answers.isEnabled()
        if not is_asking or not self.answers.knows(key):
            return
        if not self._guard.admits(key, at_ms, is_first=not self.answers.has_begun):
            self.hint.setText(TOO_SOON)
            self.answers.light_earlier_answer()
            return
        self.hint.clear()
        if given := self.answers.answer(key):
            seconds = round(self._guard.seconds_shown, 1)
            self._saving(partial(self.sitting.record, given[0], self._comment, given[1:], seconds))

    def go_to(self, position: int) -> None:
        def move() -> None:
            self.sitting.keep_comment(self._comment)
            self.sitting.go_to(position)

        self._saving(move if self._shown else partial(self.sitting.go_to, position))

    def move_by(self, steps: int) -> None:
        stays = self.pages.currentWidget() is self.instructions or self.answers.has_begun
        self.go_to(self.sitting.position + (0 if stays else steps))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_plain = not event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if is_plain and not self._guard.is_held(event):
            self.answer(event.text().upper(), event.timestamp())

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        self._guard.released(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._shown:
            self._saving(partial(self.sitting.keep_comment, self._comment))
        stop_background_work(self)
        self.closed.emit()
        super().closeEvent(event)

    @property
    def _comment(self) -> str:
        return self.comment.text().strip()

    def _saving(self, change: Callable[[], None]) -> None:
        if self._shown:
            self._drafts[self._shown.id] = self._comment
        try:
            change()
        except StudyError as error:
            show_message(self, str(error))
            if self._shown and (answer := self.sitting.answer):
                self._drafts[self._shown.id] = answer.comment
        self._show_case()

    def _show_case(self) -> None:
        sitting, item, answer = self.sitting, self.sitting.item, self.sitting.answer
        self._show_page(self.case_page if item else self.end_page, sitting.place)
        self.answers.ask(answer)
        self.back.setEnabled(sitting.position > sitting.first_open)
        self._revise.setEnabled(self.back.isEnabled())
        self.farewell.setText(sitting.farewell)
        self.forward.setEnabled(answer is not None)
        self.hint.setText("Enter goes on." if sitting.reference else "")
        remark = f"{item.warnings} {sitting.remark}".strip() if item else ""
        if item is not self._shown:
            self._shown = None
            try:
                self.views.show_case(load_showing(sitting.pack, item) if item else None)
                self._shown = item
            except StudyError as error:
                self.views.show_case(None)
                remark = str(error)
        saved = answer.comment if answer else ""
        self.comment.setText(self._drafts.get(item.id, saved) if item else "")
        is_locked = sitting.pack.brief.locked is not None
        remark = LOCKED if is_locked else remark
        self.remark.setText(remark)
        self.remark.setVisible(bool(remark))
        self.answers.setEnabled(self._shown is not None and not is_locked)
        self._guard.case_shown()

    def _show_instructions(self) -> None:
        self._show_page(self.instructions, "Instructions")

    def _show_page(self, page: QWidget, place: str) -> None:
        self.place.setText(place)
        self.progress.setValue(self.sitting.answered)
        self.cases.follow()
        self.pages.setCurrentWidget(page)
        self.pages.setFocus()

    def _aid(self, name: str) -> QToolButton:
        caption, key = AIDS[name]
        widget = toggle(caption, lambda _: self.views.aids.toggle(name), key, raised=True)
        widget.setChecked(self.views.aids.is_on(name))
        QShortcut(QKeySequence(key), self, widget.click)
        return widget

    def _case_page(self) -> QWidget:
        self.answers.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        caveat = label(AN_ESTIMATE, "quiet")
        foot = row(self.back, self.forward, self.comment, self.hint, caveat, grow=self.comment)
        return page_of(column(self.remark, self.views, self.answers, foot, grow=self.views))

    def _instructions(self) -> QWidget:
        text = QPlainTextEdit(_instructions_for(self.sitting), readOnly=True)
        text.setStyleSheet("font-size: 16px; padding: 18px")
        text.setFixedWidth(780)
        start = button("Start (Enter)", partial(self.move_by, 1), raised=True)
        page = row(None, text, None)
        return page_of(column(page, row(None, start, None), spacing=12, grow=page), margin=12)

    def _end(self) -> QWidget:
        buttons = row(None, self._revise, button("Close", self.close, raised=True), None)
        return page_of(column(None, row(None, self.farewell, None), buttons, None, spacing=18))

    def _bind_keys(self) -> None:
        keys: dict[str, Callable[[], object]] = {
            "C": self.comment.setFocus,
            "Backspace": partial(self.move_by, -1),
            "Return": self._enter,
            "Enter": self._enter,
            "End": lambda: self.go_to(self.sitting.first_unanswered),
            "L": lambda: self.cases.setVisible(self.cases.isHidden()),
            "F1": self._show_instructions,
        }
        for key, act in keys.items():
            QShortcut(QKeySequence(key), self, act)

    def _enter(self) -> None:
        if self.comment.hasFocus():
            self.pages.setFocus()
        elif not self.answers.has_begun or self.pages.currentWidget() is self.instructions:
            self.move_by(1)


def _instructions_for(sitting: Sitting) -> str:
    parts = [sitting.instructions]
    for index, question in enumerate(sitting.questions):
        keys = keys_of(question, is_first=index == 0)
        when = " (asked only after U)" * (question.kind is Kind.REASON)
        answers = "\n".join(f"    {key}   {words_for(question, n)}" for key, n in keys.items())
        parts.append(f"{question.text}{when}\n{answers}")
    return "\n\n".join([*filter(None, parts), KEYS])
