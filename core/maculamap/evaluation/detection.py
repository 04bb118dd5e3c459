"""How well a map finds the thickest or the thinnest retina, as areas under the ROC curve."""

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.figures import THICK_UM, THIN_UM
from maculamap.stats.auc import binned_auc
from maculamap.stats.bootstrap import MAX_BLOCKS, are_enough, bootstrap, defined
from maculamap.stats.figures import PixelAuc
from maculamap.thickness.colours import MAX_THICKNESS_UM

RANK_BINS = int(MAX_THICKNESS_UM) + 1


def rank_counts(layers: Array, *, thick: bool) -> Array:
    """Histograms of a case's map, its interval's end and the average eye, by what the OCT shows."""
    truth, estimate, low, high, average = layers
    wanted = truth > THICK_UM if thick else truth < THIN_UM
    scores = np.stack([estimate, high if thick else low, average])
    ranks = np.rint(scores if thick else MAX_THICKNESS_UM - scores).astype(np.int16)
    ranks = ranks.clip(0, RANK_BINS - 1) + np.int16(RANK_BINS) * ~wanted
    return np.stack([np.bincount(row, minlength=2 * RANK_BINS) for row in ranks])


class Ranks:
    """The `rank_counts` of many cases, added up by patient."""

    def __init__(self) -> None:
        self._block_of_patient: dict[str, int] = {}
        self._counts: dict[int, Array] = {}
        self._with_such_pixels: list[str] = []

    def add(self, patient: str, counts: Array) -> None:
        block = self._block_of_patient.setdefault(patient, len(self._block_of_patient) % MAX_BLOCKS)
        self._counts[block] = self._counts.get(block, 0) + counts
        if counts[0, :RANK_BINS].any():
            self._with_such_pixels.append(patient)

    def areas(self) -> PixelAuc | None:
        """The areas under the curve. None where the OCT shows no such retina, or nothing else."""
        counts = np.reshape(list(self._counts.values()), (-1, 3, 2, RANK_BINS))
        if not counts.sum(axis=(0, 1, 3)).all():
            return None
        # Most bins are empty, and resampling them would take most of the time.
        by_map, by_bound, by_average_eye = (
            one[..., one.any(axis=(0, 1))].reshape(len(one), -1) for one in counts.swapaxes(0, 1)
        )
        blocks, split = list(self._block_of_patient)[:MAX_BLOCKS], by_average_eye.shape[1]
        map_gain, bound_gain = (
            defined(
                bootstrap(
                    lambda sums: _area(sums[:, split:]) - _area(sums[:, :split]),
                    np.hstack([by_average_eye, own]),
                    blocks,
                )
            )
            for own in (by_map, by_bound)
        )
        areas = (_area(one.sum(axis=0)[None]).item() for one in (by_map, by_bound, by_average_eye))
        is_enough = are_enough(self._with_such_pixels)
        return PixelAuc(next(areas), next(areas), next(areas), map_gain, bound_gain, is_enough)


def _area(sums: Array) -> Array:
    return binned_auc(*np.split(sums, 2, axis=1))
