"""A study's protocols, instructions and questions."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

import msgspec

from maculamap.errors import StudyError, reason
from maculamap.files import read_toml

MAX_QUESTIONS, MAX_OPTIONS = 6, 9
MAX_TEXT, MAX_INSTRUCTIONS = 200, 20_000
UNGRADABLE = "Ungradable"
CONTROL = "Another patient's estimate"
ALONE, WITH_ESTIMATE = "Photo alone", "Photo with estimate"


class Kind(StrEnum):
    YES_NO = "yes-no"
    SCALE = "scale"
    CHOICE = "choice"
    CONFIDENCE = "confidence"
    REASON = "reason"
    """Why a case is ungradable. It is asked of those cases alone, and no other question is."""


Shape = tuple[Kind, range, int | None]

USUAL_TEXTS = {Kind.CONFIDENCE: "How sure are you?", Kind.REASON: "Why can it not be graded?"}
USUAL_OPTIONS = {
    Kind.YES_NO: ("No", "Yes"),
    Kind.CONFIDENCE: ("Guessing", "Unsure", "Fairly sure", "Certain"),
    Kind.REASON: ("Blurred or hazy", "Too dark or bright", "Macula not in view", "Other"),
}


class Question(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A question. Its answer is stored as the index of an option."""

    kind: Kind
    text: str = ""
    options: tuple[str, ...] = ()
    positive_from: int | None = None
    """The lowest score that counts as positive, on a scale that has such classes."""
    start: int = 0
    """The lowest score of a scale: 0 or 1."""

    @property
    def numbers(self) -> range:
        """Each option's key, and its value in a mean or a table. No is 0; a choice starts at 1."""
        first = {Kind.SCALE: self.start, Kind.YES_NO: 0}.get(self.kind, 1)
        return range(first, first + len(self.options))

    @property
    def is_ordered(self) -> bool:
        return self.kind not in (Kind.CHOICE, Kind.REASON)

    @property
    def shape(self) -> Shape:
        """What its stored answers depend on, and so what no amendment may change."""
        return self.kind, self.numbers, self.positive_from

    @property
    def _numbered(self) -> Iterator[tuple[str, int]]:
        return zip(self.options, self.numbers, strict=True)

    def label(self, score: int | None) -> str:
        """An answer in words, with its number on a scale."""
        if score is None:
            return UNGRADABLE
        option, number = self.options[score], str(self.numbers[score])
        return f"{number}: {option}" if self.kind is Kind.SCALE and option != number else option

    def class_of(self, score: int | None) -> str:
        """Positive or negative, on a scale that has these classes; otherwise empty."""
        if score is None or self.positive_from is None:
            return ""
        return "positive" if self.numbers[score] >= self.positive_from else "negative"

    def completed(self) -> "Question":
        """The question with its kind's usual words in place of any that were left out."""
        return msgspec.structs.replace(
            self,
            text=" ".join(self.text.split()) or USUAL_TEXTS.get(self.kind, ""),
            options=tuple(" ".join(option.split()) for option in self.options)
            or USUAL_OPTIONS.get(self.kind, ()),
        )

    def fault(self) -> str:
        """What is wrong with it, to follow its name; empty if nothing is."""
        count = len(self.options)
        if not self.text or not all(self.options):
            return "needs its text, and words for each answer"
        if self.kind is Kind.YES_NO and self.options != USUAL_OPTIONS[Kind.YES_NO]:
            return "is answered yes or no, so it takes no other answers"
        if not 2 <= count <= MAX_OPTIONS:
            return f"needs from 2 to {MAX_OPTIONS} answers"
        if len({option.casefold() for option in self.options}) < count:
            return "has the same answer twice"
        if max(map(len, (self.text, *self.options))) > MAX_TEXT:
            return f"has a text of over {MAX_TEXT} characters"
        is_scale = self.kind is Kind.SCALE
        if self.start not in (0, int(is_scale)):
            return "can have a start only on a scale, of 0 or 1"
        if self.positive_from not in (None, *(self.numbers[1:] if is_scale else ())):
            return "can count scores as positive only on a scale, from one above its lowest"
        if any(o.isdecimal() and int(o) != n and int(o) in self.numbers for o, n in self._numbered):
            return f"numbers its answers from {self.numbers[0]}, which their words contradict"
        return ""


