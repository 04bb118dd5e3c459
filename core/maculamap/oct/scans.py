"""One OCT scan of one eye: whose it is, what it measured, and whether it belongs to a photo."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

from maculamap.errors import MapError, PhotoError, reason
from maculamap.geometry.laterality import Eye
from maculamap.oct.maps import OctMap
from maculamap.photos.details import Details, Patient
from maculamap.photos.photo import Photo
from maculamap.photos.pixels import Unreadable, damaged, reworded

CIRRUS, SPECTRALIS, TOPCON = "Zeiss Cirrus", "Heidelberg Spectralis", "Topcon"
"""The devices whose files are read. DICOM and marked pages may name any other."""
OF_THE_DISC = "This is a scan of the optic disc; use the macular scan."
HIDDEN_PATIENT = "its patient is encrypted and cannot be read"
DISC_WORDS = re.compile(r"(?i)\b(optic (dis[ck]|nerve)|3D dis[ck]|dis[ck] (map|cube|scan)|ONH)\b")
DEVICE_WORDS = {
    "Zeiss Stratus": "stratus",
    "Zeiss PLEX Elite": "plex",
    CIRRUS: "cirrus|zeiss",
    SPECTRALIS: "spectralis|heidelberg",
    TOPCON: "topcon|triton|maestro|3d ?oct|dri oct",
    "Optovue": "optovue|rtvue|avanti|ivue|solix|angiovue",
    "Nidek": "nidek|rs-?3[03]0|mirante",
    "Canon": "canon|xephilio",
    "Optopol": "optopol|revo|copernicus",
    "Huvitz": "huvitz",
}

SAME_VISIT_DAYS = 14


@dataclass(frozen=True)
class ScanHeader:
    """What a file says about one of its scans, which is known without decoding the map."""

    path: Path = field(repr=False)
    index: int = 0
    """Which of the file's pages or series it is."""
    device: str = ""
    """Empty for a bare map, which names no device."""
    details: Details = field(default_factory=Details, repr=False)
    """The patient, the date and the eye, as far as the file states them."""
    has_photo: bool = False
    """Whether the file holds a colour photo of the same eye."""
    possible_dates: tuple[date, ...] = field(default=(), repr=False)
    """For a date such as 3/4/2024, its readings with the month first and with the day first.

    `details.taken` is then None. Where a page's date is plain, this holds that one.
    """
    is_day_first: bool | None = None
    """The order of the page's dates, where the page proves it."""
    is_marked: bool = False
    """Whether it is a page in a layout that the user marked, under the name `device`."""
    is_in_degrees: bool = False
    """Whether it states its width only as an angle, so that reading it takes `mm_per_degree`."""
    hides_patient: bool = False
    """Whether the file names its patient only in an encrypted record."""
    location: tuple[int, ...] = field(default=(), repr=False)
    """Where the scan lies in its file: an XML series' span in bytes, or an .e2e series' key."""

    @property
    def dates(self) -> tuple[date, ...]:
        """The date, or both its readings, or none."""
        return (self.details.taken,) if self.details.taken else self.possible_dates

    def with_date_order(self, *, is_day_first: bool) -> "ScanHeader":
        """The header with an ambiguous date read in this order."""
        if self.details.taken or not self.possible_dates:
            return self
        details = replace(self.details, taken=self.possible_dates[is_day_first])
        return replace(self, details=details, is_day_first=is_day_first)


@dataclass(frozen=True, eq=False)
class Scan:
    """A scan that has been read. Its map is upright as in a photo, with superior up."""

    header: ScanHeader
    oct_map: OctMap
    """Its `description` names the format, and the width and the scale that were used."""
    photo: Photo | None = field(default=None, repr=False)
    """The file's own colour photo, with the header's details."""


def names_the_disc(text: str) -> bool:
    """Whether a title or a page is about the optic disc, and not about the macula as well."""
    return bool(DISC_WORDS.search(text)) and "macul" not in text.casefold()


def known_device(text: str) -> str:
    """The device that some free text names, under its one name. It is empty for any other."""
    found = (name for name, words in DEVICE_WORDS.items() if re.search(rf"(?i)\b({words})", text))
    return next(found, "")


def with_settled_dates(headers: Sequence[ScanHeader]) -> list[ScanHeader]:
    """Read ambiguous dates in the order that all of a device's other pages prove, if they do."""
    orders: dict[str, set[bool]] = defaultdict(set)
    for header in headers:
        if header.is_day_first is not None:
            orders[header.device].add(header.is_day_first)
    return [
        header.with_date_order(is_day_first=True in orders[header.device])
        if len(orders[header.device]) == 1
        else header
        for header in headers
    ]


class Mismatch(NamedTuple):
    """The differences between a scan and a photo. What either does not state cannot differ."""

    patient_facts: list[str]
    is_other_eye: bool
    days: int

    @classmethod
    def between(
        cls, photo: Details, patient: Patient | None, eye: Eye | None, dates: Sequence[date]
    ) -> "Mismatch":
        taken = photo.taken
        return cls(
            patient.differences(photo.patient) if patient and photo.patient else [],
            bool(eye and photo.eye and eye is not photo.eye),
            min(abs(day - taken).days for day in dates) if taken and dates else 0,
        )

    @property
    def sentences(self) -> list[str]:
        """They name nobody."""
        facts = " and ".join(self.patient_facts)
        is_other_visit = self.days > SAME_VISIT_DAYS
        sentences = {
            f"The OCT may be another patient's: it states another {facts}.": bool(facts),
            "The OCT is of the other eye.": self.is_other_eye,
            f"The OCT and the photo were taken {self.days} days apart.": is_other_visit,
        }
        return [sentence for sentence, applies in sentences.items() if applies]


def closest_scans(photo: Details, headers: Sequence[ScanHeader]) -> list[ScanHeader]:
    """The scans that suit a photo best: by patient, then by eye, and then by date."""

    def rank(header: ScanHeader) -> tuple[int, bool, int]:
        details = header.details
        mismatch = Mismatch.between(photo, details.patient, details.eye, header.dates)
        return len(mismatch.patient_facts), mismatch.is_other_eye, mismatch.days

    best = min(map(rank, headers))
    return [header for header in headers if rank(header) == best]


@contextmanager
def as_map_errors(content: str = "map") -> Iterator[None]:
    """Raise only MapError from the block. `content` is what the file was meant to hold."""
    try:
        yield
    except MapError:
        raise
    except PhotoError as error:
        raise MapError(reworded(error, content), error.id) from error
    except Exception as error:  # Decoders meet damage with every kind of exception.
        if isinstance(error, OSError) and error.strerror:
            raise MapError(f"The file cannot be read: {reason(error)}.") from error
        raise MapError(reworded(damaged(), content), Unreadable.DAMAGED) from error
