"""What a fine-tuned model corrects its map from: the encoder's cues, and a fixed bank of filters.

Each filter is the same in every direction, and ignores exposure and white balance. Stored models
hold a weight for each, so the features and their order are part of their format.
"""

from itertools import pairwise

import numpy as np

from maculamap.arrays import Array, blur, fill_blanks, resize_square
from maculamap.estimate.cues import LESIONS, cues_of
from maculamap.geometry.grid import Grid
from maculamap.geometry.laterality import Eye
from maculamap.photos.enhancement import DARKEST_MEAN, TO_UNIT, enhance
from maculamap.photos.photo import Patch
from maculamap.signs.encoding import Encoding
from maculamap.signs.names import FEATURES, SCORES

PHOTO_GRID, FEATURE_GRID = Grid(128), Grid(32)
COLOUR_SIGMAS_MM = (0.11, 0.22, 0.44, 0.88, 1.75)
TEXTURE_SIGMAS_MM = (0.08, 0.22, 0.66)
"""Detail is what a blur of this width takes away."""
POOLING_SIGMAS_MM = (0.16, 0.44)
"""How widely the amount of detail is averaged."""
BENDS = (-1.0, 0.0, 1.0)
"""In standard deviations of a photo's contrast."""
LEAST_CONTRAST = 0.001
REACHES_MM = (0.75, 1.75, np.inf)
"""The widths of the Gaussian windows around the fovea."""

WINDOWS = np.exp(-((FEATURE_GRID.distances_mm() / np.reshape(REACHES_MM, (-1, 1, 1))) ** 2) / 2)


def photo_features(crop: Patch, encoding: Encoding | None) -> Array:
    """The crop's feature maps, shaped (features, rows, columns) on `FEATURE_GRID`."""
    rgb = resize_square(fill_blanks(crop.rgb, crop.inside), PHOTO_GRID.size_px).astype(np.float32)
    red, green, blue = np.moveaxis(rgb / np.maximum(rgb.mean(axis=(0, 1)), DARKEST_MEAN) - 1, -1, 0)
    equalised = resize_square(enhance(crop)[..., 1], PHOTO_GRID.size_px) * TO_UNIT
    colours = [level for one in (red, green, blue, equalised) for level in _levels(one)]
    textures = [_coarse(amount) for one in (green, equalised) for amount in _details(one)]
    overall = [np.average(one, weights=window) for one in textures for window in WINDOWS[1:]]
    overall += [_rms(one - one.mean()) for one in (red, green, blue, equalised)]
    pooled = [_blurred(one, sigma) for one in textures for sigma in POOLING_SIGMAS_MM]
    flat = (np.full_like(pooled[0], one) for one in overall)
    encoded = _cues(encoding) if encoding else []
    return np.stack([*colours, *_contrasts(green), *pooled, *flat, *encoded])


def _cues(encoding: Encoding) -> list[Array]:
    """The chances and the evidence of the signs, and the lesions nearby, as the photo lies."""
    cues = cues_of(encoding.outputs)
    signs = _coarse(cues[FEATURES][..., : 2 * len(SCORES)].copy())
    planes = np.dstack([signs, np.sqrt(_blurred(cues[LESIONS], COLOUR_SIGMAS_MM[-2]))])
    return list(np.moveaxis(planes if encoding.eye is Eye.OD else planes[:, ::-1], -1, 0))


def _levels(plane: Array) -> list[Array]:
    """The plane at each blur, and the bands between neighbouring blurs."""
    coarse = _coarse(plane)
    levels = [_blurred(coarse, sigma_mm) for sigma_mm in COLOUR_SIGMAS_MM]
    return [*levels, *(fine - broad for fine, broad in pairwise(levels))]


def _contrasts(plane: Array) -> list[Array]:
    """The plane less its surroundings, with bends, so that a sum can follow any simple curve.

    As a share of its own spread, a photo's contrast is alike from one camera to the next.
    """
    coarse, found = _coarse(plane), []
    for surroundings in (_blurred(coarse, COLOUR_SIGMAS_MM[-2]), coarse.mean()):
        for sigma_mm in COLOUR_SIGMAS_MM[:3]:
            contrast = _blurred(coarse, sigma_mm) - surroundings
            standard = contrast / (_rms(contrast) + LEAST_CONTRAST)
            bent = (np.abs(standard - bend) for bend in BENDS)
            found += [np.abs(contrast), standard, *bent]
    return found


def _details(plane: Array) -> list[Array]:
    """How much brighter or darker than its surroundings each pixel is, at each scale."""
    details = [plane - _blurred(plane, sigma_mm) for sigma_mm in TEXTURE_SIGMAS_MM]
    return [np.maximum(sign * one, 0) for one in details for sign in (1, -1)]


def _blurred(plane: Array, sigma_mm: float) -> Array:
    return blur(plane, sigma_mm / Grid(len(plane)).mm_per_px)


def _coarse(plane: Array) -> Array:
    return resize_square(plane, FEATURE_GRID.size_px)


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
