"""The loss of the encoder and its teacher: labels that may be wrong, masks, and soft targets."""

from collections.abc import Callable

import numpy as np
from keras import ops

from maculamap.geometry.grid import Grid
from maculamap.signs.labels import CENTRAL_EXUDATES
from maculamap.signs.names import (
    CENTRAL_MM,
    FEATURES,
    RIGHT_EYE,
    SCORES,
    SWELLING,
    Lesion,
    Sign,
    map_output,
)
from maculamap.training.data.samples import Batch, mask_of
from maculamap.training.networks.blocks import Tensor
from maculamap.training.signs.samples import EVIDENCE

LABEL_WEIGHTS: dict[str, float] = {
    SWELLING: 1.0,
    Sign.VASCULAR: 1.0,
    Sign.MEMBRANE: 1.3,
    Sign.DEGENERATION: 0.7,
    Sign.FLUID: 1.5,
    Sign.HOLE: 1.5,
    Sign.OTHER: 0.5,
    CENTRAL_EXUDATES: 0.4,
    Lesion.EXUDATES: 0.15,
    Lesion.HAEMORRHAGE: 0.15,
    RIGHT_EYE: 0.3,
}
LABELLED_UNSEEN, SEEN_UNLABELLED = 0.04, 0.03
"""The chances of a wrong label: one may be of the eye, and its photo may show nothing."""
PLAIN_SHARE = 0.2
"""Of plain cross-entropy in a label's loss, so that no confident mistake is ignored for good."""
PIXEL_WEIGHT, DICE_WEIGHT, PLACE_WEIGHT = 8.0, 1.2, 0.2
COPY_WEIGHTS = {FEATURES: 3.0, EVIDENCE: 0.6}


def objective(outputs: dict[str, Tensor], batch: Batch, *, is_taught: bool) -> dict[str, Tensor]:
    """The encoder's loss for each target, wherever that is known.

    One that `is_taught` also copies its teacher's maps, and trusts the teacher's labels.
    """
    maps = {lesion: outputs[map_output(lesion)][..., 0] for lesion in Lesion}
    exudates = maps[Lesion.EXUDATES]
    is_central = Grid(exudates.shape[1]).distances_mm() <= CENTRAL_MM
    # A label that says a lesion is somewhere teaches the pixel that is most like one.
    log_odds = {str(lesion): ops.max(values, axis=(1, 2)) for lesion, values in maps.items()}
    log_odds[CENTRAL_EXUDATES] = ops.max(ops.where(is_central, exudates, -np.inf), axis=(1, 2))
    log_odds[RIGHT_EYE] = outputs[RIGHT_EYE]
    terms = sign_terms(outputs, batch, are_trusted=is_taught)
    terms |= {
        name: _label_term(name, own, batch, _forgiving_loss) for name, own in log_odds.items()
    }
    for lesion, values in maps.items():
        name = map_output(lesion)
        terms[name] = _mask_loss(values, batch[name], batch[mask_of(name)])
    copies = {EVIDENCE: _evidence(outputs), FEATURES: outputs[FEATURES]} if is_taught else {}
    for name, own in copies.items():
        errors = ops.square(own - batch[name]) * batch[mask_of(name)]
        terms[name] = COPY_WEIGHTS[name] * ops.mean(errors)
    return terms


def sign_terms(outputs: dict[str, Tensor], batch: Batch, *, are_trusted: bool) -> dict[str, Tensor]:
    """The loss of each of the `SCORES`. Labels that are not trusted may be wrong now and then."""
    loss = _cross_entropy if are_trusted else _forgiving_loss
    terms = {str(name): _label_term(name, outputs[name], batch, loss) for name in SCORES}
    # Where a sign is absent it is absent everywhere, which makes its map show where it lies.
    is_absent = ops.stack([batch[mask_of(name)] * (1 - batch[name]) for name in SCORES], axis=-1)
    by_place = ops.mean(ops.softplus(_evidence(outputs)), axis=(1, 2))
    return terms | {"places": PLACE_WEIGHT * ops.mean(ops.sum(is_absent * by_place, axis=-1))}


def _evidence(outputs: dict[str, Tensor]) -> Tensor:
    return ops.concatenate([outputs[map_output(name)] for name in SCORES], axis=-1)


def _label_term(name: str, log_odds: Tensor, batch: Batch, loss: Callable[..., Tensor]) -> Tensor:
    losses = loss(ops.reshape(log_odds, (-1,)), batch[name])
    return LABEL_WEIGHTS[name] * ops.mean(losses * batch[mask_of(name)])


def _cross_entropy(log_odds: Tensor, truth: Tensor) -> Tensor:
    return ops.softplus(log_odds) - truth * log_odds


def _forgiving_loss(log_odds: Tensor, label: Tensor) -> Tensor:
    """The cross-entropy of a label that may be wrong."""
    chance = LABELLED_UNSEEN + (1 - LABELLED_UNSEEN - SEEN_UNLABELLED) * ops.sigmoid(log_odds)
    forgiving = -ops.log(label * chance + (1 - label) * (1 - chance))
    return (1 - PLAIN_SHARE) * forgiving + PLAIN_SHARE * _cross_entropy(log_odds, label)


def _mask_loss(log_odds: Tensor, truth: Tensor, known: Tensor) -> Tensor:
    """Cross-entropy, the Dice loss of each mask that has a lesion, and that of all masks pooled."""
    chances, truth, pixels = ops.sigmoid(log_odds) * known, truth * known, (1, 2)
    shared, total = 2 * ops.sum(chances * truth, pixels), ops.sum(chances**2 + truth**2, pixels)
    has_lesion = ops.cast(ops.sum(truth**2, pixels) > 2, "float32")
    each = 2 * ops.mean(has_lesion * (1 - shared / (total + 5)))
    pooled = ops.max(has_lesion) * (1 - ops.sum(shared) / (ops.sum(total) + 5))
    by_pixel = ops.mean(_cross_entropy(log_odds, truth) * known)
    return PIXEL_WEIGHT * by_pixel + DICE_WEIGHT * (each + pooled)
