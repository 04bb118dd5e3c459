"""The JSON files of a study."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from maculamap.errors import StudyError, reason
from maculamap.files import NESTED_TOO_DEEPLY, read_file, write_atomically
from maculamap.studies.questions import PRESETS, Protocol, Wording
from maculamap.thickness.colours import OCT_COLOURS, TOPCON

FORMAT_VERSION = 3

Record = TypeVar("Record")


class _Brief(msgspec.Struct, frozen=True, kw_only=True):
    study_id: str
    title: str
    protocol: Protocol
    has_truth: bool
    """Whether graders are shown the OCT's map."""
    graders: dict[str, str]
    """The ID of each grader's files, by name."""


class Brief(_Brief, frozen=True, kw_only=True):
    """What graders are told."""

    format_version: int = FORMAT_VERSION
    wording: Wording
    edition: int = 0
    """How often the wording was amended. Each answer notes the edition that it was given under."""
    adjudicator: str = ""
    washout_days: int = 0
    """How long each grader waits between the halves of a thickening study."""
    locked: datetime | None = None
    colours: str = OCT_COLOURS.name
    """The maps' colour scale. It is stored, so that no new version changes what graders see."""


class Item(msgspec.Struct, frozen=True):
    """One showing. Every name in it is random or a checksum, and says nothing of a masked arm."""

    id: str
    photo: str
    map: str
    """Empty where the photo is shown alone."""
    is_practice: bool = False
    warnings: str = ""


class CaseKey(msgspec.Struct, frozen=True, omit_defaults=True):
    file: str
    patient: str
    """A number that is the same for both eyes of a patient, and is no identifier."""
    stratum: str = ""
    is_thickened: bool | None = None
    centre_um: float | None = None
    """The central thickness that the OCT measured."""
    control_file: str = ""
    """The photo whose estimate is this one's control."""
    is_thickened_by_model: bool | None = None
    has_signs: bool | None = None
    """What the model said beside the photo, in a thickening study of format 3."""


class Key(msgspec.Struct, frozen=True, kw_only=True):
    """What only the coordinator may know. Format 1 has none of the fields with defaults."""

    format_version: int = FORMAT_VERSION
    seed: int
    repeat_share: float
    arms: tuple[str, ...]
    selection: tuple[str, ...]
    """Sentences on the data, how the cases were drawn, and what was left out."""
    cases: dict[str, CaseKey]
    items: dict[str, tuple[str, str]]
    """The case and the arm of each scored item."""
    made: datetime | None = None
    made_by_version: str = ""
    wording: Wording | None = None
    """The wording as it stood when the design froze."""


class AmendmentKind(StrEnum):
    WORDING = "wording"
    GRADER = "grader"
    ADJUDICATOR = "adjudicator"
    LOCK = "lock"
    UNLOCK = "unlock"
    UNMASKING = "unmasking"
    MERGE = "merge"


class Amendment(msgspec.Struct, frozen=True, omit_defaults=True):
    """A dated entry in a study's audit trail."""

    kind: AmendmentKind
    time: datetime
    text: str
    reason: str = ""
    by: str = ""
    wordings: tuple[Wording, Wording] | None = None
    """Before and after. For a merge: the study's words, and the other ones that the copy had."""
    answers: int = 0
    """How many a merge took in."""
    checksum: str = ""
    """The checksum of all the answers, at a lock."""


class Opinion(msgspec.Struct, frozen=True):
    """A grader's answer as the adjudicator sees it, under the ID of their files."""

    grader: str
    score: int | None
    comment: str = ""


class _Version(msgspec.Struct):
    format_version: int = FORMAT_VERSION


class _Wording1(msgspec.Struct):
    instructions: str
    meanings: tuple[str, str, str, str]


class _Brief1(_Brief, frozen=True, kw_only=True):
    wording: _Wording1


def read_brief(path: Path) -> Brief:
    """Read a brief. One of format 1 asks its protocol's question, with its own four meanings."""
    if read_record(path, _Version).format_version > 1:
        return read_record(path, Brief)
    old = read_record(path, _Brief1)
    asked = Wording(old.wording.instructions, PRESETS[old.protocol].questions[:1])
    wording = asked.with_meanings(old.wording.meanings)
    fields: dict[str, Any] = msgspec.structs.asdict(old) | {"wording": wording}
    return Brief(**fields, colours=TOPCON.name)


def read_record(path: Path, kind: type[Record]) -> Record:
    try:
        content = read_file(path)
        versioned = content if content.lstrip().startswith(b"{") else b"{}"
        if msgspec.json.decode(versioned, type=_Version).format_version > FORMAT_VERSION:
            raise StudyError("This study needs a newer version of MaculaMap.")
        return msgspec.json.decode(content, type=kind)
    except OSError as error:
        raise StudyError(f"{path} cannot be read: {reason(error)}.") from error
    except RecursionError as error:
        raise StudyError(f"{path} is damaged: {NESTED_TOO_DEEPLY}.") from error
    except msgspec.DecodeError as error:
        raise StudyError(f"{path} is damaged: {error}.") from error


def write_record(path: Path, record: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, msgspec.json.format(msgspec.json.encode(record), indent=1))
