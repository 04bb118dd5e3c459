"""The orders in which visits are listed, and the states by which they are picked out."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from maculamap.clinic.entries import DecisionKind
from maculamap.clinic.visits import Visit
from maculamap.photos.details import plain_text


class Order(StrEnum):
    PATIENT = "By patient"
    SIGNS = "Signs first"
    NEWEST = "Newest first"


class Filter(StrEnum):
    ALL = "All visits"
    UNDECIDED = "Undecided"
    DISPUTED = "Readers disagree"
    SIGNS = "With signs"
    UNGRADABLE_EYE = "With an ungradable eye"
    URGENT = "Decided: urgent"
    REFERRED = "Decided: refer"
    ROUTINE = "Decided: routine"
    UNGRADABLE = "Decided: ungradable"
    NOTES = "With notes"
    RETURNING = "Returning patients"
    UNREPORTED = "Without a report"
    UNIDENTIFIED = "Not identified"


def _decided(*kinds: DecisionKind) -> Callable[[Visit], object]:
    return lambda visit: visit.decision and visit.decision.kind in kinds


PASSES: dict[Filter, Callable[[Visit], object]] = {
    Filter.ALL: lambda visit: True,
    Filter.UNDECIDED: lambda visit: not visit.decision,
    Filter.DISPUTED: lambda visit: visit.is_disputed,
    Filter.SIGNS: lambda visit: visit.signs,
    Filter.UNGRADABLE_EYE: lambda visit: visit.ungradable_eyes,
    Filter.URGENT: _decided(DecisionKind.URGENT),
    Filter.REFERRED: _decided(DecisionKind.URGENT, DecisionKind.REFER),
    Filter.ROUTINE: _decided(DecisionKind.ROUTINE),
    Filter.UNGRADABLE: _decided(DecisionKind.UNGRADABLE),
    Filter.NOTES: lambda visit: visit.notes,
    Filter.RETURNING: lambda visit: visit.earlier,
    Filter.UNREPORTED: lambda visit: not visit.is_reported,
    Filter.UNIDENTIFIED: lambda visit: not visit.is_identified,
}


@dataclass(frozen=True)
class Arrangement:
    order: Order = Order.PATIENT
    filter: Filter = Filter.ALL
    query: str = ""

    def rows(self, visits: list[Visit], kept: Visit | None = None) -> list[Visit]:
        """The visits that pass, and `kept`, in order. Urgent referrals head every order."""
        passes, words = PASSES[self.filter], plain_text(self.query).split()
        rows = [
            visit
            for visit in visits
            if visit is kept or (passes(visit) and all(word in visit.search_text for word in words))
        ]
        rows.sort(key=lambda visit: visit.name_order)
        if self.order is Order.SIGNS:
            rows.sort(key=_by_signs)
        elif self.order is Order.NEWEST:
            rows.sort(key=_by_time, reverse=True)
        return sorted(rows, key=lambda visit: not PASSES[Filter.URGENT](visit))


def _by_signs(visit: Visit) -> tuple[bool, bool, bool, float]:
    """Signs, then ungradable eyes, then what is not known yet; each by its swelling score."""
    return not visit.signs, not visit.ungradable_eyes, visit.is_estimated, -visit.swelling_score


def _by_time(visit: Visit) -> tuple[date, int]:
    written_ns = max((photo.stamp.modified_ns for photo in visit.photos), default=0)
    return visit.day or date.min, written_ns
