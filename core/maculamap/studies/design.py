"""What a coordinator decides about a study."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from maculamap.errors import StudyError
from maculamap.studies.questions import MAX_TEXT, Kind, Protocol, Wording

DEFAULT_CASES = 50
MAX_CASES = 20_000
MAX_GRADERS = 100
MAX_WASHOUT_DAYS = 365
THRESHOLD_LIMITS_UM = (150, 600)
SECONDS_A_SHOWING, SECONDS_A_FURTHER_QUESTION = 20, 5
"""An allowance for planning, not a measurement. The report gives the time that graders took."""


class Strata(StrEnum):
    """The groups from which equal numbers of cases are drawn."""

    NONE = "none"
    THICKNESS = "thickness"
    SIGNS = "signs"
    LIST = "list"


@dataclass(frozen=True)
class Design:
    title: str
    protocol: Protocol
    wording: Wording
    graders: tuple[str, ...]
    cases: int | None
    """None for all that can be used."""
    practice_cases: int
    repeat_share: float
    """The share of all showings of an arm that each grader gets a second time, unannounced."""
    seed: int
    strata: Strata = Strata.NONE
    case_list: Path | None = None
    threshold_um: float | None = None
    """In place of the OCT device's own threshold of thickening."""
    adjudicator: str = ""
    washout_days: int = 0

    @property
    def needs_reference(self) -> bool:
        """Whether it must know, of each case, if the centre is thickened."""
        return self.protocol is Protocol.THICKENING or self.strata is Strata.THICKNESS

    def check(self, models: int) -> None:
        self.protocol.check(self.wording)
        check_graders(self.graders)
        if self.adjudicator:
            check_adjudicator(self.adjudicator, self.graders)
        low, high = THRESHOLD_LIMITS_UM
        if not 1 <= len(self.title) <= MAX_TEXT:
            raise StudyError(f"A study needs a title, of at most {MAX_TEXT} characters.")
        if not models:
            raise StudyError("A study needs at least one model.")
        if models > 1 and self.protocol is Protocol.THICKENING:
            raise StudyError("A thickening study tests one model.")
        if self.cases is not None and not 1 <= self.cases <= MAX_CASES:
            raise StudyError(f"A study has from 1 to {MAX_CASES:,} cases.")
        if not 0 <= self.repeat_share <= 1:
            raise StudyError("The share of repeats is between 0 and 1.")
        if self.washout_days and self.protocol is not Protocol.THICKENING:
            raise StudyError("Only a thickening study has two halves to put a washout between.")
        if not 0 <= self.washout_days <= MAX_WASHOUT_DAYS:
            raise StudyError(f"A washout lasts from 0 to {MAX_WASHOUT_DAYS} days.")
        if self.threshold_um is not None and not low <= self.threshold_um <= high:
            raise StudyError(f"The threshold of thickening is between {low} and {high} µm.")

    def repeats(self, cases: int, models: int) -> int:
        return round(self.repeat_share * cases * self.protocol.arm_count(models))

    def workload(self, cases: int, practice: int, models: int) -> str:
        """A sentence on how many showings and minutes the study asks of each grader."""
        showings = cases * self.protocol.arm_count(models) + self.repeats(cases, models) + practice
        further = sum(question.kind is not Kind.REASON for question in self.wording.questions[1:])
        seconds = SECONDS_A_SHOWING + further * SECONDS_A_FURTHER_QUESTION
        return (
            f"Each grader gets {counted(showings, 'showing')}: about "
            f"{counted(math.ceil(showings * seconds / 60), 'minute')}, at {seconds} seconds each."
        ) + f" The halves are {counted(self.washout_days, 'day')} apart." * bool(self.washout_days)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def check_adjudicator(name: str, graders: Iterable[str]) -> None:
    if not 0 < len(name) <= MAX_TEXT:
        raise StudyError("The adjudicator needs a short name.")
    if name.casefold() in map(str.casefold, graders):
        raise StudyError(f"{name} cannot be both a grader and the adjudicator.")


def check_graders(names: Sequence[str]) -> None:
    if not 1 <= len(names) <= MAX_GRADERS or not all(0 < len(n) <= MAX_TEXT for n in names):
        raise StudyError(f"A study needs from 1 to {MAX_GRADERS} graders, each with a short name.")
    if len({name.casefold() for name in names}) < len(names):
        raise StudyError("Two graders have the same name.")
