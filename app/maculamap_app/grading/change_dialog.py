"""Ask for what a change to a study needs, and stay open if the study refuses it."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QLineEdit, QWidget

from maculamap.errors import MaculaMapError, describe
from maculamap.studies.questions import MAX_TEXT
from maculamap_app.ui.dialogs import Dialog, resize_within_screen
from maculamap_app.ui.widgets import label


class ChangeDialog(Dialog):
    def __init__(
        self,
        title: str,
        explanation: str,
        fields: Mapping[str, str],
        change: Callable[..., object],
        parent: QWidget,
        editor: QWidget | None = None,
    ) -> None:
        """`fields` has each line's name and first text. `change` is given their texts, in order."""
        super().__init__(title, parent)
        self._change = change
        self.fields = {name: QLineEdit(text, maxLength=MAX_TEXT) for name, text in fields.items()}
        self.message = label("", "caution", wrap=True)
        self.form.addRow(label(explanation, wrap=True))
        if editor:
            self.form.addRow(editor)
        for name, field in self.fields.items():
            self.form.addRow(name, field)
        self.form.addRow(self.message)
        self.message.hide()
        self.setMinimumWidth(480)
        if editor:
            resize_within_screen(self, 720, 640)
        self.finish()
        self.ok.setText(title)

    def accept(self) -> None:
        try:
            self._change(*(field.text().strip() for field in self.fields.values()))
        except (MaculaMapError, OSError) as error:
            self.message.setText(describe(error))
            self.message.show()
        else:
            super().accept()
