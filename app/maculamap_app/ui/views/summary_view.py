"""What a photo shows and what that did to its map, with the warnings beside it."""

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QSizePolicy, QWidget

from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.summary import Summary
from maculamap_app.ui.theme import ALARM
from maculamap_app.ui.widgets import column, label, restyle, row

NARROW_PX = 760
"""Below this width the warnings go under the signs."""


class SummaryView(QWidget):
    """Room is kept for the usual sentences, so that the views under it hold still."""

    def __init__(self, headline_px: int = 15) -> None:
        super().__init__()
        self._headline_px = headline_px
        self._shown: tuple[Summary | None, str] = None, ""
        self._speaks_of_map, self._level = True, [self]
        self.signs, self.details = label(wrap=True), label(wrap=True)
        self.message = label("", "caution", wrap=True)
        for text in (self.signs, self.details, self.message):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        self._plate = QFrame()
        lines = column(None, self.signs, self.details, None, spacing=1)
        lines.setContentsMargins(9, 3, 9, 3)
        self._plate.setLayout(lines)
        self.beside_message = row(self.message, grow=self.message)
        self._parts = row(self._plate, self.beside_message, spacing=4)
        self.setLayout(self._parts)

    def keep_level_with(self, other: "SummaryView") -> None:
        """Be as tall as another summary, so that the views under both stay in line."""
        self._level = other._level = [self, other]

    def speak_of_map(self, speaks: bool) -> None:
        """Say what the signs did to the map, or leave that out where no map is shown."""
        if speaks != self._speaks_of_map:
            self._speaks_of_map = speaks
            self.show_summary(*self._shown)

    def show_summary(self, summary: Summary | None, instead: str = "") -> None:
        """Show an eye's summary, or without one the reason that there is none."""
        self._shown = summary, instead
        self.signs.setText(summary.signs if summary else "")
        details = summary and (summary.details if self._speaks_of_map else summary.figures)
        self.details.setText(details or "")
        self.message.setText(summary.warnings if summary else instead)
        self._plate.setVisible(summary is not None)
        self.message.setVisible(bool(self.message.text()))
        restyle(self.message, ALARM if summary and summary.is_grave else "")
        if summary:
            colour, ground, *_ = summary.tone(SCREEN)
            restyle(self._plate, f".QFrame {{ background: {ground}; border-radius: 4px }}")
            font = f"font-size: {self._headline_px}px; font-weight: 600"
            restyle(self.signs, f"color: {colour}; {font}")
        self._share_room()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_room()

    def _share_room(self) -> None:
        is_narrow, ways = self.width() < NARROW_PX, QBoxLayout.Direction
        self._parts.setDirection(ways.TopToBottom if is_narrow else ways.LeftToRight)
        # Side by side, each takes the width at which both need about as many lines.
        shares = 3 * len(self.details.text()), 2 * len(self.message.text())
        for index, share in enumerate(shares):
            self._parts.setStretch(index, 0 if is_narrow or not share else share + 60)
        least_px = round(self._headline_px * (4.6 if is_narrow else 4))
        if len(self._level) > 1:
            least_px = max(least_px, *(one.heightForWidth(self.width()) for one in self._level))
        for one in self._level:
            one.setMinimumHeight(least_px)
