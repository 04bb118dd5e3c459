"""Graders' answers. They are only appended, one file a sitting, so copies merge by copying."""

import os
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec

from maculamap.errors import StudyError, reason
from maculamap.files import NESTED_TOO_DEEPLY, SCRATCH_NAME, read_file, write_atomically
from maculamap.studies.questions import MAX_OPTIONS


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
