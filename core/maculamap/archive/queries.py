"""Ask the archive which photos it holds, by hierarchical C-FIND, which every archive answers."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date

from pydicom import Dataset, config, uid
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import DataElement
from pydicom.multival import MultiValue
from pynetdicom.dimse_primitives import C_FIND

from maculamap.archive.connection import PENDING, Connection, refusal
from maculamap.archive.settings import OWN_NAME
from maculamap.errors import ArchiveError

FIND, MOVE, GET = (f"1.2.840.10008.5.1.4.1.2.2.{number}" for number in (1, 2, 3))
"""The Study Root query and retrieve models."""
PHOTO_MODALITIES = frozenset({"OP", "XC", "OT", "SC", "FS", ""})
"""A day of a hospital's archive also holds its CT, ultrasound and endoscopy."""
MAX_MATCHES, MAX_ID_LENGTH = 5000, 64
CUT_SHORT = "The archive cut its answer short (status {:04X}), so photos may be missing."


@dataclass(frozen=True)
class Query:
    """A day, or a patient's ID. Raises ArchiveError for an ID that would match other patients."""

    day: date | None = None
    patient_id: str = ""

    def __post_init__(self) -> None:
        text = self.patient_id
        is_plain = text.isprintable() and set(text).isdisjoint("*?\\")
        if not (self.day or text.strip()) or not is_plain or len(text) > MAX_ID_LENGTH:
            rule = f"1 to {MAX_ID_LENGTH} characters, without *, ? or \\"
            raise ArchiveError(f"Give the patient's whole ID: {rule}.", "wildcard")

    @property
    def folder_name(self) -> str:
        return str(self.day or f"Patient {digest(self.patient_id)}")


@dataclass(frozen=True)
class Series:
    study_uid: str
    uid: str
    photos: dict[str, str]
    """The SOP class of each instance that may be a photo, or "" where the archive does not say."""
    size: int
    """How many instances it has in all."""


class Search:
    """The queries of one connection. `warn` gets a sentence where an answer may be incomplete."""

    def __init__(self, connection: Connection, warn: Callable[[str], object]) -> None:
        self._connection, self._warn = connection, warn

    def studies(self, query: Query) -> list[Dataset]:
        """The studies that may hold photos, oldest first."""
        day = f"{query.day:%Y%m%d}" if query.day else ""

        def is_wanted(study: Dataset) -> bool:
            # Archives match loosely, but may garble an ID that is not ASCII in their answers.
            exact_id = query.patient_id if query.patient_id.isascii() else ""
            return (
                not PHOTO_MODALITIES.isdisjoint(text(study, "ModalitiesInStudy").split("\\"))
                and exact_id in ("", text(study, "PatientID"))
                and text(study, "StudyDate").replace(".", "").startswith(day)
            )

        keys = dict.fromkeys(
            ("StudyTime", "ModalitiesInStudy", "NumberOfStudyRelatedInstances"), ""
        )
        keys |= {"StudyDate": day, "PatientID": query.patient_id}
        studies = self._find("STUDY", "StudyInstanceUID", keys, is_wanted).values()
        return sorted(studies, key=lambda one: (text(one, "StudyDate"), text(one, "StudyTime")))

    def series(self, study: Dataset) -> Iterator[Series]:
        study_uid = text(study, "StudyInstanceUID")
        keys = {"StudyInstanceUID": study_uid, "Modality": "", "SeriesDescription": ""}
        for series_uid in self._find("SERIES", "SeriesInstanceUID", keys, _may_hold_photos):
            keys = {"StudyInstanceUID": study_uid, "SeriesInstanceUID": series_uid}
            keys |= {"SOPClassUID": "", "NumberOfFrames": ""}
            found = self._find("IMAGE", "SOPInstanceUID", keys, lambda _: True)
            photos = {key: text(one, "SOPClassUID") for key, one in found.items() if is_still(one)}
            yield Series(study_uid, series_uid, photos, len(found))

    def _find(
        self, level: str, unique: str, keys: dict[str, str], is_wanted: Callable[[Dataset], bool]
    ) -> dict[str, Dataset]:
        """The wanted matches, by their UID. One without a UID would ask for everything."""
        matches = dict[str, Dataset]()
        request = identifier(level, **keys, **{unique: ""})
        for status, match in self._connection.ask(C_FIND, FIND, request):
            if status in PENDING:
                if match and (key := text(match, unique)) and set(key).isdisjoint("*?\\"):
                    matches |= {key: match} if is_wanted(match) else {}
                else:
                    self._warn("The archive gave a damaged answer, so photos may be missing.")
            elif status and not matches and level == "STUDY":
                raise refusal(status)
            elif status:
                self._warn(CUT_SHORT.format(status))
            if len(matches) > MAX_MATCHES:
                sentence = f"The archive has over {MAX_MATCHES:,} matches, too many to fetch."
                raise ArchiveError(sentence, "too_many")
        return matches


def identifier(level: str, **keys: str) -> Dataset:
    """A request's keys. An empty one asks for that attribute."""
    dataset = Dataset()
    dataset.QueryRetrieveLevel = level
    if not "".join(keys.values()).isascii():
        dataset.SpecificCharacterSet = "ISO_IR 192"
    for keyword, value in keys.items():
        vr = dictionary_VR(keyword)
        dataset.add(DataElement(keyword, vr, value or None, validation_mode=config.IGNORE))
    return dataset


def text(dataset: Dataset, keyword: str) -> str:
    """An attribute as text, with \\ between its values. Empty if it is absent or unreadable."""
    try:
        value = dataset.get(keyword) or ""
    except ValueError:
        return ""
    return "\\".join(map(str, value if isinstance(value, MultiValue) else [value])).strip()


def digest(words: str) -> str:
    """A name for a file or a folder. Nothing that an archive sends becomes a path."""
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:16]


def is_still(instance: Dataset) -> bool:
    """Whether an instance may be one picture, and not OCT, as far as its attributes say."""
    kind = uid.UID(text(instance, "SOPClassUID"), config.IGNORE)
    is_picture = "Image Storage" in kind.name and "Tomography" not in kind.name
    is_one_frame = text(instance, "NumberOfFrames") in ("", "1")
    return is_one_frame and (is_picture or not kind.keyword)


def _may_hold_photos(series: Dataset) -> bool:
    is_ours = text(series, "SeriesDescription").startswith(OWN_NAME)
    return text(series, "Modality") in PHOTO_MODALITIES and not is_ours
