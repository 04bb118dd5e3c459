"""One person's way through a list of items: where they are, and what they have answered."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from maculamap.errors import StudyError
from maculamap.studies.pack import Pack
from maculamap.studies.records import Answer, AnswerLog, Item

FINISHED = "Every case has your answer, and all are saved. Thank you."
NEW_HALF = "The eyes now come again, so your earlier answers are final."


class Sitting:
    """A grading session. It resumes at the first unanswered item, and never moves past one.

    Where an eye is shown both alone and with its estimate, the items fall into halves, and only
    the half that holds the first unanswered item can be opened. So nobody who is asked about a
    photo alone can look up its estimate, or change that answer after seeing it.
    """

    def __init__(self, pack: Pack, who: str, items: Sequence[Item], log: AnswerLog) -> None:
        self.pack, self.who, self.items, self._log = pack, who, items, log
        self.instructions = pack.brief.wording.instructions
        self.questions = pack.brief.wording.questions
        self.references: dict[str, Answer] = {}
        self.washout = timedelta()
        self._practice = sum(item.is_practice for item in items)
        self._starts, self._answered_up_to = _half_starts(items), 0
        self.position = self.first_unanswered

    @property
    def item(self) -> Item | None:
        """The item to grade. None at the end, and during a washout."""
        is_open = self.position < len(self.items) and not self.opens_at
        return self.items[self.position] if is_open else None

    @property
    def first_open(self) -> int:
        """The earliest position that can still be opened."""
        return self._starts[bisect_right(self._starts, self.first_unanswered) - 1]

    @property
    def opens_at(self) -> datetime | None:
        """When the second half opens, if that is still to come."""
        start = self.first_open
        if not self.washout or not start or start != self.first_unanswered:
            return None
        end = self._log.history[self.items[start - 1].id][0].time + self.washout
        return end if datetime.now(UTC) < end else None

    @property
    def farewell(self) -> str:
        """What is said while there is no item to grade."""
        if end := self.opens_at:
            when = f"{end.astimezone():%Y-%m-%d at %H:%M}"
            return f"The first half is saved. The second opens on {when}."
        return FINISHED

    @property
    def answer(self) -> Answer | None:
        return self.answer_to(self.item) if self.item else None

    @property
    def answered(self) -> int:
        return sum(self.answer_to(item) is not None for item in self.items)

    @property
    def first_unanswered(self) -> int:
        rest = range(self._answered_up_to, len(self.items))
        unanswered = (n for n in rest if self.answer_to(self.items[n]) is None)
        self._answered_up_to = next(unanswered, len(self.items))
        return self._answered_up_to

    @property
    def place(self) -> str:
        if self.item is None:
            return "Washout" if self.opens_at else "Finished"
        if self.item.is_practice:
            return f"{self.name_at(self.position)} of {self._practice}, not scored"
        return f"{self.name_at(self.position)} of {len(self.items) - self._practice}"

    @property
    def reference(self) -> Answer | None:
        """A practice case's reference answer, once the grader has given their own."""
        return self.references.get(self.item.id) if self.item and self.answer else None

    @property
    def remark(self) -> str:
        """What stands beside the case's pictures."""
        if reference := self.reference:
            is_same = self.answer and self.answer.score == reference.score
            verdict = "You agree with the reference" if is_same else "The reference answer differs"
            return f"{verdict}: {self.questions[0].label(reference.score)}. {reference.comment}"
        return NEW_HALF if 0 < self.position == self.first_open else ""

    def name_at(self, position: int) -> str:
        if self.items[position].is_practice:
            return f"Practice {position + 1}"
        return f"Case {position - self._practice + 1}"

    def answer_to(self, item: Item) -> Answer | None:
        return self._log.latest(item.id)

    def record(
        self,
        score: int | None,
        comment: str = "",
        further: Sequence[int | None] = (),
        seconds: float | None = None,
    ) -> None:
        """Save an answer and move on, unless there is feedback. Raises StudyError if not saved."""
        if self.item is None:
            return
        self._save(self.item, score, comment, further=tuple(further), seconds=seconds)
        if not self.reference:
            self.go_to(self.position + 1)

    def keep_comment(self, comment: str) -> None:
        """Save a comment that was changed on an item which already has its score."""
        if self.item and (answer := self.answer) and comment != answer.comment:
            self._save(self.item, answer.score, comment, further=answer.further)

    def go_to(self, position: int) -> None:
        self.position = min(max(position, self.first_open), self.first_unanswered)

    def _save(self, item: Item, score: int | None, comment: str, **details: Any) -> None:
        self.pack.require_unlocked()
        self._log.record(item.id, score, comment, edition=self.pack.brief.edition, **details)


def grader_sitting(pack: Pack, grader: str) -> Sitting:
    items = [pack.items[item] for item in pack.order(grader)]
    sitting = Sitting(pack, grader, items, pack.answers(grader))
    sitting.references = {item: kept[-1] for item, kept in pack.references().history.items()}
    sitting.washout = timedelta(days=pack.brief.washout_days)
    return sitting


def reference_sitting(pack: Pack) -> Sitting:
    """The coordinator's pass over the practice cases, whose answers become the references."""
    if pack.is_frozen:
        raise StudyError("Grading has begun, so the practice cases' answers stay as they are.")
    order = (pack.items[item] for item in pack.order(next(iter(pack.brief.graders))))
    practice = [item for item in order if item.is_practice]
    if not practice:
        raise StudyError("This study has no practice cases.")
    sitting = Sitting(pack, "reference answers", practice, pack.references())
    sitting.instructions = (
        "Give each practice case its reference answer. Graders see it after their own, "
        f"with your comment as the feedback.\n\n{sitting.instructions}"
    )
    sitting.questions = sitting.questions[:1]
    sitting.go_to(0)
    return sitting


def _half_starts(items: Sequence[Item]) -> list[int]:
    """A half ends before the first item whose photo it has already shown in the other arm.

    The order alone tells this, so it also holds for orders of format 2, which may have more parts.
    """
    starts, shown = [0], dict[str, bool]()
    for position, item in enumerate(items):
        if shown.setdefault(item.photo, bool(item.map)) != bool(item.map):
            starts.append(position)
            shown = {item.photo: bool(item.map)}
    return starts
