"""What chance decides in a study: each grader's order, and whose estimate is a case's control."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from maculamap.arrays import Array
from maculamap.errors import StudyError
from maculamap.studies.records import Item

MAX_BUFFER = 20
"""The eyes that end a first half, a quarter of all and at most this many, never open the second."""

_Cases = Sequence[Sequence[Item]]
"""The items of each case."""


def grading_order(cases: _Cases, rng: np.random.Generator) -> list[str]:
    """The IDs of all items, in an order for one grader. No arm is favoured by its place.

    Where photos are also shown alone, this is a crossover: each half has every eye in one arm, and
    is shuffled on its own. Half of the eyes, chosen by chance, come alone in the first.
    """
    first_order = rng.permutation(len(cases))
    if all(item.map for items in cases for item in items):
        return _spread_out(cases, first_order, rng)
    buffer = min(len(cases) // 4, MAX_BUFFER)
    early, late = np.split(first_order, [len(cases) - buffer])
    opening, others = np.split(rng.permutation(early), [buffer])
    second_order = np.concatenate([opening, rng.permutation([*others, *late])])
    # A list may hold one photo twice, and its copies must then be in the same arm.
    photos, photo_of = np.unique([items[0].photo for items in cases], return_inverse=True)
    is_alone_first = rng.permutation(len(photos))[photo_of] % 2 == rng.integers(2)

    def half(order: Array, is_alone: Array) -> list[str]:
        own = [[i for i in items if is_alone[n] != bool(i.map)] for n, items in enumerate(cases)]
        return _spread_out(own, order, rng)

    return half(first_order, is_alone_first) + half(second_order, ~is_alone_first)


def _spread_out(cases: _Cases, order: Array, rng: np.random.Generator) -> list[str]:
    """The cases in this order, and evenly spaced where one has several items."""
    placed = [
        ((slot + (rank + 0.5) / len(cases)) / len(cases[case]), cases[case][index].id)
        for rank, case in enumerate(order)
        for slot, index in enumerate(rng.permutation(len(cases[case])))
    ]
    return [item for _, item in sorted(placed)]


class DrawnEye(NamedTuple):
    patient: str
    is_right: bool
    stratum: str = ""


def choose_donors(eyes: Sequence[DrawnEye], cases: int, rng: np.random.Generator) -> list[int]:
    """The index of each case's donor. The first eyes are the cases, and the rest are spare.

    A donor is a spare eye of the same side and stratum, used once. Cases that find none lend their
    estimates to each other. Either way, the controls look just like the cases' own estimates.
    """
    if len({eye.patient for eye in eyes}) < 2:
        raise StudyError("The control is another patient's estimate, so it needs two patients.")
    spare, donors = defaultdict(list), {}
    for index in range(cases, len(eyes)):
        spare[eyes[index].is_right, eyes[index].stratum].append(index)
    for case, (patient, is_right, stratum) in enumerate(eyes[:cases]):
        alike = spare[is_right, stratum]
        if (donor := next((i for i in alike if eyes[i].patient != patient), None)) is not None:
            donors[case] = donor
            alike.remove(donor)
    for is_right in (False, True):
        ring = [c for c in range(cases) if c not in donors and eyes[c].is_right == is_right]
        donors |= _donors_among(ring, eyes, rng)
    return [donors[case] for case in range(cases)]


def _donors_among(
    ring: list[int], eyes: Sequence[DrawnEye], rng: np.random.Generator
) -> dict[int, int]:
    """A cyclic shift that gives each case another patient's, or failing that any stranger's."""
    sizes = Counter(eyes[case].patient for case in ring)
    rank = dict(zip(sizes, rng.permutation(len(sizes)).tolist(), strict=True))
    ring = sorted(ring, key=lambda case: rank[eyes[case].patient])
    step, donors = max(sizes.values(), default=0), {}
    for place, case in enumerate(ring):
        own, donors[case] = eyes[case], ring[(place + step) % len(ring)]
        if eyes[donors[case]].patient == own.patient:
            strangers = [index for index, eye in enumerate(eyes) if eye.patient != own.patient]
            same_side = [index for index in strangers if eyes[index].is_right == own.is_right]
            donors[case] = int(rng.choice(same_side or strangers))
    return donors
