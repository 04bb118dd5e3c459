"""Fixed layers that turn lesion maps into the terms of the rule in `thickness.swelling`.

A U-Net learns how much each term counts, and corrects their sum. Without lesions each is exactly 0.
"""

from collections.abc import Mapping

import cv2
import keras
import numpy as np
from keras import layers, ops

from maculamap.geometry.grid import Grid
from maculamap.thickness import swelling
from maculamap.training.networks.blocks import UNIT_UM, Tensor

THINNING_LOST_DENSITIES = (0.01, 0.04)
"""Around lesions: thinning starts to be taken away at the first, and is gone at the second."""
PIT_SIGMA_MM, PIT_DEPTH_UM = 0.45, 60.0
"""Roughly the pit of a typical eye."""


def lesion_cues(lesions: Mapping[str, Tensor], cells: int, estimate: Tensor) -> Tensor:
    """The rise, the filling of the pit, and the undoing of the estimate's thinning, as channels.

    The lesions are seen only as their means in `cells` by `cells` squares.
    """
    grid = Grid(estimate.shape[1])
    cover = lesions["exudates"] + swelling.HAEMORRHAGE_WEIGHT * lesions["haemorrhage"]
    if cells < grid.size_px:
        cover = layers.AveragePooling2D(grid.size_px // cells)(cover)
        cover = layers.Resizing(grid.size_px, grid.size_px, "nearest")(cover)
    # The ratio of two blurs is density / (density + half), even where they run over the edge.
    level = _spread(cover, grid) / _spread(cover + swelling.HALF_RISE_DENSITY, grid)
    pit_um = PIT_DEPTH_UM * np.exp(-((grid.distances_mm() / PIT_SIGMA_MM) ** 2) / 2)
    cues = [
        level * (swelling.MAX_RISE_UM / UNIT_UM),
        _ramp(level, swelling.PIT_LOST_DENSITIES) * (pit_um[None, ..., None] / UNIT_UM),
        _ramp(level, THINNING_LOST_DENSITIES) * ops.relu(estimate * -1.0),
    ]
    return layers.Concatenate()(cues)


def weighted(cues: Tensor) -> Tensor:
    """The sum of the cues, with weights that are learned, and that start as the rule has them."""
    return layers.Conv2D(1, 1, use_bias=False, kernel_initializer="ones")(cues)


def _spread(values: Tensor, grid: Grid) -> Tensor:
    sigma_px = swelling.SPREAD_MM / grid.mm_per_px
    taps = cv2.getGaussianKernel(2 * round(3 * sigma_px) + 1, sigma_px).astype(np.float32)
    for kernel in (taps, taps.T):
        fixed = keras.initializers.Constant(kernel[..., None, None].tolist())
        values = layers.Conv2D(
            1,
            kernel.shape,
            padding="same",
            use_bias=False,
            kernel_initializer=fixed,
            trainable=False,
        )(values)
    return values


def _ramp(level: Tensor, densities: tuple[float, float]) -> Tensor:
    """From 0 at the first density to 1 at the second."""
    start, end = (density / (density + swelling.HALF_RISE_DENSITY) for density in densities)
    return (ops.relu(level - start) - ops.relu(level - end)) * (1 / (end - start))
