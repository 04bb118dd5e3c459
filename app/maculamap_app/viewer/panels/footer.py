"""The caveat, which nothing turns off, and the model that it is about."""

import html

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from maculamap.errors import MaculaMapError, describe
from maculamap.estimate.model import BUNDLED
from maculamap.signs.model import bundled_signs_model
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.summary import ONLY_THE_MACULA, sign_rates
from maculamap_app.ui.dialogs import MarkdownDialog
from maculamap_app.ui.models import Models
from maculamap_app.ui.theme import ALARM
from maculamap_app.ui.widgets import (
    ElidedLabel,
    as_caption,
    button,
    label,
    restyle,
    row,
    show_message,
)

MESSAGE_MS = 4000
NAME_PX = 260
CARDS_FOLLOW = "The two models' cards follow, with how each was trained and tested."


class Footer(QWidget):
    def __init__(self, models: Models) -> None:
        super().__init__()
        self._models = models
        self.caveat, self.message = label("", "", wrap=True), ElidedLabel("quiet")
        self.card = button("", self.show_card)
        self.setStyleSheet("QLabel, QToolButton { font-size: 12px; padding: 0 2px }")
        self.setLayout(
            row(
                label(ONLY_THE_MACULA, "heading"),
                self.caveat,
                self.message,
                self.card,
                spacing=10,
                grow=self.caveat,
            )
        )
        self._fade = QTimer(self, singleShot=True, interval=MESSAGE_MS)
        self._fade.timeout.connect(self.message.clear)
        models.changed.connect(self._refresh)
        models.progressed.connect(self.show_progress)
        self._refresh()

    def show_progress(self, message: str) -> None:
        """Show what is being done, until the next message."""
        self.message.setText(message)
        restyle(self.message, "")
        self._fade.stop()

    def show_briefly(self, message: str) -> None:
        self.show_progress(message)
        self._fade.start()

    def warn(self, message: str) -> None:
        self.show_briefly(message)
        restyle(self.message, f"color: {SCREEN.signs}; font-weight: 600")

    def show_card(self) -> None:
        try:
            model, signs = self._models.current, bundled_signs_model()
            in_short = "# How accurate is it?", model.error_summary, sign_rates(signs), CARDS_FOLLOW
            cards = "\n\n".join(in_short), model.card, signs.card
            MarkdownDialog("How accurate is it?", "\n\n---\n\n".join(cards), self.window())
        except (OSError, MaculaMapError) as error:
            show_message(self.window(), describe(error))

    def _refresh(self) -> None:
        model, source = self._models.current, self._models.source
        name = model.manifest.name
        # Models made by one recipe may share a name, and only their folders tell them apart.
        if source != BUNDLED and model.bundle.folder.name not in name:
            name = f"{name} ({model.bundle.folder.name})"
        self.caveat.setText(model.caveat)
        # The caveat is always there, so a new sentence at its end would go unread.
        self.caveat.setStyleSheet(
            ALARM if model.lost_to_average_eye else f"color: {SCREEN.caution}"
        )
        self.card.setText(f"{as_caption(name, self.card, NAME_PX)}: how accurate is it?")
        lines = model.manifest.name, source, model.error_summary, "More: F2"
        self.card.setToolTip("".join(f"<div>{html.escape(line)}</div>" for line in lines))
