"""A study's questions, one after another, each answered by a key or a button."""

import math
import time
from collections.abc import Sequence
from functools import partial
from html import escape

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QGridLayout, QStackedWidget, QToolButton, QWidget

from maculamap.studies.questions import UNGRADABLE, Kind, Question
from maculamap.studies.records import Answer
from maculamap_app.ui.widgets import as_caption, button, column, label, page_of, row

MAX_ACROSS, ROOM_PX = 5, 900
"""How many buttons stand in a row, and the width that their words share."""
LEAST_LOOK_S = 0.5
"""A case takes no answer for this long after it appears, nor a further question the same key."""


def keys_of(question: Question, *, is_first: bool) -> dict[str, int | None]:
    """The key of each answer, in the order of their buttons."""
    keys: dict[str, int | None] = {str(n): index for index, n in enumerate(question.numbers)}
    if question.kind is Kind.YES_NO:
        keys = {"N": 0, "Y": 1}
    return keys | ({"U": None} if is_first else {})


def words_for(question: Question, score: int | None) -> str:
    if score is None:
        return UNGRADABLE
    kind = question.class_of(score).capitalize()
    return f"{kind}: {question.options[score]}" if kind else question.options[score]


class AnswerBar(QStackedWidget):
    pressed = Signal(str)
    """The key of a button that was clicked. The window decides whether it counts."""

    def __init__(self, questions: Sequence[Question]) -> None:
        super().__init__()
        self._questions = questions
        self._given: dict[int, int | None] = {}
        self._earlier: dict[int, int | None] = {}
        self.buttons: list[dict[str, QToolButton]] = []
        for index in range(len(questions)):
            self.addWidget(self._page(index))

    @property
    def has_begun(self) -> bool:
        return bool(self._given)

    def knows(self, key: str) -> bool:
        return key in self._keys(self.currentIndex())

    def ask(self, earlier: Answer | None) -> None:
        """Start at the first question. The answers that were given before are lit."""
        self._given = {}
        self._earlier = dict(enumerate((earlier.score, *earlier.further))) if earlier else {}
        self._show(0)

    def answer(self, key: str) -> list[int | None] | None:
        """Take a key that it `knows`. After the last question, it returns all the answers."""
        at = self.currentIndex()
        self._given[at] = self._keys(at)[key]
        is_ungradable = self._given[0] is None
        for index, question in enumerate(self._questions[at + 1 :], start=at + 1):
            if (question.kind is Kind.REASON) == is_ungradable:
                self._show(index)
                return None
        return [self._given.get(index) for index in range(len(self._questions))]

    def _keys(self, index: int) -> dict[str, int | None]:
        return keys_of(self._questions[index], is_first=index == 0)

    def _show(self, index: int) -> None:
        self.setCurrentIndex(index)
        self.light_earlier_answer()

    def light_earlier_answer(self) -> None:
        index = self.currentIndex()
        for key, score in self._keys(index).items():
            self.buttons[index][key].setChecked((index, score) in self._earlier.items())

    def _page(self, index: int) -> QWidget:
        question, keys, grid = self._questions[index], self._keys(index), QGridLayout()
        across = math.ceil(len(keys) / math.ceil(len(keys) / MAX_ACROSS))
        self.buttons.append({})
        for place, (key, score) in enumerate(keys.items()):
            words = words_for(question, score)
            caption = f"{key}  {as_caption(words, self, ROOM_PX // across)}"
            tip = f"<p>{escape(words)}</p>"
            widget = button(caption, partial(self.pressed.emit, key), tip, raised=True)
            widget.setCheckable(True)
            widget.setMinimumSize(max(widget.sizeHint().width(), 110), 34)
            grid.addWidget(widget, *divmod(place, across))
            self.buttons[index][key] = widget
        text = label(question.text, "heading", wrap=True)
        text.setStyleSheet("font-size: 15px; qproperty-alignment: AlignCenter")
        return page_of(column(text, row(None, grid, None), None, spacing=4))


class KeyGuard:
    """Keeps a held key, a double press or a double click from answering what nobody has seen."""

    def __init__(self) -> None:
        self._shown_at = self._answered_at = 0.0
        self._last_key = ""
        self._pressed_at_ms = self._released_at_ms = 0

    @property
    def seconds_shown(self) -> float:
        return time.monotonic() - self._shown_at

    def case_shown(self) -> None:
        self._shown_at = time.monotonic()

    def released(self, event: QKeyEvent) -> None:
        self._released_at_ms = event.timestamp()

    def is_held(self, event: QKeyEvent) -> bool:
        """X11 repeats a key as a release and a press at one instant, which a busy Qt misses."""
        since_ms = event.timestamp() - self._released_at_ms
        return event.isAutoRepeat() or (event.timestamp() > 0 and since_ms in (0, 1))

    def admits(self, key: str, at_ms: int, *, is_first: bool) -> bool:
        """Whether an answer counts. `at_ms` is when its key went down, or 0 for a click.

        That time matters, since a second press may wait in line while a slow computer draws.
        """
        now = time.monotonic()
        since_s = now - max(self._answered_at, self._shown_at)
        if at_ms > self._pressed_at_ms > 0:
            since_s = min(since_s, (at_ms - self._pressed_at_ms) / 1000)
        could_be_a_slip = is_first or key == self._last_key or not at_ms
        if could_be_a_slip and since_s < LEAST_LOOK_S:
            return False
        self._last_key, self._answered_at, self._pressed_at_ms = key, now, at_ms
        return True
