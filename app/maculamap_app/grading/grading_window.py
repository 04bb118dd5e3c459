"""The grader's window: instructions, then one case at a time. Adjudication uses it too."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QLineEdit,
    QMainWindow,
    QPlainTextEdit,
    QProgressBar,
    QStackedWidget,
    QToolButton,
    QWidget,
)

from maculamap.errors import StudyError
from maculamap.studies.design import SCORES, Protocol
from maculamap.studies.pack import Pack
from maculamap.studies.sitting import Sitting
from maculamap.thickness.colours import COLOUR_BLIND_SAFE, TOPCON
from maculamap_app.grading.case_views import CaseViews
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

SCORE_KEYS: dict[int, int | None] = {Qt.Key.Key_0 + score: score for score in SCORES}
SCORE_KEYS[Qt.Key.Key_U] = None
KEYS = (
    "0 to 3 scores the case and moves on. U marks it ungradable. C writes a comment; do that "
    "before you score. Backspace goes back, to change an answer, and Enter forward again.\n\n"
    "Each answer is saved at once. Close the window whenever you like: it resumes at the same case."
)


class GradingWindow(QMainWindow):
    closed = Signal()

    def __init__(
        self,
        pack: Pack,
        who: str,
        sitting: Sitting,
        opengl: OpenGLSupport,
        parent: QWidget | None = None,
        remarks: Mapping[str, str] | None = None,
    ) -> None:
        """`remarks` are shown with their items; an adjudicator gets the graders' answers there."""
        super().__init__(parent)
        self.setWindowTitle("MaculaMap grading")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.sitting, self._brief, self._remarks = sitting, pack.brief, remarks or {}
        self._is_shown, self._released_at_ms = False, 0
        self.place, self.progress = label("", "title"), QProgressBar(textVisible=False)
        self.progress.setRange(0, len(sitting.items))
        self.progress.setFixedSize(160, 8)
        self.comment = QLineEdit(placeholderText="Comment (C)", maxLength=2000)
        self.remark = label(wrap=True)
        self.views = CaseViews(pack, opengl, page_of(column(self.remark, None, self.comment)))
        self.score_buttons = {score: self._score_button(score) for score in (*SCORES, None)}
        self.back = button("Back", partial(self.move_by, -1), "Backspace", raised=True)
        self.forward = button("Forward", partial(self.move_by, 1), "Enter", raised=True)
        self.case_page = page_of(
            column(
                self.views,
                row(self.back, None, *self.score_buttons.values(), None, self.forward),
                grow=self.views,
            )
        )
        self.instructions, self.end_page = self._instructions(), self._end()
        self.pages = QStackedWidget()
        for page in (self.instructions, self.case_page, self.end_page):
            self.pages.addWidget(page)
        scale = toggle("Colour-blind safe", self._use_safe_scale)
        again = button("Instructions", self._show_instructions, "F1", raised=True)
        title = ElidedLabel("quiet", f"{pack.brief.title} · {who}")
        top = row(self.place, self.progress, title, scale, again, spacing=14, grow=title)
        caveat = label(pack.brief.caveat, "caution", wrap=True)
        self.setCentralWidget(page_of(column(top, self.pages, caveat, grow=self.pages), margin=10))
        self.resize(1366, 740)
        self._bind_keys()
        self._show_instructions()

    def score(self, score: int | None) -> None:
        if self.pages.currentWidget() is self.case_page and self._is_shown:
            self._saving(partial(self.sitting.record, score, self.comment.text().strip()))

    def move_by(self, steps: int) -> None:
        def move() -> None:
            self.sitting.keep_comment(self.comment.text().strip())
            self.sitting.move(steps)

        if self.pages.currentWidget() is self.instructions:
            self._show_case(keep_comment=self._is_shown)
        else:
            self._saving(move)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Score by key, but not by one that is held down, which would score cases unseen.

        X11 repeats a key as a release and a press at one instant, which Qt misses when it is busy.
        """
        is_held = event.isAutoRepeat() or (
            event.timestamp() > 0 and event.timestamp() - self._released_at_ms in (0, 1)
        )
        if event.key() in SCORE_KEYS and not is_held:
            self.score(SCORE_KEYS[event.key()])

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() in SCORE_KEYS:
            self._released_at_ms = event.timestamp()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._is_shown:
            self._saving(partial(self.sitting.keep_comment, self.comment.text().strip()))
        stop_background_work(self)
        self.closed.emit()
        super().closeEvent(event)

    def _saving(self, change: Callable[[], None]) -> None:
        position = self.sitting.position
        try:
            change()
        except StudyError as error:
            show_message(self, str(error))
        self._show_case(keep_comment=position == self.sitting.position)

    def _show_case(self, *, keep_comment: bool = False) -> None:
        sitting, self._is_shown = self.sitting, False
        item, answer = sitting.item, sitting.answer
        self.place.setText(sitting.place)
        self.progress.setValue(sitting.answered)
        self.pages.setCurrentWidget(self.case_page if item else self.end_page)
        self.pages.setFocus()
        if not keep_comment:
            self.comment.setText(answer.comment if answer else "")
        self.back.setEnabled(sitting.position > 0)
        self.forward.setEnabled(answer is not None)
        for score, widget in self.score_buttons.items():
            widget.setChecked(answer is not None and answer.score == score)
        if item:
            self.remark.setText(f"{item.warnings}\n{self._remarks.get(item.id, '')}".strip())
            try:
                self.views.show_item(item)
                self._is_shown = True
            except StudyError as error:
                self.remark.setText(str(error))

    def _show_instructions(self) -> None:
        self.place.setText("Instructions")
        self.progress.setValue(self.sitting.answered)
        self.pages.setCurrentWidget(self.instructions)
        self.pages.setFocus()

    def _score_text(self, score: int | None) -> str:
        if score is None:
            return "U  Ungradable"
        has_class = self._brief.protocol is Protocol.PAPER
        kind = ("Positive: " if score else "Negative: ") if has_class else ""
        return f"{score}  {kind}{self._brief.wording.meanings[score]}"

    def _score_button(self, score: int | None) -> QToolButton:
        text = self.fontMetrics().elidedText(
            self._score_text(score), Qt.TextElideMode.ElideRight, 210
        )
        widget = button(text.replace("&", "&&"), partial(self.score, score), raised=True)
        widget.setCheckable(True)
        widget.setMinimumHeight(38)
        return widget

    def _instructions(self) -> QWidget:
        scale = "\n".join(self._score_text(score) for score in SCORES)
        text = QPlainTextEdit(readOnly=True)
        text.setPlainText(f"{self._brief.wording.instructions}\n\n{scale}\n\n{KEYS}")
        text.setStyleSheet("font-size: 16px; padding: 18px")
        text.setFixedWidth(780)
        start = button("Start (Enter)", partial(self.move_by, 1), raised=True)
        page = row(None, text, None)
        return page_of(column(page, row(None, start, None), spacing=12, grow=page), margin=24)

    def _end(self) -> QWidget:
        thanks = label("Every case has your answer, and all are saved. Thank you.", "title")
        back = button("Back to the last case", partial(self.move_by, -1), "Backspace", raised=True)
        buttons = row(None, back, button("Close", self.close, raised=True), None)
        return page_of(column(None, row(None, thanks, None), buttons, None, spacing=18))

    def _bind_keys(self) -> None:
        keys: dict[str, Callable[[], object]] = {
            "C": self.comment.setFocus,
            "Backspace": partial(self.move_by, -1),
            "Return": self._enter,
            "Enter": self._enter,
            "F1": self._show_instructions,
        }
        for key, act in keys.items():
            QShortcut(QKeySequence(key), self, act)

    def _enter(self) -> None:
        if self.comment.hasFocus():
            self.pages.setFocus()
        else:
            self.move_by(1)

    def _use_safe_scale(self, is_on: bool) -> None:
        self.views.scale = COLOUR_BLIND_SAFE if is_on else TOPCON
        if self.pages.currentWidget() is self.case_page:
            self._show_case(keep_comment=True)
