"""The little that a list needs to know of a photo's estimate."""

from dataclasses import dataclass

from maculamap.clinic.examination import Examination
from maculamap.geometry.laterality import Eye
from maculamap.macula.placement import Corrections
from maculamap.signs.names import Sign


@dataclass(frozen=True)
class Summary:
    """A photo's signs and quality. No thickness model has a part in them."""

    corrections: Corrections
    """The corrections with which the photo was estimated."""
    pictured_eye: Eye | None = None
    refusal: str = ""
    """Why the photo is ungradable, or why its file does not open."""
    signs: tuple[Sign, ...] = ()
    swelling_score: float = 0.0
    is_doubtful: bool = False
    """Whether the estimate may be wholly wrong."""
    warnings: int = 0
    sharpness: float = 0.0
    opens: bool = True

    @classmethod
    def of_unreadable(cls, corrections: Corrections, refusal: str) -> "Summary":
        return cls(corrections, refusal=refusal, is_doubtful=True, opens=False)

    @property
    def rank(self) -> tuple[bool, bool, int, float]:
        """A sort key that puts the best photo first. Signs have no part in it."""
        return bool(self.refusal), self.is_doubtful, self.warnings, -self.sharpness


def summary_of(examination: Examination) -> Summary:
    corrections, detection = examination.review.corrections, examination.detection
    if (estimate := examination.estimate) is None:
        landmarks = None if detection.upright_turn else detection.landmarks
        return Summary(corrections, landmarks.eye if landmarks else None, examination.refusal)
    macula = estimate.macula
    return Summary(
        corrections,
        macula.pictured_eye,
        signs=tuple(estimate.signs),
        swelling_score=float(estimate.signs.swelling_score),
        is_doubtful=any(finding.is_grave for finding in macula.findings),
        warnings=len(macula.findings),
        sharpness=float(macula.quality.sharpness),
    )
