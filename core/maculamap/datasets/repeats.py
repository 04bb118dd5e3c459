"""Find the photos of a dataset that are copies of one another, or visits of one eye."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from maculamap.arrays import FLIPS, Array
from maculamap.datasets.fingerprints import KnownPhotos, flipped
from maculamap.datasets.vessels import VesselMatcher, Vessels, sameness, spectrum_of
from maculamap.parallel import on_all_cores
from maculamap.progress import Track

MIN_COPY_SAMENESS = 0.85
CANDIDATES = 12
BLOCK = 1024
LIKELY, SURE = 0.18, 0.3
"""The likeness of a probable and of a certain match. Dust makes two eyes up to 0.25 alike."""
RISE_PER_DOUBLING = 0.02
"""The extra likeness that larger groups need, since they have more chances of a false match."""


class Link(NamedTuple):
    """Two photos by their index, the earlier one first."""

    first: int
    second: int
    likeness: float


def find_copies(fingerprints: Sequence[str], vessels: Sequence[Vessels]) -> Iterator[Link]:
    """Each photo with the first that it is a copy of, if any. A flipped copy counts."""
    known, originals = KnownPhotos(), list[int]()
    for index, fingerprint in enumerate(fingerprints):
        for axes in FLIPS:
            if (found := known.find(flipped(fingerprint, axes))) is None:
                continue
            own, other = np.flip(vessels[index].pattern, axes), vessels[originals[found]].pattern
            if np.array_equal(own, other) or sameness(own, other) >= MIN_COPY_SAMENESS:
                yield Link(originals[found], index, 1.0)
                break
        else:
            known.add(fingerprint)
            originals.append(index)


def find_visits(vessels: Sequence[Vessels], copies: Sequence[Link], track: Track) -> list[Link]:
    """The links that join the visits of each eye, strongest first."""
    groups = _disjoint_sets(len(vessels), copies)
    distinct = _distinct_photos(vessels, copies)

    @lru_cache(maxsize=BLOCK)
    def spectrum_at(index: int) -> Array:
        return spectrum_of(vessels[index].pattern.astype(np.float32))

    def compare(job: tuple[int, Array]) -> list[Link]:
        own, matcher = distinct[job[0]], VesselMatcher(vessels[distinct[job[0]]].pattern)
        if not (others := [distinct[candidate] for candidate in job[1]]):
            return []
        likenesses = matcher.likenesses(np.array([spectrum_at(other) for other in others]))
        return [
            Link(min(own, other), max(own, other), likeness)
            for other, likeness in zip(others, likenesses.tolist(), strict=True)
            if likeness >= LIKELY
        ]

    jobs = enumerate(_candidates([vessels[index].signature for index in distinct]))
    compared = track(on_all_cores(compare, jobs), len(distinct), "Matching eyes")
    found = [link for links in compared for link in links]
    visits, accepted = {groups[index]: 1 for index in distinct}, []
    for link in sorted(found, key=lambda link: -link.likeness):
        one, other = groups[link.first], groups[link.second]
        needed = LIKELY + RISE_PER_DOUBLING * math.log2(visits[one] * visits[other])
        if link.likeness >= min(needed, SURE) and groups.merge(one, other):
            visits[groups[one]] = visits[one] + visits[other]
            accepted.append(link)
    return accepted


def joined(labels: Sequence[str], links: Sequence[Link]) -> list[int]:
    """For each photo, the first that it shares a label or a chain of links with.

    An empty label joins nothing.
    """
    groups, first_with = _disjoint_sets(len(labels), links), dict[str, int]()
    for index, label in enumerate(labels):
        if label:
            groups.merge(first_with.setdefault(label, index), index)
    first_in: dict[int, int] = {}
    return [first_in.setdefault(groups[index], index) for index in range(len(labels))]


def _disjoint_sets(count: int, links: Sequence[Link]) -> Any:
    from scipy.cluster.hierarchy import DisjointSet

    groups = DisjointSet(range(count))
    for link in links:
        groups.merge(link.first, link.second)
    return groups


def _distinct_photos(vessels: Sequence[Vessels], copies: Sequence[Link]) -> list[int]:
    """The photos to match: all but copies, which would crowd out a photo's other visits.

    A flipped copy stays, since it may match them.
    """
    distinct = {index: [index] for index in range(len(vessels))}
    for original, copy, _ in copies:
        versions, pattern = distinct[original], vessels[distinct.pop(copy)[0]].pattern
        is_new = all(sameness(pattern, vessels[version].pattern) < SURE for version in versions)
        if is_new and len(versions) < len(FLIPS):
            versions.append(copy)
    return sorted(index for versions in distinct.values() for index in versions)


def _candidates(signatures: Sequence[Array]) -> Iterator[Array]:
    """For each signature in turn, the indices of the most similar others."""
    table, count = np.array(signatures), min(CANDIDATES, len(signatures) - 1)
    for start in range(0, len(table), BLOCK // 2):
        own = table[start : start + BLOCK // 2].astype(np.float32)
        products = np.empty((len(own), len(table)), np.float32)
        for first in range(0, len(table), BLOCK):
            products[:, first : first + BLOCK] = own @ table[first : first + BLOCK].T.astype("f4")
        for index, row in enumerate(products, start):
            row[index] = -np.inf
            yield np.argpartition(-row, count)[:count]
