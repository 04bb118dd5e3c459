"""What two photos are to each other, and so what may be shown of them together."""

from dataclasses import dataclass

from maculamap.clinic.examination import Examination
from maculamap.geometry.laterality import Eye
from maculamap.photos.details import Patient

CANNOT_SHOW_CHANGE = "An estimate cannot show change between visits."


@dataclass(frozen=True)
class Pairing:
    is_same_patient: bool | None
    """Whether both are of one patient; None where that cannot be told."""
    are_both_eyes: bool
    differences: tuple[str, ...] = ()
    """What sets the two apart, where a shared ID or name makes them look like one."""

    @property
    def shows_sectors(self) -> bool:
        """Whether sectors may be shown: not where these might be two visits of one eye."""
        return self.are_both_eyes or self.is_same_patient is False

    @property
    def can_share_a_report(self) -> bool:
        return self.are_both_eyes and self.is_same_patient is True

    @property
    def warning(self) -> str:
        but = f": their files differ in {', '.join(self.differences)}" if self.differences else ""
        who = {
            True: "",
            False: f"These are different patients{but}.",
            None: "A patient is not identified by an ID, so these may be different patients.",
        }[self.is_same_patient]
        return f"{who} {'' if self.shows_sectors else CANNOT_SHOW_CHANGE}".strip()


def pairing_of(first: Examination, second: Examination, *, are_joined: bool = False) -> Pairing:
    """`are_joined` says that a reader has confirmed that the two patients are one."""
    one, other = first.patient or Patient(), second.patient or Patient()
    differences = [] if are_joined else one.differences(other)
    look_alike = any(
        fact in one.facts and one.facts[fact] == other.facts.get(fact) for fact in ("ID", "name")
    )
    return Pairing(
        is_same_patient=False if differences else are_joined or one.is_same(other) or None,
        are_both_eyes={first.eye, second.eye} == set(Eye),
        differences=tuple(differences) if look_alike else (),
    )
