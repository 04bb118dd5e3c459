"""The few widgets and layouts that every panel is built from."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QMessageBox,
    QSizePolicy,
    QSlider,
    QToolButton,
    QWidget,
)

from maculamap_app.drawing.canvas import legible, shorter
from maculamap_app.ui.state import State

Content = TypeVar("Content", bound=QWidget)
ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
"""Each arrow key's step across and down."""
BAR_HEIGHT, FOOT_HEIGHT = 26, 32


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """A label that shows plain text, whatever a name or a note contains."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    return widget


def say(widget: QLabel, text: str) -> None:
    """Set the text of a label that is hidden while it has none."""
    widget.setText(text)
    widget.setVisible(bool(text))


def restyle(widget: QWidget, style_sheet: str) -> None:
    """Set a style sheet only if it is new, since setting one is too slow to do during a drag."""
    if style_sheet != widget.styleSheet():
        widget.setStyleSheet(style_sheet)


def elided(text: str, painter: QPainter, width_px: int) -> str:
    """A user's text as the painter's font can show it, shortened to a width."""
    text = legible(text)
    while text and painter.fontMetrics().horizontalAdvance(text) > width_px:
        text = shorter(text)
    return text


class ElidedLabel(QLabel):
    """One line of plain text that is shortened to fit, and so never widens its window."""

    def __init__(self, role: str = "", text: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def minimumSizeHint(self) -> QSize:
        return QSize(20, self.fontMetrics().height())

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(legible(self.text())) + 4, metrics.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = elided(self.text(), painter, self.width())
            painter.drawText(self.rect(), self.alignment() | Qt.TextFlag.TextSingleLine, text)


class LazyWidget(QWidget, Generic[Content]):
    """The place of a widget that is only built once it is shown or asked for."""

    def __init__(self, build: Callable[[], Content]) -> None:
        super().__init__()
        self._build = build

    @cached_property
    def content(self) -> Content:
        content = self._build()
        self.setLayout(layout := column(content))
        content.show()
        layout.activate()  # Qt does so only for a layout that was set before its widget showed.
        return content

    def showEvent(self, event: QShowEvent) -> None:
        self.content.show()


def as_caption(text: str, widget: QWidget, width_px: int) -> str:
    """A user's text for a button or a menu: on one line, shortened, and with no shortcut in it."""
    line = " ".join(text.split())
    shortened = widget.fontMetrics().elidedText(line, Qt.TextElideMode.ElideMiddle, width_px)
    return shortened.replace("&", "&&")


def button(
    text: str, act: Callable[[], object] | None = None, tip: str = "", *, raised: bool = False
) -> QToolButton:
    widget = QToolButton()
    widget.setText(text)
    widget.setToolTip(tip)
    widget.setProperty("role", "raised" if raised else "")
    if act:
        widget.clicked.connect(lambda: act())
    return widget


def drop_down(
    text: str, choices: Mapping[str, Callable[[], object]], tip: str = "", *, raised: bool = False
) -> QToolButton:
    widget = button(f"{text} ▾", tip=tip, raised=raised)
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    widget.setMenu(menu_of(choices, widget))
    return widget


def menu_of(choices: Mapping[str, Callable[[], object]], parent: QWidget) -> QMenu:
    menu = QMenu(parent)
    for choice, act in choices.items():
        menu.addAction(choice.replace("&", "&&"), act)
    return menu


def toggle(
    text: str, act: Callable[[bool], object], tip: str = "", *, raised: bool = False
) -> QToolButton:
    widget = button(text, tip=tip, raised=raised)
    widget.setCheckable(True)
    widget.clicked.connect(lambda: act(widget.isChecked()))
    return widget


def slider(name: str, low: int, high: int, value: int, act: Callable[[int], object]) -> QSlider:
    widget = QSlider(Qt.Orientation.Horizontal)
    widget.setAccessibleName(name)
    widget.setToolTip(name)
    widget.setRange(low, high)
    widget.setValue(value)
    widget.setMinimumWidth(50)
    widget.valueChanged.connect(act)
    return widget


class Switch(QToolButton):
    """A button that shows and sets a boolean field of a state."""

    def __init__(self, state: State[Any], field: str, text: str, tip: str = "") -> None:
        super().__init__()
        self._state, self._field = state, field
        self.setText(text)
        self.setToolTip(tip)
        self.setCheckable(True)
        self.clicked.connect(lambda: state.toggle(field))
        state.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self.setChecked(self._state.is_on(self._field))


def field_slider(state: State[Any], field: str, name: str, low: int, high: int) -> QSlider:
    """A slider that shows and sets a field of a state. It must live as long as the state."""
    widget = slider(
        name, low, high, getattr(state.value, field), lambda v: state.update(**{field: v})
    )
    state.changed.connect(lambda: widget.setValue(getattr(state.value, field)))
    return widget


def row(*parts: QWidget | QLayout | None, spacing: int = 6, grow: object = None) -> QBoxLayout:
    """A horizontal layout. None is a spring, and `grow` is the part that takes the spare room."""
    return _box(QBoxLayout.Direction.LeftToRight, parts, spacing, grow)


def column(*parts: QWidget | QLayout | None, spacing: int = 6, grow: object = None) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, spacing, grow)


def _box(
    direction: QBoxLayout.Direction,
    parts: tuple[QWidget | QLayout | None, ...],
    spacing: int,
    grow: object,
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is grow))
        else:
            layout.addWidget(part, int(part is grow))
    return layout


def page_of(layout: QLayout, margin: int = 0) -> QWidget:
    page = QWidget()
    page.setLayout(layout)
    page.setContentsMargins(margin, margin, margin, margin)
    return page


def message_box(parent: QWidget, text: str) -> QMessageBox:
    """A message box of plain text, which deletes itself once closed."""
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle("MaculaMap")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    return box


def confirm(parent: QWidget, question: str, agreement: str, then: Callable[[], object]) -> None:
    """Ask before doing something. Enter and Esc both cancel."""
    box = message_box(parent, question)
    box.addButton(agreement, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.accepted.connect(then)
    box.open()


def show_message(parent: QWidget, text: str) -> None:
    if not any(box.isVisible() and box.text() == text for box in parent.findChildren(QMessageBox)):
        message_box(parent, text).open()


class Pane(QWidget):
    """A view between bars, whose fixed height keeps neighbouring panes in line."""

    def arrange(
        self, top: Sequence[QWidget | None], view: QWidget, foot: Sequence[QWidget | None]
    ) -> None:
        """A bar without parts is left out."""
        above, below = _bar(top, BAR_HEIGHT), _bar(foot, FOOT_HEIGHT)
        self.setLayout(column(*above, view, *below, spacing=3, grow=view))


def _bar(parts: Sequence[QWidget | None], height_px: int) -> list[QWidget]:
    if not parts:
        return []
    bar = page_of(row(*parts, spacing=3))
    bar.setFixedHeight(height_px)
    return [bar]
