"""A whole study, as its coordinator sees it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from maculamap.errors import StudyError
from maculamap.studies.answers import AnswerLog
from maculamap.studies.design import Protocol, Wording
from maculamap.studies.pack import BRIEF_FILE, KEY_FILE, Pack, open_pack
from maculamap.studies.ratings import Rating, Ratings
from maculamap.studies.records import Key, read_record, write_record

PROTOCOL_NOTES = {
    Protocol.PAPER: "The paper's protocol. It has no control: an average eye might score as well.",
    Protocol.MASKED: "The masked protocol: each arm was scored, unlabelled, against the OCT.",
}


@dataclass(frozen=True)
class Study:
    folder: Path
    pack: Pack
    key: Key

    def adjudications(self) -> AnswerLog:
        """The coordinator's verdicts, kept apart so that the graders' answers stay as they were."""
        return AnswerLog(self.folder / "coordinator" / "adjudications")

    def reworded(self, wording: Wording) -> "Study":
        brief = msgspec.structs.replace(self.pack.brief, wording=wording)
        write_record(self.pack.folder / BRIEF_FILE, brief)
        return replace(self, pack=Pack(self.pack.folder, brief))

    def ratings(self) -> Ratings:
        brief, items = self.pack.brief, self.key.items
        rows = [rating for grader in brief.graders for rating in self._ratings_of(grader)]
        verdicts = self.adjudications().history
        scale = "; ".join(f"{n}: {meaning}" for n, meaning in enumerate(brief.wording.meanings))
        notes = PROTOCOL_NOTES[brief.protocol], f"Scores. {scale}.", *self.key.selection
        adjudicated = {items[item]: answers[-1].score for item, answers in verdicts.items()}
        return Ratings(
            brief.title, rows, self.key.arms, (*notes, f"Seed: {self.key.seed}."), adjudicated
        )

    def disagreements(self, ratings: Ratings) -> dict[str, list[Rating]]:
        """The first answers that differ, by the item to show for their case and arm."""
        answered = defaultdict(list)
        for rating in ratings.rows:
            if rating.is_answered and rating.showing == 1:
                answered[rating.case, rating.arm].append(rating)
        item_of = {slot: item for item, slot in self.key.items.items()}
        return {
            item_of[slot]: found
            for slot, found in sorted(answered.items(), key=lambda pair: item_of[pair[0]])
            if len({rating.score for rating in found}) > 1
        }

    def _ratings_of(self, grader: str) -> list[Rating]:
        history, rows = self.pack.answers(grader).history, []
        shown: Counter[tuple[str, str]] = Counter()
        for item in self.pack.order(grader):
            if slot := self.key.items.get(item):
                shown[slot] += 1
                case, arm = slot
                who = grader, case, self.key.cases[case].patient, arm, shown[slot]
                if answers := history.get(item):
                    last = answers[-1]
                    rows.append(
                        Rating(*who, True, last.score, last.comment, last.time, len(answers))
                    )
                else:
                    rows.append(Rating(*who, is_answered=False, score=None))
        return rows


def open_study(folder: Path) -> Study:
    pack = open_pack(folder)
    if pack.folder == folder:
        raise StudyError(
            f"{folder} is the graders' part of a study, which has no key; open the whole study."
        )
    return Study(folder, pack, read_record(folder / KEY_FILE, Key))
