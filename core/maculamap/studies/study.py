"""A whole study, as its coordinator holds it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from maculamap.bundles.bundle import checksum
from maculamap.errors import StudyError
from maculamap.studies.pack import KEY_FILE, Pack, open_pack
from maculamap.studies.questions import Wording
from maculamap.studies.records import Amendment, AmendmentKind, Answer, AnswerLog, Key, read_record

AMENDMENTS_FILE = "coordinator/amendments.json"
VERDICTS_FOLDER = "adjudications"

Slot = tuple[str, str]
"""A case and an arm."""
Showings = dict[Slot, list[tuple[int, list[Answer]]]]
"""By case and arm, each showing's place in a grader's order, and its answers."""


@dataclass(frozen=True)
class Study:
    folder: Path
    pack: Pack
    key: Key

    @property
    def verdicts_folder(self) -> Path:
        return (self.folder / KEY_FILE).with_name(VERDICTS_FOLDER)

    def adjudications(self) -> AnswerLog:
        """The adjudicator's verdicts, kept apart so that the graders' answers stay as they were."""
        return AnswerLog(self.verdicts_folder)

    def amendments(self) -> list[Amendment]:
        path = self.folder / AMENDMENTS_FILE
        return read_record(path, list[Amendment]) if path.exists() else []

    def editions(self) -> list[Wording]:
        """The wording that grading began with, and each amended one."""
        entries = (one for one in self.amendments() if one.kind is AmendmentKind.WORDING)
        changes = [entry.wordings for entry in entries if entry.wordings]
        first = changes[0][0] if changes else self.key.wording or self.pack.brief.wording
        return [first, *(after for _, after in changes)]

    def wordings_seen(self, showings: Iterable[Showings]) -> list[tuple[Wording, int]]:
        """The wordings that these answers were given under, with their counts, commonest first.

        Before the first answer, this is the wording that graders will see.
        """
        editions = self.editions()
        counts = Counter(
            answers[-1].edition
            for own in showings
            for each in own.values()
            for _, answers in each
            if answers
        )
        seen = Counter[Wording]()
        for number in sorted(counts, reverse=True):
            seen[editions[min(number, len(editions) - 1)]] += counts[number]
        for entry in self.amendments():
            if entry.kind is AmendmentKind.MERGE and entry.wordings:
                ours, theirs = entry.wordings
                moved = Counter({ours: entry.answers}) & seen
                seen = seen - moved + Counter({theirs: moved[ours]})
        return seen.most_common() or [(self.pack.brief.wording, 0)]

    def showings(self, grader: str) -> Showings:
        history, found = self.pack.answers(grader).history, defaultdict(list)
        scored = (item for item in self.pack.order(grader) if item in self.key.items)
        for place, item in enumerate(scored, start=1):
            found[self.key.items[item]].append((place, history.get(item, [])))
        return found

    def answers_checksum(self) -> str:
        """A checksum of the answers, and of the graders, arms and references that they refer to."""
        logs = [*map(self.pack.answers, self.pack.brief.graders), self.adjudications()]
        answers = [
            [(a.item, a.revision, a.score, a.further, a.comment) for a in log.history[item]]
            for log in logs
            for item in sorted(log.history)
        ]
        cases = {name: (c.patient, c.is_thickened) for name, c in self.key.cases.items()}
        orders = {grader: self.pack.order(grader) for grader in self.pack.brief.graders}
        return checksum(msgspec.json.encode([answers, orders, self.key.items, cases]))


def open_study(folder: Path) -> Study:
    pack = open_pack(folder)
    if pack.folder == folder:
        raise StudyError(
            f"{folder} is the graders' part of a study, which has no key; open the whole study."
        )
    return Study(folder, pack, read_record(folder / KEY_FILE, Key))
