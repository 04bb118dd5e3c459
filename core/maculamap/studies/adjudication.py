"""Disagreements between graders, and the adjudicator's verdicts on them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from maculamap.errors import StudyError
from maculamap.files import new_folder
from maculamap.studies.pack import Pack
from maculamap.studies.questions import Wording
from maculamap.studies.records import (
    Answer,
    AnswerLog,
    Item,
    Opinion,
    merge_answers,
    read_record,
    write_record,
)
from maculamap.studies.results import LateChange
from maculamap.studies.sitting import Sitting
from maculamap.studies.study import VERDICTS_FOLDER, Slot, Study

DISPUTES_FILE, TOLD_FILE = "disputes.json", "graders-wording.json"

Histories = Mapping[str, Sequence[Answer]]
"""Each grader's answers to the first showing of one case and arm, oldest first, by their ID."""


@dataclass(frozen=True)
class Dispute:
    """A case and arm on which the graders differ, or did when it was adjudicated."""

    item: str
    opinions: tuple[Opinion, ...]
    verdict: Answer | None
    """The verdict, if it stands."""
    is_reopened: bool
    """Whether there is a verdict that was given on other answers than today's."""


class Panel:
    """The graders' first answers beside the verdicts, as they are on the disk."""

    def __init__(self, study: Study) -> None:
        self.showings = {grader: study.showings(grader) for grader in study.pack.brief.graders}
        self._study = study
        self._answers: dict[Slot, dict[str, list[Answer]]] = defaultdict(dict)
        for grader, own in self.showings.items():
            for slot, ((_, answers), *_) in own.items():
                if answers:
                    self._answers[slot][study.pack.brief.graders[grader]] = answers
        history = study.adjudications().history
        self._verdicts = {study.key.items[i]: v for i, v in history.items() if i in study.key.items}

    def disputes(self) -> dict[Slot, Dispute]:
        """The disputes in the order of their items' random IDs, which tells nothing of arms."""
        item_of = {slot: item for item, slot in self._study.key.items.items()}
        found = {}
        for slot in sorted(self._answers, key=item_of.__getitem__):
            answers = self._answers[slot]
            verdict = self._verdicts[slot][-1] if slot in self._verdicts else None
            if verdict or len({own[-1].score for own in answers.values()}) > 1:
                opinions = tuple(Opinion(g, a[-1].score, a[-1].comment) for g, a in answers.items())
                stands = verdict is not None and _stands(verdict, _seen(verdict, answers), opinions)
                is_reopened = verdict is not None and not stands
                found[slot] = Dispute(
                    item_of[slot], opinions, verdict if stands else None, is_reopened
                )
        return found

    def late_changes(self) -> Iterator[LateChange]:
        """The answers that differ from what they were when adjudication began."""
        firsts = [verdicts[0] for verdicts in self._verdicts.values()]
        if not firsts:
            return
        began = min(verdict.time for verdict in firsts)
        names = {own: name for name, own in self._study.pack.brief.graders.items()}
        for slot, answers in sorted(self._answers.items()):
            seen = _seen(self._verdicts[slot][0], answers) if slot in self._verdicts else {}
            for grader, own in answers.items():
                then, now = _score_at(own, began), own[-1].score
                then = seen.get(grader, then) if then == now else then
                if then != now:
                    yield LateChange(names[grader], *slot, then, now, own[-1].time)

    @property
    def adjudicators(self) -> list[str]:
        names = (verdicts[-1].by or "not named" for verdicts in self._verdicts.values())
        return sorted(set(names))


