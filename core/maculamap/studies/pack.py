"""What graders receive: frozen pictures, each grader's order, and room for their answers."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from maculamap.arrays import Array, pack_arrays, unpack_arrays
from maculamap.bundles.bundle import checksum
from maculamap.errors import StudyError
from maculamap.files import new_folder, read_file
from maculamap.studies.records import (
    AnswerLog,
    Brief,
    Item,
    merge_answers,
    read_brief,
    read_record,
    write_record,
)

PACK_FOLDER = "for-graders"
KEY_FILE = "coordinator/key.json"
BRIEF_FILE = "brief.json"
ITEMS_FILE = "items.json"
REFERENCES_FOLDER = "practice-answers"
COPIED_MARK = "copied"
NAME_LETTERS = 24


@dataclass(frozen=True)
class Pack:
    folder: Path
    brief: Brief

    @cached_property
    def items(self) -> dict[str, Item]:
        return {item.id: item for item in read_record(self.folder / ITEMS_FILE, list[Item])}

    @property
    def is_frozen(self) -> bool:
        """Whether anyone has answered, or has a copy in which they may have."""
        return any(self.folder.glob("answers/*/[!.]*"))

    def grader_named(self, name: str) -> str:
        known = {grader.casefold(): grader for grader in self.brief.graders}
        if name.strip().casefold() not in known:
            raise StudyError(f"{name} is not a grader here; they are: {', '.join(known.values())}.")
        return known[name.strip().casefold()]

    def order(self, grader: str) -> list[str]:
        return read_record(self._own("orders", grader).with_suffix(".json"), list[str])

    def enrol(self, grader: str, order: list[str]) -> None:
        """Write a grader's order. Their folder is made now, so that no grader owns the others'."""
        self._own("answers", grader).mkdir(parents=True, exist_ok=True)
        write_record(self._own("orders", grader).with_suffix(".json"), order)

    def answers(self, grader: str) -> AnswerLog:
        return AnswerLog(self._own("answers", grader))

    def references(self) -> AnswerLog:
        """The reference answers to practice cases. Their comments are the feedback."""
        return AnswerLog(self.folder / REFERENCES_FOLDER)

    def require_unlocked(self) -> None:
        """Look at the disk, since the coordinator may have acted while a window was open."""
        now = read_brief(self.folder / BRIEF_FILE)
        if now.locked:
            day = now.locked.astimezone().date()
            raise StudyError(f"This study was locked on {day}, and takes no changes.")
        if now.wording != self.brief.wording:
            raise StudyError("The study's wording has changed; close it, and open it again.")

    def freeze(self, **arrays: Array) -> str:
        """Store arrays under their checksum. Uncompressed, so that a file's size tells nothing."""
        content = pack_arrays(arrays)
        name = checksum(content)[:NAME_LETTERS]
        self._picture(name).parent.mkdir(parents=True, exist_ok=True)
        self._picture(name).write_bytes(content)
        return name

    def frozen(self, name: str) -> dict[str, Array]:
        path = self._picture(name)
        content = read_file(path) if path.is_file() else b""
        if checksum(content)[:NAME_LETTERS] != name:
            raise StudyError("This case's picture is missing or changed; ask for a new copy.")
        return unpack_arrays(content)

    def copy_for(self, grader: str, out: Path) -> None:
        """A pack for one grader to take away, which has no one else's order or answers."""
        with new_folder(out) as folder:
            copy = self.excerpt(folder, self.items, {grader: self.brief.graders[grader]})
            copy.enrol(grader, self.order(grader))
            merge_answers(self._own("answers", grader), copy._own("answers", grader))
            merge_answers(self.folder / REFERENCES_FOLDER, folder / REFERENCES_FOLDER)
            if not self.is_frozen:
                self._own("answers", grader).mkdir(parents=True, exist_ok=True)
                (self._own("answers", grader) / COPIED_MARK).touch()

    def excerpt(self, folder: Path, item_ids: Iterable[str], graders: dict[str, str]) -> "Pack":
        """Write a pack of these items, without orders or answers."""
        copy = Pack(folder, msgspec.structs.replace(self.brief, graders=graders))
        items = [self.items[item] for item in item_ids]
        (folder / "pictures").mkdir()
        for name in sorted({name for item in items for name in (item.photo, item.map) if name}):
            shutil.copyfile(self._picture(name), copy._picture(name))
        write_record(folder / ITEMS_FILE, items)
        write_record(folder / BRIEF_FILE, copy.brief)
        return copy

    def merge(self, other: "Pack") -> dict[str, int]:
        """Take in the answers of a copy. Returns how many of each grader's were new."""
        if other.brief.study_id != self.brief.study_id:
            raise StudyError(f"{other.folder} belongs to another study.")
        if other.brief.wording.shape != self.brief.wording.shape:
            raise StudyError(f"{other.folder} asks other questions than the study does now.")
        self.require_unlocked()
        return {
            grader: merge_answers(other._own("answers", grader), self._own("answers", grader))
            for grader in self.brief.graders
            if grader in other.brief.graders
        }

    def _own(self, kind: str, grader: str) -> Path:
        return self.folder / kind / Path(self.brief.graders[grader]).name

    def _picture(self, name: str) -> Path:
        return self.folder / "pictures" / f"{Path(name).name}.npz"


def open_pack(folder: Path) -> Pack:
    """Open the pack in a study's folder, its folder for graders, or a copy of that."""
    for candidate in (folder, folder / PACK_FOLDER):
        if (candidate / BRIEF_FILE).is_file():
            return Pack(candidate, read_brief(candidate / BRIEF_FILE))
    raise StudyError(f"{folder} is not a study.")
