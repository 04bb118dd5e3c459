"""What a batch applies to a photo: its saved review, under the command line's flags."""

from dataclasses import dataclass, replace

from maculamap.clinic.review import Review
from maculamap.geometry.laterality import Eye
from maculamap.macula.placement import Corrections
from maculamap.macula.turns import Turn


@dataclass(frozen=True)
class Flags:
    """The corrections that were given for every photo. Whatever is None is left as saved."""

    placement: Corrections | None = None
    """The crop alone. An empty one asks for the automatic crop."""
    eye: Eye | None = None
    turn: Turn | None = None

    def over(self, saved: Review) -> tuple[Review, list[str]]:
        """The review to estimate with, and the names of the saved parts that it keeps."""
        corrections = saved.corrections.with_turn(self.turn or saved.corrections.turn)
        if self.placement:
            corrections = replace(self.placement, eye=corrections.eye, turn=corrections.turn)
        kept = {
            "patient": saved.patient,
            "date": saved.taken,
            "eye": corrections.eye and not self.eye,
            "turn": corrections.turn is not Turn.NONE and not self.turn,
            "crop": (corrections.crop or corrections.whole) and not self.placement,
            "marks": corrections.fovea or corrections.disc,
            "notes": saved.notes,
        }
        review = replace(saved, corrections=replace(corrections, eye=self.eye or corrections.eye))
        return review, [name for name, is_kept in kept.items() if is_kept]
