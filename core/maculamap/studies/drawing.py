"""Draw a study's cases, and put its showings in order."""

from collections.abc import Sequence

import numpy as np

from maculamap.datasets.fingerprints import KnownPhotos
from maculamap.studies.candidates import Candidate


def one_visit_per_eye(candidates: Sequence[Candidate], rng: np.random.Generator) -> list[Candidate]:
    """One photo of each eye, in random order. A copy under another name counts once."""
    drawn: dict[str, Candidate] = {}
    photos = KnownPhotos()
    for index in rng.permutation(len(candidates)):
        candidate = candidates[index]
        if candidate.eye_id not in drawn and photos.find(candidate.fingerprint) is None:
            drawn[candidate.eye_id] = candidate
            photos.add(candidate.fingerprint)
    return list(drawn.values())


def spread_out(showings: Sequence[Sequence[str]], rng: np.random.Generator) -> list[str]:
    """One order for all cases' showings, in which those of each case are evenly spaced."""
    phases = (rng.permutation(len(showings)) + 0.5) / len(showings)
    placed = [
        ((slot + phase) / len(items), items[index])
        for items, phase in zip(showings, phases, strict=True)
        for slot, index in enumerate(rng.permutation(len(items)))
    ]
    return [item for _, item in sorted(placed)]