class Wording(msgspec.Struct, frozen=True):
    instructions: str
    questions: tuple[Question, ...]
    """The first is the primary endpoint, and the only one that is adjudicated."""

    @property
    def shape(self) -> list[Shape]:
        return [question.shape for question in self.questions]

    def with_meanings(self, meanings: tuple[str, ...]) -> "Wording":
        """The wording with other words for the answers to its first question."""
        first = msgspec.structs.replace(self.questions[0], options=meanings).completed()
        return Wording(self.instructions, (first, *self.questions[1:]))

    def check(self) -> None:
        kinds = [question.kind for question in self.questions]
        if not 1 <= len(kinds) <= MAX_QUESTIONS:
            raise StudyError(f"A study has from 1 to {MAX_QUESTIONS} questions.")
        if kinds[0] in (Kind.CONFIDENCE, Kind.REASON):
            raise StudyError("The first question must be yes or no, a scale or a choice.")
        if kinds.count(Kind.REASON) > 1:
            raise StudyError("Only one question can ask why a case is ungradable.")
        if len(self.instructions) > MAX_INSTRUCTIONS:
            raise StudyError(f"The instructions may have at most {MAX_INSTRUCTIONS:,} characters.")
        for number, question in enumerate(self.questions, start=1):
            if fault := question.fault():
                raise StudyError(f"Question {number} {fault}.")


class _QuestionFile(msgspec.Struct, forbid_unknown_fields=True):
    question: tuple[Question, ...]
    instructions: str = ""


def read_wording(path: Path, usual_instructions: str = "") -> Wording:
    """Read a TOML file with `instructions`, and a `[[question]]` table for each question."""
    try:
        written = msgspec.convert(read_toml(path), _QuestionFile)
    except OSError as error:
        raise StudyError(f"{path} cannot be read: {reason(error)}.") from error
    except ValueError as error:
        raise StudyError(f"{path} is not a file of questions: {error}.") from error
    questions = tuple(question.completed() for question in written.question)
    wording = Wording(written.instructions.strip() or usual_instructions, questions)
    wording.check()
    return wording


class Protocol(StrEnum):
    MASKED = "masked"
    """The photo, the OCT and an unlabelled map, which may be another patient's estimate."""
    THICKENING = "thickening"
    """The photo alone in one half, and with its estimate in the other. The OCT is hidden."""
    PAPER = "paper"
    """The photo, its reconstruction, and the OCT where there is one."""

    def arm_count(self, models: int) -> int:
        return {Protocol.PAPER: models, Protocol.MASKED: models + 1, Protocol.THICKENING: 2}[self]

    def check(self, wording: Wording) -> None:
        wording.check()
        if self is Protocol.THICKENING and wording.questions[0].kind is not Kind.YES_NO:
            raise StudyError(
                "The first question of a thickening study is held against the OCT, "
                "so it must be yes or no."
            )


PRESETS = {
    Protocol.PAPER: Wording(
        "Each case shows a photo of the macula and a thickness map that was reconstructed from it, "
        "beside the map that the OCT measured where there is one.\n\n"
        "Judge whether the reconstruction adds information for a diagnosis, beyond what the photo "
        "gives. If it adds none, the case is negative and scores 0. Otherwise it is positive: "
        "score how much it adds, from 1 to 3.",
        (
            Question(
                Kind.SCALE,
                "How much does the reconstruction add?",
                ("Adds nothing", "Adds a little", "Adds a fair amount", "Adds a great deal"),
                positive_from=1,
            ),
        ),
    ),
    Protocol.MASKED: Wording(
        "Each case shows a photo of the macula, the thickness map that the OCT measured, and a "
        "second map whose source is hidden.\n\n"
        "Score how well the second map matches the OCT, from 0 to 3. An eye may come up more than "
        "once: judge each case on its own.",
        (
            Question(
                Kind.SCALE,
                "How well does the map match the OCT?",
                ("No match", "Poor match", "Fair match", "Good match"),
            ),
        ),
    ),
    Protocol.THICKENING: Wording(
        "Each case shows a photo. Some also show what MaculaMap made of it: the signs that it saw, "
        "and its estimate of the thickness.\n\n"
        "Judge whether an OCT would find the central 1 mm of the macula thickened, from all that "
        "you are shown. Each eye comes up in both halves of the study: judge each case on its "
        "own. Once you have finished the first half, you cannot go back to it.",
        (
            Question(Kind.YES_NO, "Is the centre thickened?").completed(),
            Question(Kind.CONFIDENCE).completed(),
            Question(Kind.REASON).completed(),
        ),
    ),
}
USUAL_REPEAT_SHARE = {Protocol.PAPER: 0.0, Protocol.MASKED: 0.1, Protocol.THICKENING: 0.0}
