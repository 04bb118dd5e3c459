"""The teacher: small heads that read thickness, and its spread, from a transformer's features.

Every map here is a difference in µm from the typical eye. A guide is three such maps stacked:
the estimate, and how far the truth may lie below and above it.
"""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from maculamap.arrays import FLIPS, Array, blur, resize_square
from maculamap.geometry.grid import FIELD_MM
from maculamap.shelf import Shelf
from maculamap.training.engine.optimizer import Optimizer, rate_factor
from maculamap.training.features import CELLS
from maculamap.training.losses import pinball
from maculamap.training.networks.blocks import UNIT_UM, Tensor
from maculamap.training.recipes import Teacher

QUANTILES = np.array([0.05, 0.5, 0.96], np.float32)
HEAD_WIDTH = 48
BATCH_SIZE = 16
CHUNK = 128
LEARNING_RATE = 0.003
MIN_REACH_UM = 5.0

Head = Callable[[Array], Array]


def teach(
    features: Shelf[Array],
    difference_um: Callable[[int], Array],
    pairs: Array,
    weights: Array,
    unlabelled: Array,
    teacher: Teacher,
) -> dict[int, Array]:
    """Fit the heads on the pairs; return their quantiles for these and for the unlabelled crops.

    Each set is centred on its own mean, so that a camera's look does not read as thickness.
    """
    pair_mean = _mean(features, pairs, weights)
    unlabelled_mean = _mean(features, unlabelled, np.full(len(unlabelled), 1 / len(unlabelled)))
    targets = np.stack([resize_square(difference_um(index), CELLS) for index in pairs])

    def centred(indices: Array, mean: Array) -> Array:
        return np.stack([features[index] - mean for index in indices])

    heads = [
        _fit(lambda own: centred(pairs[own], pair_mean), targets, weights, teacher, seed)
        for seed in range(teacher.heads)
    ]
    quantiles: dict[int, Array] = {}
    for indices, mean in ((pairs, pair_mean), (unlabelled, unlabelled_mean)):
        for chunk in np.array_split(indices, len(indices) // CHUNK + 1):
            said = np.mean([head(centred(chunk, mean)) for head in heads], axis=0)
            quantiles.update(zip(chunk.tolist(), said, strict=True))
    return quantiles


def guide_from(quantiles: Array, size_px: int) -> Array:
    low, median, high = np.moveaxis(resize_square(blur(quantiles, 0.6), size_px), -1, 0)
    reaches = np.maximum([median - low, high - median], MIN_REACH_UM)
    return np.stack([median, *reaches], axis=-1)


def _mean(features: Shelf[Array], indices: Array, weights: Array) -> Array:
    weighted = (features[i] * weight for i, weight in zip(indices, weights, strict=True))
    return np.asarray(sum(weighted), np.float32)


def _places() -> Array:
    steps_mm = ((np.arange(CELLS) + 0.5) / CELLS - 0.5) * FIELD_MM
    x, y = np.meshgrid(np.abs(steps_mm), np.abs(steps_mm))
    near_fovea = [np.exp(-(x**2 + y**2) / (2 * sigma_mm**2)) for sigma_mm in (0.5, 1, 2)]
    return np.stack([*near_fovea, x / x.max(), y / y.max()], axis=-1).astype(np.float32)


def _head(components: int, place_channels: int) -> keras.Model:
    """From a transformer's patch features, and where each patch is, to quantiles in µm."""
    features = keras.Input((CELLS, CELLS, components))
    places = keras.Input((CELLS, CELLS, place_channels))

    def mix(x: Tensor) -> Tensor:
        terms = [layers.Dense(HEAD_WIDTH)(x), layers.Dense(HEAD_WIDTH)(places)]
        return layers.Activation("gelu")(layers.Add()(terms))

    own = mix(layers.SpatialDropout2D(0.4)(features))
    nearby = layers.AveragePooling2D(5, strides=1, padding="same")(own)
    overall = layers.UpSampling2D(CELLS)(layers.GlobalAveragePooling2D(keepdims=True)(own))
    start = keras.initializers.RandomNormal(stddev=0.01)
    maps = layers.Dense(len(QUANTILES), kernel_initializer=start)(
        mix(layers.Concatenate()([own, nearby, overall]))
    )
    return keras.Model([features, places], layers.Rescaling(UNIT_UM)(maps))


def _fit(
    features_of: Callable[[Array], Array],
    targets: Array,
    weights: Array,
    teacher: Teacher,
    seed: int,
) -> Head:
    places, start = _places(), np.quantile(targets, QUANTILES).astype(np.float32)
    head = _head(teacher.components, places.shape[-1])
    descent = Optimizer(head.trainable_variables, "cosine")

    def predict(batch: Tensor, *, training: bool = False) -> Tensor:
        batch_places = ops.broadcast_to(places, (len(batch), *places.shape))
        return head([ops.convert_to_tensor(batch), batch_places], training=training) + start

    def step(batch: Tensor, wanted: Tensor) -> None:
        with tf.GradientTape() as tape:
            loss = pinball(wanted[..., None] - predict(batch, training=True), QUANTILES)
        descent.step(tape, {"pinball": loss}, head)

    compiled = tf.function(step)
    rng = np.random.default_rng(seed)
    for number in range(teacher.steps):
        own, plus, minus = rng.choice(len(targets), (3, BATCH_SIZE), p=weights)
        # Other photos' overall look, as noise: or a head would learn its few eyes by their tint.
        tint = (features_of(plus) - features_of(minus)).mean(axis=(1, 2), keepdims=True)
        axes = tuple(axis + 1 for axis in FLIPS[rng.integers(len(FLIPS))])
        descent.set_rate(LEARNING_RATE * rate_factor("cosine", number / teacher.steps, 1))
        compiled(np.flip(features_of(own) + tint, axes), np.flip(targets[own], axes))
    return predict
