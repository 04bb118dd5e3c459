"""Dialogs that say whose a photo is: typed in, or read from file names by a pattern."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from maculamap.errors import PatternError
from maculamap.photos.details import Details, Patient
from maculamap.photos.patterns import NamePattern
from maculamap_app.ui.dialogs import PATTERN_HELP, Dialog
from maculamap_app.ui.widgets import label


class PatientDialog(Dialog):
    def __init__(
        self, patient: Patient | None, then: Callable[[Patient | None], object], parent: QWidget
    ) -> None:
        super().__init__("Patient", parent)
        self.id, self.name = (
            QLineEdit(patient.id if patient else ""),
            QLineEdit(patient.name if patient else ""),
        )
        self.form.addRow("&ID", self.id)
        self.form.addRow("&Name", self.name)
        self.form.addRow(
            label("For this photo. Leave both empty to use what the file says.", "quiet")
        )
        self.accepted.connect(lambda: then(self._typed()))
        self.finish()

    def _typed(self) -> Patient | None:
        patient = Patient(self.id.text().strip(), self.name.text().strip())
        return patient if patient.label else None


class PatternDialog(Dialog):
    def __init__(
        self,
        text: str,
        example: Path | None,
        then: Callable[[NamePattern], object],
        parent: QWidget,
    ) -> None:
        super().__init__("File-name pattern", parent)
        self._example = example
        self.text, self.preview = QLineEdit(text), label(wrap=True)
        self.form.addRow(label(PATTERN_HELP, "quiet", wrap=True))
        self.form.addRow("&Pattern", self.text)
        self.form.addRow(self.preview)
        self.setMinimumSize(560, 190)
        self.accepted.connect(lambda: then(NamePattern(self.text.text())))
        self.text.textChanged.connect(self._try)
        self.finish()
        self._try()

    def _try(self) -> None:
        try:
            pattern = NamePattern(self.text.text())
        except PatternError as error:
            self.ok.setEnabled(False)
            self.preview.setText(str(error))
            return
        self.ok.setEnabled(True)
        if self._example:
            found = pattern.apply(self._example, Details())
            parts = [found.patient and found.patient.label, found.taken, found.eye]
            read = ", ".join(str(part) for part in parts if part) or "no match"
            self.preview.setText(f"{self._example.name} reads as: {read}")
