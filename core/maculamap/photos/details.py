"""What a file says about its photo: the patient, the date and the eye."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from maculamap.geometry.laterality import Eye

PLACEHOLDER_ID = re.compile(
    r"[\W_]*|0+|anon(ymous|ymi[sz]ed)?|unknown|none|null|n/?a|no[ _]?id", re.IGNORECASE
)
"""What cameras and anonymisers write where there is no ID."""
WHOLE_NUMBER = re.compile(r"0*(\d+?)([.,]0+)?")
IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,.]\d{3})+")
ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
"""The marks that people leave out when they type. The vowel signs of Indian scripts stay."""
STROKED_LETTERS = str.maketrans("øłđħ\u0131", "oldhi")
BIDI_CONTROLS = re.compile("[\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069]")

EYES = {"R": Eye.OD, "L": Eye.OS}


@dataclass(frozen=True)
class Patient:
    """A patient as a file or a user describes them. Whatever is empty was not stated."""

    id: str = ""
    name: str = ""
    issuer: str = ""
    """The institution within which the ID is unique."""
    birth_date: date | None = None
    sex: str = ""
    """As DICOM codes it: F, M or O."""

    @property
    def label(self) -> str:
        """The name and the ID, for display.

        Digits take the script of the letters before them, so the word ID keeps theirs Latin.
        """
        return " · ".join(
            filter(None, (isolated(self.name), self.id and f"ID {isolated(self.id)}"))
        )

    @property
    def full_label(self) -> str:
        """The label, with all else that tells two people apart."""
        return " · ".join(filter(None, (self.label, self.particulars)))

    @property
    def particulars(self) -> str:
        """The issuer, the birth date and the sex, for display."""
        born = f"born {self.birth_date}" if self.birth_date else ""
        return " · ".join(filter(None, (isolated(self.issuer), born, self.sex)))

    @property
    def is_identified(self) -> bool:
        """Whether there is an ID. A name alone identifies nobody."""
        return not PLACEHOLDER_ID.fullmatch(self.id.strip())

    @property
    def id_key(self) -> str:
        """The ID as `plain_id` spells it, or "" if it identifies nobody."""
        return plain_id(self.id) if self.is_identified else ""

    @property
    def key(self) -> str:
        """A key that keeps one person's photos on one side of a split. Two people may share it."""
        return f"id:{self.id_key}" if self.is_identified else f"name:{self.name.casefold()}"

    def differences(self, other: "Patient") -> list[str]:
        """The facts that both state, and state differently."""
        theirs = other.facts
        return [fact for fact, value in self.facts.items() if theirs.get(fact, value) != value]

    def is_same(self, other: "Patient") -> bool:
        """Whether both are known to be one person: they share an ID, and differ in nothing."""
        return self.is_identified and other.is_identified and not self.differences(other)

    @property
    def facts(self) -> dict[str, str]:
        """What is stated, in a form that ignores case, accents and the order of a name's words."""
        words = re.split(r"[\s,.^_-]+", plain_text(self.name))
        facts = {
            "ID": self.id_key,
            "issuer": self.issuer.casefold(),
            "name": " ".join(sorted(set(filter(None, words)))),
            "birth date": str(self.birth_date or ""),
            "sex": self.sex,
        }
        return {fact: value for fact, value in facts.items() if value}


@dataclass(frozen=True)
class Details:
    patient: Patient | None = None
    taken: date | None = None
    eye: Eye | None = None
    mm_per_px: float | None = None
    dicom_study: tuple[tuple[str, str], ...] = ()
    """The patient and study attributes of a DICOM source, by keyword, for derived files to join."""


@lru_cache(maxsize=4096)
def plain_id(text: str) -> str:
    """A patient's ID in one spelling. Two IDs are the same if they are equal after this.

    Case and spaces do not count. Nor does the way that a whole number is written, since a
    spreadsheet turns 007 into 7 and 41275 into 41,275, and a script turns 7 into 7.0.
    """
    text = "".join(unicodedata.normalize("NFKC", BIDI_CONTROLS.sub("", text)).split())
    number = WHOLE_NUMBER.fullmatch(
        re.sub(r"\D", "", text) if IN_THOUSANDS.fullmatch(text) else text
    )
    return number[1] if number else text.casefold()


def plain_text(text: str) -> str:
    """Text without its case and its accents, for comparing, searching and sorting."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", BIDI_CONTROLS.sub("", text)).casefold()
    return unicodedata.normalize("NFC", ACCENTS.sub("", letters).translate(STROKED_LETTERS))


def isolated(text: str) -> str:
    """Text whose writing direction does not reach the text beside it."""
    return text if text.isascii() else f"\u2068{BIDI_CONTROLS.sub('', text)}\u2069"


def padded_text(field: bytes) -> str:
    """The text before the first zero byte."""
    return field.partition(b"\0")[0].decode("latin-1").strip()


def surname_first(surname: str, given: str) -> str:
    return ", ".join(filter(None, (surname, given)))


def calendar_date(year: int, month: int, day: int) -> date | None:
    """That day, or None where there is none: devices write zeros for an unknown date."""
    with suppress(ValueError, OverflowError):
        return date(year, month, day)
    return None
