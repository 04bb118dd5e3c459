"""The generator's teacher: a quantile regression of the OCT on the encoder's cues.

It has few free parameters, so it can learn from a few hundred eyes, which a network cannot. Maps
and B-scans are fitted together: a map gives a row for each cell, and B-scans one for each ring.
Every map here is a right eye's difference in µm from the typical eye.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from maculamap.arrays import Array, blur
from maculamap.bundles.runners import Tensors
from maculamap.datasets.bscans import ring_pooling
from maculamap.estimate.cues import LESIONS, MAP_PX, places
from maculamap.geometry.grid import Grid
from maculamap.signs.names import FEATURES, SCORES
from maculamap.training.data.templates import resize_known

QUANTILES = {"below": 0.05, "above": 0.96}
MIN_OFFSET_UM = 10.0
SMOOTH_UM = 8.0
"""Errors under this count as in least squares, and larger ones only by their size."""
ROUNDS = 8
LESION_SPREADS_MM, HALF_DENSITY = (0.35, 0.9), 0.03
COMPONENTS = 32
PENALTIES = {
    "shape": 0.0005,
    "signs": 0.08,
    "local": 0.08,
    "lesions": 0.002,
    "nearby": 0.5,
    "overall": 0.5,
}
"""For each group of terms. Lower ones fit oedema better, but dry eyes worse and less steadily."""


class Measured(NamedTuple):
    """One eye's cues, and what its OCT measured: a map, or the means of `ring_pooling`."""

    cues: Tensors
    difference_um: Array
    weight: float


@dataclass(frozen=True)
class Teacher:
    """The weights of the terms, for the map and for each offset of its interval."""

    weights: dict[str, Array]

    def __call__(self, cues: Tensors) -> dict[str, Array]:
        """The `target` map, and how far the truth may lie `below` and `above` it."""
        terms, _ = _terms(cues)
        target, low, high = (terms @ self.weights[name] for name in ("target", *QUANTILES))
        below, above = np.maximum([-low, high], MIN_OFFSET_UM)
        return {"target": target, "below": below, "above": above}


def fit_teacher(pairs: Sequence[Measured], scans: Sequence[Measured]) -> Teacher:
    rows, truths, shares, wide = [], [], [], []
    for cues, difference_um, weight in (*pairs, *scans):
        terms, penalties = _terms(cues)
        if difference_um.ndim == 2:
            truth_um = resize_known(difference_um, MAP_PX // 2).ravel()
            own = terms.reshape(MAP_PX // 2, 2, MAP_PX // 2, 2, -1).mean(axis=(1, 3))
            own, doubt = own.reshape(len(truth_um), -1), 1.0
        else:
            truth_um, own = difference_um, ring_pooling(MAP_PX) @ terms.reshape(MAP_PX**2, -1)
            doubt = _disease(cues)
        known = np.isfinite(truth_um)
        rows.append(own[known])
        truths.append(truth_um[known])
        shares.append(np.full(known.sum(), weight / max(known.sum(), 1), np.float32))
        # The wide interval is for eyes that were sent for an OCT, or that look as if they would be.
        wide.append(doubt * shares[-1])
    design, truth_um = np.concatenate(rows), np.concatenate(truths).astype(np.float32)
    weights = {"target": _quantile_fit(design, truth_um, np.concatenate(shares), penalties, 0.5)}
    errors_um = truth_um - design @ weights["target"]
    for name, quantile in QUANTILES.items():
        weights[name] = _quantile_fit(design, errors_um, np.concatenate(wide), penalties, quantile)
    return Teacher(weights)


def _disease(cues: Tensors) -> float:
    """From 0 for a macula that looks healthy to the encoder, to 1."""
    return float(cues[FEATURES][0, 0, : len(SCORES)].max())


def _terms(cues: Tensors) -> tuple[Array, Array]:
    """The regression's terms, shaped (MAP_PX, MAP_PX, terms), and each one's penalty."""
    grid, count = Grid(MAP_PX), len(SCORES)
    features = cv2.resize(cues[FEATURES][..., : 2 * count + COMPONENTS], (MAP_PX, MAP_PX))
    chances, evidence, components = np.split(features, [count, 2 * count], axis=-1)
    shapes = np.dstack([np.ones((MAP_PX, MAP_PX), np.float32), places()])
    densities = np.dstack([blur(cues[LESIONS], mm / grid.mm_per_px) for mm in LESION_SPREADS_MM])
    levels = densities / (densities + HALF_DENSITY)
    # Components count only as far as the macula looks diseased, so no camera moves a healthy map.
    components = _disease(cues) * blur(components, 1.5)
    pooled = [np.average(components, (0, 1), shapes[..., place]) for place in (0, 2)]
    groups = {
        "shape": shapes,
        "signs": np.dstack([shapes * chance for chance in chances[0, 0]]),
        "local": blur(evidence, 1.5),
        "lesions": chances[..., :1] * levels,
        "nearby": components,
        "overall": np.dstack([shapes[..., [0]] * pooled[0], shapes[..., [2]] * pooled[1]]),
    }
    penalties = [np.full(terms.shape[-1], PENALTIES[name]) for name, terms in groups.items()]
    return np.dstack(list(groups.values())).astype(np.float32), np.concatenate(penalties)


def _quantile_fit(
    design: Array, truth_um: Array, shares: Array, penalties: Array, quantile: float
) -> Array:
    """Ridge weights for this quantile of the truth, by iteratively reweighted least squares."""
    errors_um = truth_um
    for _ in range(ROUNDS):
        sides = np.where(errors_um > 0, quantile, 1 - quantile).astype(np.float32)
        weighted = design.T * (2 * shares * sides / np.maximum(np.abs(errors_um), SMOOTH_UM))
        gram = weighted @ design + np.diag(penalties)
        weights: Array = np.linalg.solve(gram, weighted @ truth_um).astype(np.float32)
        errors_um = truth_um - design @ weights
    return weights
