"""Dialogs that say whose a photo is: typed in, or read from file names by a pattern."""

from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from maculamap.errors import PatternError
from maculamap.photos.details import Details, Patient, isolated
from maculamap.photos.patterns import NamePattern
from maculamap_app.drawing.canvas import legible
from maculamap_app.ui.dialogs import PATTERN_HELP, Dialog
from maculamap_app.ui.widgets import label

SEXES = {"": "Not stated", "F": "Female", "M": "Male", "O": "Other"}
FOR_ONE = "For this photo. Leave the ID and the name empty to use what the file says."
FOR_BOTH = "Both photos get these details, and then count as one patient's. They need an ID."
BAD_DATE = "Write the birth date with the year first, as in 1950-12-31."


class PatientDialog(Dialog):
    """The details of one photo's patient; with `joins`, of the patient that two photos share."""

    def __init__(
        self,
        patient: Patient | None,
        then: Callable[[Patient | None], object],
        parent: QWidget,
        *,
        joins: bool = False,
        differences: Sequence[str] = (),
    ) -> None:
        super().__init__("Same patient" if joins else "Patient", parent)
        self._given, self._joins = patient or Patient(), joins
        given = self._given
        self.id, self.name, self.issuer = map(QLineEdit, (given.id, given.name, given.issuer))
        self.issuer.setPlaceholderText("The hospital that gave the ID")
        self.birth_date = QLineEdit(str(given.birth_date or ""), placeholderText="YYYY-MM-DD")
        self.sex, self._help = QComboBox(), label("", "quiet", wrap=True)
        for code, word in SEXES.items():
            self.sex.addItem(word, code)
        self.sex.setCurrentIndex(max(self.sex.findData(given.sex), 0))
        if differences:
            warning = f"Check first: the two differ in {', '.join(differences)}."
            self.form.addRow(label(warning, "caution"))
        for title, field in (
            ("&ID", self.id),
            ("&Name", self.name),
            ("&Birth date", self.birth_date),
            ("&Sex", self.sex),
            ("Iss&uer", self.issuer),
        ):
            self.form.addRow(title, field)
        self.form.addRow(self._help)
        self._help.setMinimumSize(400, 2 * self.fontMetrics().lineSpacing())
        self.accepted.connect(lambda: then(self._typed()))
        self.id.textEdited.connect(self._forget_the_other_patient)
        self.id.textChanged.connect(self._check)
        self.birth_date.textChanged.connect(self._check)
        self.finish()
        self._check()

    def _forget_the_other_patient(self) -> None:
        """Under another ID, the file's birth date and sex would be someone else's."""
        if self._given.is_identified and not self._joins:
            self._given = Patient()
            self.birth_date.clear()
            self.sex.setCurrentIndex(0)

    def _check(self) -> None:
        try:
            patient = self._typed()
        except ValueError:
            self.ok.setEnabled(False)
            self._help.setText(BAD_DATE)
            return
        self.ok.setEnabled(not self._joins or bool(patient and patient.is_identified))
        self._help.setText(FOR_BOTH if self._joins else FOR_ONE)

    def _typed(self) -> Patient | None:
        fields = self.id, self.name, self.issuer, self.birth_date
        patient_id, name, issuer, born = (field.text().strip() for field in fields)
        birth_date = date.fromisoformat(born) if born else None
        patient = Patient(patient_id, name, issuer, birth_date, self.sex.currentData())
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
            self.preview.setText(legible(f"{isolated(self._example.name)} reads as: {read}"))
