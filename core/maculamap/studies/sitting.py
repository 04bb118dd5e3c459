"""One person's way through a list of items: where they are, and what they have answered."""

from collections.abc import Sequence

from maculamap.studies.answers import Answer, AnswerLog
from maculamap.studies.records import Item


class Sitting:
    """A grading session. It resumes at the first unanswered item, and never moves past one."""

    def __init__(self, items: Sequence[Item], log: AnswerLog) -> None:
        self.items, self._log = items, log
        self.position = self._first_unanswered()

    @property
    def item(self) -> Item | None:
        """The item to grade; None at the end."""
        return self.items[self.position] if self.position < len(self.items) else None

    @property
    def answer(self) -> Answer | None:
        return self._log.latest(self.item.id) if self.item else None

    @property
    def place(self) -> str:
        if self.item is None:
            return "Finished"
        practice = sum(item.is_practice for item in self.items)
        if self.item.is_practice:
            return f"Practice {self.position + 1} of {practice}, not scored"
        return f"Case {self.position - practice + 1} of {len(self.items) - practice}"

    @property
    def answered(self) -> int:
        return sum(item.id in self._log.history for item in self.items)

    def record(self, score: int | None, comment: str) -> None:
        """Save an answer, and move on once it is on the disk. Raises StudyError if it is not."""
        if self.item:
            self._log.record(self.item.id, score, comment)
            self.position += 1

    def keep_comment(self, comment: str) -> None:
        """Save a comment that was changed on an item which already has its score."""
        if (answer := self.answer) and comment != answer.comment:
            self._log.record(answer.item, answer.score, comment)

    def move(self, steps: int) -> None:
        self.position = min(max(self.position + steps, 0), self._first_unanswered())

    def _first_unanswered(self) -> int:
        answered = self._log.history
        return next(
            (n for n, item in enumerate(self.items) if item.id not in answered), len(self.items)
        )
