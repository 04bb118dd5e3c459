"""What the window shows before any photo is open."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QWidget

from maculamap_app.ui.widgets import column, label, row
from maculamap_resources import ICON

INVITATION = (
    "Drop a colour fundus photo or a folder here, to see an estimate of the macula's thickness."
)
EMPTY_FOLDER = "This folder has no photos yet. New ones will appear as the camera saves them."


class Welcome(QWidget):
    def __init__(self) -> None:
        super().__init__()
        icon, self.text = label(), label(INVITATION, "quiet")
        icon.setPixmap(QIcon(str(ICON)).pixmap(96, 96))
        parts = icon, label("MaculaMap", "title"), self.text
        for part in parts:
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.buttons = row(spacing=10)
        self.setLayout(column(None, *parts, row(None, self.buttons, None), None, spacing=14))

    def show_empty_folder(self, is_empty: bool) -> None:
        self.text.setText(EMPTY_FOLDER if is_empty else INVITATION)
