"""The teacher: small heads that read thickness, and its spread, from a transformer's features.

Every map here is a difference in µm from the typical eye. A guide is three such maps stacked:
the estimate, and how far the truth may lie below and above it.
"""

import numpy as np
import tensorflow as tf
from keras import ops

from maculamap.arrays import Array, blur, resize_square
from maculamap.macula.anatomy import FIELD_MM
from maculamap.training.features import CELLS, FLIPS
from maculamap.training.loop import annealed_adam, descend
from maculamap.training.networks import Tensor, teacher_head
from maculamap.training.recipes import Teacher

QUANTILES = np.array([0.05, 0.5, 0.96], np.float32)
BATCH_SIZE = 16
LEARNING_RATE = 0.003
MIN_REACH_UM = 5.0


def guide_without_teacher(differences_um: Array) -> Array:
    """No difference from the typical eye, within the spread that the pairs show at each place."""
    both_ways = np.concatenate([differences_um, differences_um[:, :, ::-1]])
    quantiles = np.moveaxis(np.quantile(both_ways, QUANTILES, axis=0), 0, -1).astype(np.float32)
    return _as_guide(blur(quantiles, len(quantiles) / 32))


def teach(
    features: Array, differences_um: Array, weights: Array, unlabelled: Array, teacher: Teacher
) -> tuple[Array, Array]:
    """Fit the heads on the pairs; return their guides for the pairs and for the unlabelled crops.

    Each set is centred on its own mean, so that a camera's look does not read as thickness.
    """
    features = features - np.average(features, axis=0, weights=weights).astype(np.float32)
    targets = np.stack([resize_square(difference, CELLS) for difference in differences_um])
    everything = np.concatenate([features, unlabelled - unlabelled.mean(axis=0)])
    quantiles = np.mean(
        [
            _fit_and_predict(features, targets, weights, everything, teacher.steps, seed)
            for seed in range(teacher.heads)
        ],
        axis=0,
    )
    size_px = differences_um.shape[1]
    guides = np.stack([_as_guide(resize_square(blur(q, 0.6), size_px)) for q in quantiles])
    return guides[: len(features)], guides[len(features) :]


def _as_guide(quantiles: Array) -> Array:
    low, median, high = np.moveaxis(quantiles, -1, 0)
    reaches = np.maximum([median - low, high - median], MIN_REACH_UM)
    return np.stack([median, *reaches], axis=-1)


def _places() -> Array:
    steps_mm = ((np.arange(CELLS) + 0.5) / CELLS - 0.5) * FIELD_MM
    x, y = np.meshgrid(np.abs(steps_mm), np.abs(steps_mm))
    near_fovea = [np.exp(-(x**2 + y**2) / (2 * sigma_mm**2)) for sigma_mm in (0.5, 1, 2)]
    return np.stack([*near_fovea, x / x.max(), y / y.max()], axis=-1).astype(np.float32)


def _fit_and_predict(
    features: Array, targets: Array, weights: Array, asked: Array, steps: int, seed: int
) -> Array:
    head = teacher_head(features.shape[-1], len(QUANTILES))
    optimizer = annealed_adam(head.trainable_variables, LEARNING_RATE, steps)
    start = np.quantile(targets, QUANTILES).astype(np.float32)
    places = _places()

    def predict(batch: Tensor, *, training: bool) -> Tensor:
        batch_places = ops.broadcast_to(places, (len(batch), *places.shape))
        return head([ops.convert_to_tensor(batch), batch_places], training=training) + start

    def step(batch: Tensor, wanted: Tensor) -> None:
        with tf.GradientTape() as tape:
            error = wanted[..., None] - predict(batch, training=True)
            pinball = ops.mean(ops.maximum(QUANTILES * error, (QUANTILES - 1) * error))
        descend(optimizer, tape, pinball, head)

    compiled = tf.function(step)
    rng = np.random.default_rng(seed)
    overall = features.mean(axis=(1, 2), keepdims=True)
    for _ in range(steps):
        own, plus, minus = rng.choice(len(features), (3, BATCH_SIZE), p=weights)
        # Other photos' overall look, as noise: or a head would learn its few eyes by their tint.
        batch = features[own] + (overall[plus] - overall[minus])
        axes = tuple(axis + 1 for axis in FLIPS[rng.integers(len(FLIPS))])
        compiled(np.flip(batch, axes), np.flip(targets[own], axes))
    chunks = np.array_split(asked, len(asked) // 128 + 1)
    return np.concatenate([predict(chunk, training=False) for chunk in chunks])
