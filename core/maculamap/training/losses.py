"""The terms of every objective: the paper's three, its rivals', and those of a generator of µm."""

from collections.abc import Sequence

from keras import ops

from maculamap.thickness.colours import MAX_THICKNESS_UM
from maculamap.training.networks.blocks import Tensor
from maculamap.training.networks.discriminators import PERCEPTUAL_WEIGHTS

PIXEL_WEIGHT = 100.0
HALF_SCALE_UM = MAX_THICKNESS_UM / 2
"""The losses see a map on a scale from -1 to 1."""
TRUSTED_DIFFERENCE_UM = 60.0
"""Beyond this, an error is as likely a segmentation streak as a swelling, and counts less."""
OFFSET_SCALE_UM = 40.0


def masked_mean(losses: Tensor, mask: Tensor) -> Tensor:
    """The mean of the losses where the mask, which is broadcast to them, is 1. With none, 0."""
    weights = mask * ops.ones_like(losses)
    return ops.sum(losses * weights) / ops.maximum(ops.sum(weights), 1)


def pixel_loss(errors: Tensor, mask: Tensor, kind: str) -> Tensor:
    """The L1, L2 or Huber loss of the known pixels."""
    size = ops.abs(errors)
    trusted = ops.minimum(size, TRUSTED_DIFFERENCE_UM / HALF_SCALE_UM) if kind == "huber" else size
    return PIXEL_WEIGHT * masked_mean(
        size if kind == "l1" else trusted * (2 * size - trusted), mask
    )


def adversarial_loss(log_odds: Tensor, kind: str, *, as_real: bool) -> Tensor:
    """How far the discriminator is from calling these real, or fake."""
    if kind == "cross-entropy":
        return ops.mean(ops.softplus(-log_odds if as_real else log_odds))
    return ops.mean(ops.square(ops.sigmoid(log_odds) - float(as_real))) / 2


def perceptual_loss(real: Sequence[Tensor], fake: Sequence[Tensor]) -> Tensor:
    layers = zip(PERCEPTUAL_WEIGHTS, real, fake, strict=True)
    return sum(weight * ops.mean(ops.abs(a - b)) for weight, a, b in layers)


def content_loss(real: Sequence[Tensor], fake: Sequence[Tensor]) -> Tensor:
    return sum(ops.mean(ops.square(a - b)) for a, b in zip(real, fake, strict=True))


def style_loss(real: Sequence[Tensor], fake: Sequence[Tensor]) -> Tensor:
    """The content loss of Gram matrices, which forget where in the picture a feature is."""

    def gram(features: Tensor) -> Tensor:
        _, rows, columns, channels = features.shape
        flat = ops.reshape(features, (-1, rows * columns, channels))
        return ops.einsum("npa,npb->nab", flat, flat) / (rows * columns)

    return content_loss([gram(a) for a in real], [gram(b) for b in fake])
