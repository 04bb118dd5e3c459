"""The instructions, and what each score means."""

from PySide6.QtWidgets import QFormLayout, QLineEdit, QPlainTextEdit

from maculamap.studies.design import SCORES, Wording


class WordingEditor:
    """The fields for a study's wording, added to a form."""

    def __init__(self, form: QFormLayout, wording: Wording) -> None:
        self.instructions = QPlainTextEdit(tabChangesFocus=True)
        self.meanings = [QLineEdit() for _ in SCORES]
        form.addRow("Instructions", self.instructions)
        for score, field in enumerate(self.meanings):
            form.addRow(f"Score {score}", field)
        self.show(wording)

    @property
    def wording(self) -> Wording:
        zero, one, two, three = (field.text().strip() for field in self.meanings)
        return Wording(self.instructions.toPlainText(), (zero, one, two, three))

    def show(self, wording: Wording) -> None:
        self.instructions.setPlainText(wording.instructions)
        for field, meaning in zip(self.meanings, wording.meanings, strict=True):
            field.setText(meaning)
