"""Dialogs that say whose a photo is, typed in or read from its name."""

from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from maculamap.photos.details import Details, Patient
from maculamap.photos.patterns import NamePattern
from maculamap_app.ui.dialogs import Dialog
from maculamap_app.ui.name_parts import NameParts
from maculamap_app.ui.widgets import button, label, row

TRIED_NAMES = 500
WITHOUT_NAMES = "If the names do not say whose a photo is, type its patient with Patient (Ctrl+I)."
SEXES = {"": "Not stated", "F": "Female", "M": "Male", "O": "Other"}
FOR_ONE = "For this photo. Leave the ID and the name empty to use what the file says."
FOR_BOTH = "Both photos get these details, and then count as one patient's. They need an ID."
ABOUT_DATE = "Write the year first. Leave it empty to use what the file says."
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
        self.form.addRow("&ID", self.id)
        self.form.addRow("&Name", self.name)
        self.form.addRow("&Birth date", self.birth_date)
        self.form.addRow("&Sex", self.sex)
        self.form.addRow("Iss&uer", self.issuer)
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
        texts = (field.text().strip() for field in (self.id, self.name, self.issuer))
        patient_id, name, issuer = texts
        born = _typed_date(self.birth_date.text())
        patient = Patient(patient_id, name, issuer, born, self.sex.currentData())
        return patient if patient.label else None


class DateDialog(Dialog):
    """`then` is given the date, or None for the file's own, and whether it is the whole visit's."""

    def __init__(
        self,
        taken: date | None,
        photos: int,
        then: Callable[[date | None, bool], object],
        parent: QWidget,
    ) -> None:
        super().__init__("Date of the photo", parent)
        self.day = QLineEdit(str(taken or ""), placeholderText="YYYY-MM-DD")
        self.whole = QCheckBox(f"For all {photos} photos of this visit")
        self.whole.setChecked(True)
        self.form.addRow("&Taken on", self.day)
        self.form.addRow(self.whole)
        self.form.setRowVisible(self.whole, photos > 1)
        self.form.addRow(label(ABOUT_DATE, "quiet"))
        self.accepted.connect(lambda: then(_typed_date(self.day.text()), self.whole.isChecked()))
        self.finish()
        self.require(self.day, _is_past_or_empty)


def _is_past_or_empty(text: str) -> bool:
    try:
        return (_typed_date(text) or date.min) <= date.today()
    except ValueError:
        return False


def _typed_date(text: str) -> date | None:
    return date.fromisoformat(text.strip()) if text.strip() else None


class PatternDialog(Dialog):
    """Sets up identification from file names, and says how well that fits the open photos."""

    def __init__(
        self,
        text: str,
        example: Path | None,
        paths: Sequence[Path],
        then: Callable[[NamePattern], object],
        parent: QWidget,
    ) -> None:
        super().__init__("Identify patients by file name", parent)
        self._paths = paths[:: len(paths) // TRIED_NAMES + 1]
        self._is_a_sample = len(self._paths) < len(paths)
        self._missed: list[Path] = []
        self.parts, self.outcome = NameParts(example, text), label(wrap=True)
        self.other = button("Show one that is not", self._show_missed, raised=True)
        self.form.addRow(self.parts)
        self.form.addRow(row(self.outcome, self.other, grow=self.outcome))
        self.form.addRow(label(WITHOUT_NAMES, "quiet", wrap=True))
        self.setMinimumWidth(640)
        self.accepted.connect(lambda: self.parts.pattern and then(self.parts.pattern))
        self.parts.changed.connect(self._try)
        self.finish()
        self._try()

    def _try(self) -> None:
        pattern = self.parts.pattern
        self.ok.setEnabled(pattern is not None)
        patients = {
            path: (pattern or NamePattern()).apply(path, Details()).patient for path in self._paths
        }
        ids = [one.id for one in patients.values() if one and one.is_identified]
        self._missed = [path for path, one in patients.items() if not (one and one.is_identified)]
        self.other.setVisible(bool(ids and self._missed))
        names = f"{len(patients)} {'tried' if self._is_a_sample else 'open'} photos"
        people = f"{len(set(ids))} patient{'s' * (len(set(ids)) != 1)}"
        outcome = f"{len(ids)} of the {names} are identified by their names, as {people}."
        self.outcome.setText(outcome if ids and len(patients) > 1 else "")

    def _show_missed(self) -> None:
        self.parts.show_example(self._missed[0])
