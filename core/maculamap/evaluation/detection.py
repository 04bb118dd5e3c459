"""How well a map finds the thickest or the thinnest retina, as areas under the ROC curve."""

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.figures import THICK_UM, THIN_UM, PixelAuc
from maculamap.stats.auc import binned_auc
from maculamap.stats.bootstrap import MAX_BLOCKS, bootstrap
from maculamap.thickness.colours import MAX_THICKNESS_UM

RANK_BINS = int(MAX_THICKNESS_UM) + 1


class Ranks:
    """Histograms of the map, its interval's end and the average eye, by what the OCT shows."""

    def __init__(self, *, thick: bool) -> None:
        self._thick = thick
        self._block_of_patient: dict[str, int] = {}
        self._counts: dict[int, Array] = {}

    def add(
        self, patient: str, truth: Array, estimate: Array, low: Array, high: Array, average: Array
    ) -> None:
        wanted = truth > THICK_UM if self._thick else truth < THIN_UM
        scores = np.stack([estimate, high if self._thick else low, average])
        ranks = np.rint(scores if self._thick else MAX_THICKNESS_UM - scores).astype(int)
        ranks = ranks.clip(0, RANK_BINS - 1) + RANK_BINS * ~wanted
        counts = np.concatenate([np.bincount(row, minlength=2 * RANK_BINS) for row in ranks])
        block = self._block_of_patient.setdefault(patient, len(self._block_of_patient) % MAX_BLOCKS)
        self._counts[block] = self._counts.get(block, 0) + counts

    def areas(self) -> PixelAuc | None:
        """The areas under the curve. None where the OCT shows no such retina, or nothing else."""
        totals = np.array(list(self._counts.values()))
        blocks = list(self._block_of_patient)[:MAX_BLOCKS]
        map_gain = bootstrap(lambda sums: _areas(sums) @ [1, 0, -1], totals, blocks)
        bound_gain = bootstrap(lambda sums: _areas(sums) @ [0, 1, -1], totals, blocks)
        if map_gain is None or bound_gain is None:
            return None
        by_map, by_bound, by_average_eye = _areas(totals.sum(axis=0, keepdims=True))[0].tolist()
        return PixelAuc(by_map, by_bound, by_average_eye, map_gain, bound_gain)


def _areas(sums: Array) -> Array:
    counts = sums.reshape(len(sums), 3, 2, RANK_BINS)
    return binned_auc(counts[:, :, 0], counts[:, :, 1])
