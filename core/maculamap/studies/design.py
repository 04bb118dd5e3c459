"""What a coordinator decides about a study."""

from enum import StrEnum

import msgspec

from maculamap.errors import StudyError

SCORES = (0, 1, 2, 3)
DEFAULT_CASES = 50
MAX_CASES = 20_000
MAX_GRADERS = 100


class Protocol(StrEnum):
    PAPER = "paper"
    """Does the reconstruction add information for diagnosis, and how much?"""
    MASKED = "masked"
    """How well does an unlabelled map match the OCT? The average eye is one of the arms."""


class Wording(msgspec.Struct, frozen=True):
    instructions: str
    meanings: tuple[str, str, str, str]
    """The meanings of the scores 0 to 3."""


DEFAULT_WORDING = {
    Protocol.PAPER: Wording(
        "Each case shows a photo of the macula and a thickness map that was reconstructed from it, "
        "beside the map that the OCT measured where there is one.\n\n"
        "Judge whether the reconstruction adds information for a diagnosis, beyond what the photo "
        "gives. If it adds none, the case is negative and scores 0. Otherwise it is positive: "
        "score how much it adds, from 1 to 3.",
        ("Adds nothing", "Adds a little", "Adds a fair amount", "Adds a great deal"),
    ),
    Protocol.MASKED: Wording(
        "Each case shows a photo of the macula, the thickness map that the OCT measured, and a "
        "second map whose source is hidden.\n\n"
        "Score how well the second map matches the OCT, from 0 to 3. An eye may come up more than "
        "once: judge each case on its own.",
        ("No match", "Poor match", "Fair match", "Good match"),
    ),
}
DEFAULT_REPEAT_SHARE = {Protocol.PAPER: 0.0, Protocol.MASKED: 0.1}


class Design(msgspec.Struct, frozen=True):
    title: str
    protocol: Protocol
    wording: Wording
    graders: tuple[str, ...]
    cases: int
    practice_cases: int
    repeat_share: float
    """The share of all showings of an arm that each grader gets a second time, unannounced."""
    seed: int

    def check(self) -> None:
        names = [name.casefold() for name in self.graders]
        if not 1 <= len(names) <= MAX_GRADERS or not all(names):
            raise StudyError(f"A study needs from 1 to {MAX_GRADERS} graders, each with a name.")
        if len(set(names)) < len(names):
            raise StudyError("Two graders have the same name.")
        if not 1 <= self.cases <= MAX_CASES:
            raise StudyError(f"A study has from 1 to {MAX_CASES} cases.")
        if not 0 <= self.repeat_share <= 1:
            raise StudyError("The share of repeats is between 0 and 1.")
