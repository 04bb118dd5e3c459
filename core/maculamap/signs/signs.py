"""The signs of one macula, and how they are read from the network's outputs."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from maculamap.arrays import Array, blur, resize_square
from maculamap.geometry.grid import FIELD_MM, Grid
from maculamap.geometry.shapes import Place
from maculamap.signs.manifest import Thresholds
from maculamap.signs.names import SWELLING, Lesion, Sign, map_output

NONE_SEEN = "No signs seen"
FAINT_SPECK = -1.0
"""The log odds from which a peak is marked as one pixel of lesion."""
REGION_MARGIN = 1.5
"""In log odds. The network points at a disease's plainest part, and the rest lies around that."""
POOLED_PARTS = 2
"""A sign's log odds are the sum of this many means over parts of its map."""


@dataclass(frozen=True, eq=False)
class Signs:
    """What a macula's photo shows. It iterates over its signs, and is false where none was seen."""

    regions: Mapping[Sign, Array]
    """For each sign that was seen, a mask on `grid` of roughly where it lies."""
    lesion_masks: Mapping[Lesion, Array]
    """On `grid`. They are blank without the vascular sign, since drusen and dust look alike."""
    grid: Grid
    swelling_score: float
    """From 0 to 1: how much the photo looks like those of swollen maculae. It is no probability."""
    exudate_mm: float | None
    """From the fovea to the nearest marked hard exudate."""

    def __iter__(self) -> Iterator[Sign]:
        return iter(self.regions)

    def __len__(self) -> int:
        return len(self.regions)

    def __repr__(self) -> str:
        return f"Signs({', '.join(self)})"

    def lesions(self, size_px: int) -> dict[str, Array]:
        """The share of each cell that each kind of lesion covers, which a generator takes."""
        return {
            lesion.value: resize_square(mask.astype(np.float32), size_px)
            for lesion, mask in self.lesion_masks.items()
        }

    @property
    def headline(self) -> str:
        """The signs in words."""
        return f"Signs: {', '.join(sign.label for sign in self)}" if self else NONE_SEEN


def read_signs(
    outputs: Mapping[str, Array],
    thresholds: Thresholds,
    inside: Array,
    field_mm: float = FIELD_MM,
    fovea: Place = (0.5, 0.5),
) -> Signs:
    """The signs that these outputs show. `inside` is where the crop holds retina."""
    grid = Grid(len(outputs[map_output(Lesion.EXUDATES)]), field_mm)
    retina = resize_square(inside.astype(np.float32), grid.size_px) > 0.99
    seen = [sign for sign in Sign if outputs[sign] > thresholds[sign]]
    if len(seen) > 1 and Sign.OTHER in seen:
        seen.remove(Sign.OTHER)
    masks = {
        lesion: _marked(outputs[map_output(lesion)]) & retina & (Sign.VASCULAR in seen)
        for lesion in Lesion
    }
    to_exudates_mm = grid.distances_mm(*fovea)[masks[Lesion.EXUDATES]]
    return Signs(
        regions={
            sign: _region(outputs[map_output(sign)], thresholds[sign], retina) for sign in seen
        },
        lesion_masks=masks,
        grid=grid,
        swelling_score=0.5 + math.tanh(float(outputs[SWELLING]) / 2) / 2,
        exudate_mm=float(to_exudates_mm.min()) if to_exudates_mm.size else None,
    )


def _marked(log_odds: Array) -> Array:
    """The pixels that are more likely lesion than not, and the peak of each fainter speck."""
    is_peak = log_odds == cv2.dilate(log_odds, np.ones((5, 5), np.uint8))
    marked: Array = (log_odds > 0) | (is_peak & (log_odds > FAINT_SPECK))
    return marked


def _region(evidence: Array, threshold: float, retina: Array) -> Array:
    """Around where the evidence would raise the sign, if the whole macula looked so."""
    cell_px = len(retina) / len(evidence)
    smooth = blur(resize_square(evidence, len(retina)), cell_px / 2)
    level = min(threshold / POOLED_PARTS, smooth[retina].max(initial=smooth.min()))
    region: Array = retina & (smooth >= level - REGION_MARGIN)
    return region
