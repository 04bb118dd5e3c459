"""The signs of one macula, and how they are read from the network's outputs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import cv2
import numpy as np

from maculamap.arrays import Array, blur, resize_square
from maculamap.geometry.grid import FIELD_MM, Grid
from maculamap.geometry.shapes import Place
from maculamap.signs.encoding import Encoding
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
    """On `grid`. They are blank where no sign was seen, since dust looks like a lone speck."""
    grid: Grid
    swelling_score: float
    """From 0 to 1: how much the photo looks like those of swollen maculae. It is no probability."""
    exudate_mm: float | None
    """From the fovea to the nearest marked hard exudate."""
    suspicion: float = 0.0
    """The log odds by which the likeliest sign passed its threshold: negative if none was seen."""
    encoding: Encoding | None = field(default=None, repr=False)
    """What the signs were read from. Signs that were stored have none."""

    def __iter__(self) -> Iterator[Sign]:
        return iter(self.regions)

    def __len__(self) -> int:
        return len(self.regions)

    def __repr__(self) -> str:
        return f"Signs({', '.join(self)})"

    @property
    def headline(self) -> str:
        """The signs in words."""
        return f"Signs: {', '.join(sign.label for sign in self)}" if self else NONE_SEEN


def read_signs(
    encoding: Encoding,
    thresholds: Thresholds,
    field_mm: float = FIELD_MM,
    fovea: Place = (0.5, 0.5),
) -> Signs:
    """The signs that an encoding shows. `fovea` is in fractions of the crop's side."""
    outputs = encoding.as_photographed
    grid = Grid(len(outputs[map_output(Lesion.EXUDATES)]), field_mm)
    retina = resize_square(encoding.crop.inside.astype(np.float32), grid.size_px) > 0.99
    margins = sign_margins(outputs, thresholds)
    seen = [sign for sign, margin in margins.items() if margin > 0]
    if len(seen) > 1 and Sign.OTHER in seen:
        seen.remove(Sign.OTHER)
    blank = np.zeros_like(retina)
    masks = {one: _marked(outputs[map_output(one)]) & retina if seen else blank for one in Lesion}
    to_exudates_mm = grid.distances_mm(*fovea)[masks[Lesion.EXUDATES]] if seen else blank[:0]
    return Signs(
        regions={
            sign: _region(outputs[map_output(sign)], thresholds[sign], retina) for sign in seen
        },
        lesion_masks=masks,
        grid=grid,
        swelling_score=float(chance(outputs[SWELLING] - thresholds[SWELLING])),
        exudate_mm=float(to_exudates_mm.min()) if to_exudates_mm.size else None,
        suspicion=max(margins.values()),
        encoding=encoding,
    )


def sign_margins(outputs: Mapping[str, Array], thresholds: Thresholds) -> dict[Sign, float]:
    """The log odds by which each sign passes its threshold.

    The swelling score learned from eyes with vascular disease, so from 0.5 on it is that sign too.
    """
    margins = {sign: float(outputs[sign]) - thresholds[sign] for sign in Sign}
    swelling = float(outputs[SWELLING]) - thresholds[SWELLING]
    return margins | {Sign.VASCULAR: max(margins[Sign.VASCULAR], swelling)}


def chance(log_odds: Array) -> Array:
    """The logistic function, in a form that cannot overflow."""
    return np.asarray(0.5 + np.tanh(log_odds / 2) / 2, np.float32)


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
