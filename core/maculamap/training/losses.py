"""The paper's three-part objective, and the terms for what the first U-Net says besides."""

from collections.abc import Sequence

from keras import ops

from maculamap.thickness.colours import MAX_THICKNESS_UM
from maculamap.training.networks import PERCEPTUAL_WEIGHTS, Tensor

L2_WEIGHT = 100.0
REACH_SCALE_UM = 25.0
HALF_SCALE_UM = MAX_THICKNESS_UM / 2
"""The paper's losses see a map on a scale from -1 to 1."""


def pixel_loss(stages_um: Tensor, target_um: Tensor) -> Tensor:
    """L2 on the stages' mean, and on each stage, so that each is a map in its own right."""
    errors = (stages_um - target_um[..., None]) / HALF_SCALE_UM
    return L2_WEIGHT * (ops.mean(ops.mean(errors, axis=-1) ** 2) + ops.mean(errors**2)) / 2


def least_squares(verdicts: Tensor, wanted: float) -> Tensor:
    return ops.mean((verdicts - wanted) ** 2) / 2


def perceptual_loss(real: Sequence[Tensor], fake: Sequence[Tensor]) -> Tensor:
    layers = zip(PERCEPTUAL_WEIGHTS.values(), real, fake, strict=True)
    return sum(weight * ops.mean(ops.abs(a - b)) for weight, a, b in layers)


def reach_loss(reaches_um: Tensor, target_um: Tensor) -> Tensor:
    """In µm and not in proportion, so that the wide reaches, where thickening hides, count most."""
    return ops.mean(((reaches_um - target_um) / REACH_SCALE_UM) ** 2)


def side_loss(log_odds: Tensor, sides: Tensor) -> Tensor:
    """Cross-entropy of the whole map's vote, and of each place's own."""
    agreement = log_odds * sides[:, None, None, None]
    vote = ops.mean(agreement, axis=(1, 2, 3))
    smoothing = 0.002 * ops.mean(vote**2)
    return ops.mean(ops.softplus(-vote)) + 0.3 * ops.mean(ops.softplus(-agreement)) + smoothing


def hint_loss(hints: Tensor, target: Tensor) -> Tensor:
    return ops.mean((hints - target) ** 2)
