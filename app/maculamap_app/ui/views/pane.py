"""A view between a title bar and a foot."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from maculamap_app.ui.widgets import column, row

BAR_HEIGHT, FOOT_HEIGHT = 26, 32


class Pane(QWidget):
    """A view between bars, whose fixed height keeps neighbouring panes in line."""

    def arrange(
        self, top: Sequence[QWidget | None], view: QWidget, foot: Sequence[QWidget | None]
    ) -> None:
        bars = []
        for parts, height in ((top, BAR_HEIGHT), (foot, FOOT_HEIGHT)):
            bars.append(QWidget())
            bars[-1].setFixedHeight(height)
            bars[-1].setLayout(row(*parts, spacing=3))
        self.setLayout(column(bars[0], view, bars[1], spacing=3, grow=view))