class Adjudication(Sitting):
    """The adjudicator's sitting. It holds no key, so it cannot show an arm or a result."""

    def __init__(
        self, pack: Pack, disputes: Sequence[Dispute], told: Wording, log: AnswerLog
    ) -> None:
        """`told` is what the graders read, which later amendments may have changed."""
        self._disputes = {dispute.item: dispute for dispute in disputes}
        self._log = log
        items = [pack.items[item] for item in self._disputes]
        # Photos alone come before estimates, which would colour the verdicts on them.
        items.sort(key=lambda item: (self.answer_to(item) is None, bool(item.map)))
        super().__init__(pack, f"{pack.brief.adjudicator}, adjudicating", items, log)
        self.questions = told.questions[:1]
        self.instructions = (
            "You settle the cases on which the graders disagreed. Their answers stand above each "
            f"case, without their names. They were told the following.\n\n{told.instructions}"
        )

    @property
    def remark(self) -> str:
        if self.item is None:
            return ""
        dispute = self._disputes[self.item.id]
        lines = [
            f"{one.grader.replace('-', ' ').capitalize()} – {self.questions[0].label(one.score)}"
            + (f" (“{one.comment}”)" if one.comment else "")
            for one in dispute.opinions
        ]
        if dispute.is_reopened and not self.answer:
            lines.insert(0, "Reopened, since an answer changed after the verdict")
        return "  ·  ".join(lines)

    def answer_to(self, item: Item) -> Answer | None:
        dispute, latest = self._disputes[item.id], self._log.latest(item.id)
        if latest and latest.seen and _stands(latest, dict(latest.seen), dispute.opinions):
            return latest
        return dispute.verdict

    def _save(self, item: Item, score: int | None, comment: str, **details: Any) -> None:
        seen = tuple((one.grader, one.score) for one in self._disputes[item.id].opinions)
        super()._save(item, score, comment, by=self.pack.brief.adjudicator, seen=seen, **details)


def adjudication_of(study: Study) -> Adjudication:
    return Adjudication(study.pack, *_to_settle(study), study.adjudications())


def adjudication_in(copy: Pack) -> Adjudication:
    if not is_for_adjudicator(copy):
        raise StudyError(
            f"{copy.folder} is for graders; open the study, or the adjudicator's copy."
        )
    disputes = read_record(copy.folder / DISPUTES_FILE, list[Dispute])
    path = copy.folder / TOLD_FILE  # A copy of format 2 has none.
    told = read_record(path, Wording) if path.exists() else copy.brief.wording
    return Adjudication(copy, disputes, told, AnswerLog(copy.folder / VERDICTS_FOLDER))


def is_for_adjudicator(pack: Pack) -> bool:
    return (pack.folder / DISPUTES_FILE).is_file()


def copy_for_adjudicator(study: Study, out: Path) -> None:
    """A pack of the disputed cases alone, without the key or the graders' names."""
    disputes, told = _to_settle(study)
    with new_folder(out) as folder:
        study.pack.excerpt(folder, (dispute.item for dispute in disputes), {})
        write_record(folder / DISPUTES_FILE, disputes)
        write_record(folder / TOLD_FILE, told)
        merge_answers(study.verdicts_folder, folder / VERDICTS_FOLDER)


def _to_settle(study: Study) -> tuple[list[Dispute], Wording]:
    """The disputes, and the words that most answers were given under, followed by any others."""
    if not study.pack.brief.adjudicator:
        raise StudyError("Name the adjudicator first.")
    panel = Panel(study)
    if not (disputes := list(panel.disputes().values())):
        raise StudyError("The graders have not disagreed on any case.")
    seen = [wording for wording, _ in study.wordings_seen(panel.showings.values())]
    texts = dict.fromkeys(wording.instructions for wording in seen)
    instructions = "\n\nOther answers were given under these words instead.\n\n".join(texts)
    return disputes, Wording(instructions, seen[0].questions)


def _score_at(answers: Sequence[Answer], time: datetime) -> int | None:
    """The score that stood at a time, or the first if there was none yet."""
    return next((one for one in reversed(answers) if one.time <= time), answers[0]).score


def _seen(verdict: Answer, answers: Histories) -> dict[str, int | None]:
    """The scores that a verdict was given on. One of format 1 does not say, so the clock tells."""
    if verdict.seen is not None:
        return dict(verdict.seen)
    return {grader: _score_at(own, verdict.time) for grader, own in answers.items()}


def _stands(verdict: Answer, seen: Mapping[str, int | None], now: Sequence[Opinion]) -> bool:
    """Whether no answer has changed, and no later grader gave one that was not weighed."""
    weighed = {verdict.score, *seen.values()}
    return all(
        one.score == seen[one.grader] if one.grader in seen else one.score in weighed for one in now
    )
