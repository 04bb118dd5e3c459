"""The JSON files of a study."""

from pathlib import Path
from typing import TypeVar

import msgspec

from maculamap.errors import StudyError, reason
from maculamap.files import NESTED_TOO_DEEPLY, read_file, write_atomically
from maculamap.studies.design import Protocol, Wording

FORMAT_VERSION = 1

Record = TypeVar("Record")


class Brief(msgspec.Struct, frozen=True, kw_only=True):
    """What graders are told."""

    format_version: int = FORMAT_VERSION
    study_id: str
    title: str
    protocol: Protocol
    wording: Wording
    caveat: str
    has_truth: bool
    graders: dict[str, str]
    """The ID of each grader's files, by name."""


class Item(msgspec.Struct, frozen=True):
    """One showing. Every name in it is random or a checksum, and says nothing of its arm."""

    id: str
    photo: str
    map: str
    is_practice: bool = False
    warnings: str = ""


class CaseKey(msgspec.Struct, frozen=True):
    file: str
    patient: str
    """A number that is the same for both eyes of a patient, and is no identifier."""


class Key(msgspec.Struct, frozen=True, kw_only=True):
    """What only the coordinator may know."""

    format_version: int = FORMAT_VERSION
    seed: int
    repeat_share: float
    arms: tuple[str, ...]
    selection: tuple[str, ...]
    """Sentences on how the cases were drawn, and what was left out."""
    cases: dict[str, CaseKey]
    items: dict[str, tuple[str, str]]
    """The case and the arm of each scored item."""


class _Version(msgspec.Struct):
    format_version: int = FORMAT_VERSION


def read_record(path: Path, kind: type[Record]) -> Record:
    try:
        content = read_file(path)
        is_versioned = content.lstrip().startswith(b"{")
        if (
            is_versioned
            and msgspec.json.decode(content, type=_Version).format_version > FORMAT_VERSION
        ):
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
