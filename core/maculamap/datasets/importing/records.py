"""The photos and scans that wait to be paired, and what was left out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from maculamap.errors import MaculaMapError, RefusalError, UnknownPageError
from maculamap.files import printable
from maculamap.macula.placement import Corrections
from maculamap.oct.maps import OctMap
from maculamap.photos.details import Details
from maculamap.photos.photo import Photo


class Reason(StrEnum):
    """Why something was left out, in words that name nobody."""

    UNREADABLE = "unreadable"
    UNKNOWN_PAGE = "page of an unknown device"
    FAULTY_ROW = "faulty row"
    NO_PATIENT = "no patient ID"
    NO_EYE = "eye unknown"
    NO_DATE = "no date"
    NO_SCAN = "photo without a scan"
    NO_PHOTO = "scan without a photo"
    TOO_FAR_APART = "too many days apart"
    TWO_PEOPLE = "one ID, two people"
    UNUSABLE_PHOTO = "unusable photo"
    SURPLUS = "another was paired instead"
    UNCONFIRMED = "attached map not confirmed"


@dataclass(frozen=True)
class FilePart:
    """A file, or a part of one."""

    path: Path
    part: str = ""
    """Such as "row 12", where the file holds more than one scan."""

    def __str__(self) -> str:
        return ", ".join(filter(None, (printable(self.path), self.part)))


@dataclass(frozen=True)
class LeftOut:
    source: FilePart
    reason: Reason
    message: str

    @classmethod
    def after(cls, source: FilePart, error: MaculaMapError) -> "LeftOut":
        """A file that could not be read or used."""
        reasons = {UnknownPageError: Reason.UNKNOWN_PAGE, RefusalError: Reason.UNUSABLE_PHOTO}
        return cls(source, reasons.get(type(error), Reason.UNREADABLE), str(error))


@dataclass(frozen=True)
class Measurement:
    """What an OCT measured of one eye: a map, or sector means by their clinical names."""

    device: str
    oct_map: OctMap | None = None
    sectors_um: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class PhotoRecord:
    """A photo that has not been decoded."""

    source: FilePart
    details: Details
    read: Callable[[], Photo]
    corrections: Corrections = field(default_factory=Corrections)


@dataclass(frozen=True, eq=False)
class ScanRecord:
    """A scan that has not been decoded, or one eye's values in a spreadsheet's row."""

    source: FilePart
    details: Details
    read: Callable[[], Measurement]
    has_map: bool = True
