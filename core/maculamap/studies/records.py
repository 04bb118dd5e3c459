"""The files of a study: its JSON records, and its answers.

Answers are only appended, in one file for each sitting, so copies merge by copying.
"""

import os
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from enum import StrEnum
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from maculamap.errors import StudyError, reason
from maculamap.files import NESTED_TOO_DEEPLY, SCRATCH_NAME, read_file, write_atomically
from maculamap.studies.questions import MAX_OPTIONS, PRESETS, Protocol, Wording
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


class Answer(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    item: str
    score: int | None
    """The index of the option that answers the first question; None for ungradable."""
    comment: str
    revision: int
    time: datetime
    further: tuple[int | None, ...] = ()
    """The same for each further question; None where it was not asked."""
    seconds: float | None = None
    edition: int = 0
    by: str = ""
    """The adjudicator, on a verdict."""
    seen: tuple[tuple[str, int | None], ...] | None = None
    """The graders' IDs and scores that a verdict was given on. Format 1 lacks them."""

    def __post_init__(self) -> None:
        for score in (self.score, *self.further):
            if score is not None and score not in range(MAX_OPTIONS):
                raise ValueError(f"{score} is not a score")


class AnswerLog:
    def __init__(self, folder: Path) -> None:
        self.history: dict[str, list[Answer]] = defaultdict(list)
        """Each item's answers, oldest first."""
        self._folder = folder
        self._sitting: Path | None = None
        answers = [answer for path in _sittings(folder) for answer in _parse(read_file(path), path)]
        # The revision comes before the time, because two computers' clocks may disagree.
        for answer in sorted(set(answers), key=attrgetter("revision", "time")):
            self.history[answer.item].append(answer)

    @property
    def count(self) -> int:
        return sum(map(len, self.history.values()))

    def latest(self, item: str) -> Answer | None:
        return self.history[item][-1] if item in self.history else None

    def record(self, item: str, score: int | None, comment: str = "", **details: Any) -> None:
        """Save an answer with any of its other fields, and return only once it is on the disk."""
        before = self.latest(item)
        revision = before.revision + 1 if before else 1
        answer = Answer(item, score, comment, revision, datetime.now(UTC), **details)
        # After a failure the file may end in half a line, so the next answer starts a new one.
        path, self._sitting = self._sitting, None
        try:
            self._sitting = self._append(path, msgspec.json.encode(answer) + b"\n")
        except OSError as error:
            raise StudyError(
                f"This answer was not saved: {reason(error)}. "
                "The earlier ones are safe; answer again once that is put right."
            ) from error
        self.history[item].append(answer)

    def _append(self, path: Path | None, line: bytes) -> Path:
        is_new = path is None
        path = path or self._folder / f"{os.urandom(8).hex()}.jsonl"
        self._folder.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as stream:
            stream.write(line)
            stream.flush()
            os.fsync(stream.fileno())
        if is_new:
            _sync_folder(self._folder)
        return path


def merge_answers(source: Path, target: Path) -> int:
    """Copy the sittings that `target` lacks or has less of. Returns how many answers were new."""
    before = AnswerLog(target).count
    for path in _sittings(source):
        content, own = read_file(path), target / path.name
        _parse(content, path)
        held = own.read_bytes() if own.exists() else b""
        if not held.startswith(content):
            target.mkdir(parents=True, exist_ok=True)
            name = own.name if content.startswith(held) else f"{os.urandom(8).hex()}.jsonl"
            write_atomically(target / name, content)
    return AnswerLog(target).count - before


def _sittings(folder: Path) -> list[Path]:
    return sorted(p for p in folder.glob("[!.]*.jsonl") if not SCRATCH_NAME.fullmatch(p.name))


def _parse(content: bytes, path: Path) -> list[Answer]:
    """The answers in a file.

    A last line without its end was cut off by a kill or a full disk, and was never confirmed.
    """
    whole_lines = content.rpartition(b"\n")[0]
    try:
        return msgspec.json.Decoder(Answer).decode_lines(whole_lines)
    except RecursionError as error:
        raise StudyError(f"{path} is damaged: {NESTED_TOO_DEEPLY}.") from error
    except msgspec.DecodeError as error:
        raise StudyError(f"{path} is damaged: {error}.") from error


def _sync_folder(folder: Path) -> None:
    """Make a new file's name last, where the system can; some network drives cannot."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
