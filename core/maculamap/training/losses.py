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
REACH_SCALE_UM = 25.0
TAIL = 0.05


def pixel_loss(errors: Tensor, kind: str) -> Tensor:
    size = ops.abs(errors)
    if kind == "l1":
        return PIXEL_WEIGHT * ops.mean(size)
    if kind == "l2":
        return PIXEL_WEIGHT * ops.mean(ops.square(errors))
    trusted = ops.minimum(size, TRUSTED_DIFFERENCE_UM / HALF_SCALE_UM)
    return PIXEL_WEIGHT * ops.mean(trusted * (2 * size - trusted))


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


def pinball(errors: Tensor, quantiles: Tensor) -> Tensor:
    """Least where this share of the errors, truth less estimate, is negative."""
    return ops.mean(ops.maximum(quantiles * errors, (quantiles - 1) * errors))


def tail_loss(reaches_um: Tensor, errors_um: Tensor) -> Tensor:
    """Least where 5% of truths lie beyond each reach."""
    errors_um = ops.stop_gradient(errors_um)
    beyond_um = ops.concatenate([-errors_um, errors_um], axis=-1) - reaches_um
    return pinball(beyond_um / REACH_SCALE_UM, 1 - TAIL)


def reach_loss(reaches_um: Tensor, target_um: Tensor) -> Tensor:
    """In µm and not in proportion, so that the wide reaches, where thickening hides, count most."""
    return ops.mean(ops.square((reaches_um - target_um) / REACH_SCALE_UM))


def side_loss(log_odds: Tensor, sides: Tensor) -> Tensor:
    """Cross-entropy of the whole map's vote, and of each place's own."""
    agreement = log_odds * sides[:, None, None, None]
    vote = ops.mean(agreement, axis=(1, 2, 3))
    smoothing = 0.002 * ops.mean(vote**2)
    return ops.mean(ops.softplus(-vote)) + 0.3 * ops.mean(ops.softplus(-agreement)) + smoothing


def hint_loss(hints: Tensor, target: Tensor) -> Tensor:
    return ops.mean(ops.square(hints - target))
