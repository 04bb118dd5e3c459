"""Warnings and refusals about a photo. Code reads a finding's ID, and people read its sentence."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum, StrEnum, auto

from maculamap.errors import RefusalError
from maculamap.macula.turns import Turn


class FindingId(StrEnum):
    """The cause of a finding. A warning and a refusal for one cause have the same ID."""

    NOT_A_FUNDUS = auto()
    NOT_IN_COLOUR = auto()
    HIGH_PASS = auto()
    STRETCHED = auto()
    BOTH_EYES = auto()
    SIDEWAYS = auto()
    UPSIDE_DOWN = auto()
    TURNED_OVER = auto()
    DISC_ALONE = auto()
    APPROXIMATE_FOVEA = auto()
    NO_MACULA = auto()
    NO_DISC = auto()
    MARKS_TOO_CLOSE = auto()
    OUTSIDE_PHOTO = auto()
    WRITING = auto()
    FEW_PIXELS = auto()
    DARK = auto()
    SHADOW = auto()
    BLURRED = auto()
    HAZY = auto()
    EYE_DISAGREES = auto()
    NO_SCALE = auto()
    OFF_CENTRE = auto()
    WRONG_SIZE = auto()
    UNFAMILIAR = auto()


class Severity(IntEnum):
    WARNING = auto()
    GRAVE = auto()
    """The estimate is given, but may be wholly wrong."""
    REFUSAL = auto()
    """There is no estimate, unless the user places the crop."""


@dataclass(frozen=True)
class Finding:
    """A fault of a photo or its crop: an `id` for programs, and a `message` for people."""

    id: FindingId
    message: str
    severity: Severity = Severity.WARNING
    turn: Turn | None = None
    """The `Corrections.turn` that would put the photo upright, where that is the remedy."""

    @property
    def refuses(self) -> bool:
        return self.severity is Severity.REFUSAL

    @property
    def is_grave(self) -> bool:
        """Whether a view should show it as an alarm. A refusal that the user overrode is grave."""
        return self.severity >= Severity.GRAVE

    def as_error(self) -> "FindingError":
        return FindingError(self)


class FindingError(RefusalError):
    """A refusal, with the finding that caused it."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message, finding.id)
        self.finding = finding
        self.args = (finding,)

    def __str__(self) -> str:
        return self.finding.message


def refusal(cause: FindingId, message: str) -> Finding:
    return Finding(cause, message, Severity.REFUSAL)


def first_refusal(findings: Iterable[Finding]) -> Finding | None:
    return next((finding for finding in findings if finding.refuses), None)
