"""What two photos are to each other, and so what may be shown of them together."""

from dataclasses import dataclass

from maculamap.clinic.examination import Examination
from maculamap.geometry.laterality import Eye

CANNOT_SHOW_CHANGE = "An estimate cannot show change between visits."


@dataclass(frozen=True)
class Pairing:
    is_same_patient: bool | None
    """Whether both are of one patient; None where either is not identified."""
    are_both_eyes: bool

    @property
    def shows_sectors(self) -> bool:
        """Whether sectors may be shown: not where these might be two visits of one eye."""
        return self.are_both_eyes or self.is_same_patient is False

    @property
    def can_share_a_report(self) -> bool:
        return self.are_both_eyes and self.is_same_patient is True

    @property
    def warning(self) -> str:
        who = {
            True: "",
            False: "These are different patients.",
            None: "A patient is not identified, so these may be different patients.",
        }[self.is_same_patient]
        return f"{who} {'' if self.shows_sectors else CANNOT_SHOW_CHANGE}".strip()


def pairing_of(first: Examination, second: Examination) -> Pairing:
    is_same = first.patient.is_same(second.patient) if first.patient and second.patient else None
    return Pairing(is_same, are_both_eyes={first.eye, second.eye} == set(Eye))
