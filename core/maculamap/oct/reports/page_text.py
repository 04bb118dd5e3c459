"""The patient, eye and date that a report's text states after their labels."""

import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from maculamap.geometry.laterality import Eye
from maculamap.oct.scans import ScanHeader
from maculamap.photos.details import Details, Patient
from maculamap.tables.dates import DAY_FIRST, MONTH_FIRST, date_readings

ID, NAME, SEX = "(?:Patient )?ID", "(?:Patient Name|Patient|Name)", "(?:Gender|Sex)"
BORN, TAKEN = "(?:DOB|Date of Birth)", r"(?:(?:Exam|Capture|Scan) Date|Exam\.)"
DATE_WITH_YEAR = re.compile(r"\d{4}([/.-] ?\d\d?){2}\b|\d\d?[/.-] ?(\d\d?|[a-z]{3})[/.-] ?\d{4}\b")
SEXES = {"Female": "F", "F": "F", "Male": "M", "M": "M"}


@dataclass(frozen=True)
class PageText:
    text: str
    """Line by line, with a tab between columns."""

    def header(self, path: Path, index: int, device: str, eye: Eye | None) -> ScanHeader:
        dates = tuple(dict.fromkeys(self._in_order(TAKEN)))
        details = Details(self._patient, dates[0] if len(dates) == 1 else None, eye)
        return ScanHeader(
            path, index, device, details, possible_dates=dates, is_day_first=self._is_day_first
        )

    @property
    def only_eye(self) -> Eye | None:
        """The eye that the page names, unless it names both."""
        eyes = set(re.findall(r"\bO[DS]\b(?!/)", self.text))
        return Eye(eyes.pop()) if len(eyes) == 1 else None

    def value(self, label: str) -> str:
        """The words after a label, unless they are the next column's label."""
        pattern = rf"(?:^|\t){label} ?:[ \t]*([^\t\n]*)"
        found = re.search(pattern, self.text, re.MULTILINE | re.IGNORECASE)
        return found[1].strip() if found and not re.search(r":(?!\d)", found[1]) else ""

    @property
    def _patient(self) -> Patient | None:
        born = set(self._in_order(BORN))
        patient = Patient(
            self.value(ID),
            self.value(NAME),
            birth_date=born.pop() if len(born) == 1 else None,
            sex=SEXES.get(self.value(SEX), ""),
        )
        return patient if patient.label else None

    @property
    def _is_day_first(self) -> bool | None:
        for month_first, day_first in map(self._readings, (TAKEN, BORN)):
            if bool(month_first) != bool(day_first):
                return bool(day_first)
        return None

    def _in_order(self, label: str) -> list[date]:
        """A date, or its two readings where the page does not prove their order."""
        readings, order = self._readings(label), self._is_day_first
        return list(filter(None, readings if order is None else [readings[order]]))

    def _readings(self, label: str) -> tuple[date | None, date | None]:
        """A date as read with the month first, and with the day first."""
        if not (found := DATE_WITH_YEAR.match(self.value(label).lower())):
            return None, None
        readings = date_readings(found[0])
        is_dotted = bool(re.match(r"\d\d?\. ?\d", found[0]))  # No country puts the month first so.
        return None if is_dotted else readings.get(MONTH_FIRST), readings.get(DAY_FIRST)
