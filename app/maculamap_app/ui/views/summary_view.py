"""What a photo shows, in the colour of its weight, with the doubts about the photo beside it."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QSizePolicy, QWidget

from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.summary import Summary
from maculamap_app.ui.theme import ALARM
from maculamap_app.ui.widgets import column, label, restyle, row, say

NARROW_PX = 760
"""Below this width the warnings go under the signs."""


class SummaryView(QWidget):
    """Room is kept for the usual sentences, so that the views under it hold still."""

    resized = Signal()

    def __init__(self, *, compact: bool = False) -> None:
        """A compact one has only the signs and the warnings."""
        super().__init__()
        self._is_compact, self._level = compact, [self]
        self.signs, self.details = label(wrap=True), label(wrap=True)
        self.message = label("", "doubt", wrap=True)
        for text in (self.signs, self.details, self.message):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        self._plate = QFrame()
        lines = column(None, self.signs, self.details, None, spacing=1)
        lines.setContentsMargins(7, 2, 7, 2)
        self._plate.setLayout(lines)
        self.details.setHidden(compact)
        self.beside_message = row(self.message, grow=self.message)
        self._parts = row(self._plate, self.beside_message, spacing=2 if compact else 4)
        self.setLayout(self._parts)
        if compact:
            self.setStyleSheet("QToolButton, [role=doubt] { font-size: 11px; padding: 1px 9px }")

    def keep_level_with(self, other: "SummaryView") -> None:
        """Be as tall as another summary, so that the views under both stay in line."""
        self._level = other._level = [self, other]

    def show_summary(self, summary: Summary | None, instead: str = "") -> None:
        """Show an eye's summary, or without one the reason that there is none."""
        self.signs.setText(summary.signs if summary else "")
        self.details.setText(summary.about_eye if summary else "")
        say(self.message, summary.warnings if summary else instead)
        self._plate.setVisible(summary is not None)
        restyle(self.message, ALARM if summary and summary.is_grave else "")
        if summary:
            tone, size_px = summary.tone(SCREEN), 13 if self._is_compact else 15
            edge = f"border-left: 4px solid {tone.solid if summary.has_signs else SCREEN.rule}"
            restyle(self._plate, f".QFrame {{ background: {tone.ground}; {edge} }}")
            restyle(self.signs, f"color: {tone.text}; font-size: {size_px}px; font-weight: 600")
        self._share_room()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_room()
        self.resized.emit()

    def _share_room(self) -> None:
        is_narrow, ways = self.width() < NARROW_PX or self._is_compact, QBoxLayout.Direction
        self._parts.setDirection(ways.TopToBottom if is_narrow else ways.LeftToRight)
        # Side by side, each takes the width at which both need about as many lines.
        shares = 3 * len(self.details.text()), 2 * len(self.message.text())
        for index, share in enumerate(shares):
            self._parts.setStretch(index, 0 if is_narrow or not share else share + 60)
        least_px = 24 if self._is_compact else 69 if is_narrow else 58
        if len(self._level) > 1:
            least_px = max(least_px, *(one.heightForWidth(self.width()) for one in self._level))
        for one in self._level:
            one.setMinimumHeight(least_px)
