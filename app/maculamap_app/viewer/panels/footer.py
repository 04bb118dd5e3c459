"""The caveat, which nothing turns off, and the model that it is about."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from maculamap.estimate.model import Model
from maculamap_app.viewer.dialogs import Reader
from maculamap_app.viewer.widgets import button, label, row

MESSAGE_MS = 4000
MAX_NAME_LETTERS = 28


class Footer(QWidget):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model
        self.caveat, self.message = label(model.caveat, "caution", wrap=True), label("", "quiet")
        name = model.manifest.name[:MAX_NAME_LETTERS].replace("&", "&&")
        error = model.manifest.figures.error
        text = f"{name}: error {error.model_um:.0f} µm, average eye {error.average_eye_um:.0f}"
        self.card = button(text, self.show_card, "Open the model card (F2)", raised=True)
        self.setLayout(row(self.caveat, self.message, self.card, spacing=10, grow=self.caveat))
        self._fade = QTimer(self, singleShot=True, interval=MESSAGE_MS)
        self._fade.timeout.connect(self.message.clear)

    def say(self, message: str) -> None:
        """A message that ends in an ellipsis stays until the next one."""
        self.message.setText(message)
        self._fade.stop()
        if not message.endswith("…"):
            self._fade.start()

    def show_card(self) -> None:
        Reader("Model card", self._model.card, self.window())
