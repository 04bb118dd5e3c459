"""What each protocol shows to graders, and the questions that it comes with."""

from enum import StrEnum

from maculamap.errors import StudyError
from maculamap.studies.questions import Kind, Question, Wording

CONTROL = "Another patient's estimate"
ALONE, WITH_ESTIMATE = "Photo alone", "Photo with estimate"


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
