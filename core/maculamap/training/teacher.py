"""The teacher: small heads that read thickness, and its spread, from a transformer's features.

Every map here is a difference in µm from the typical eye, and NaN where it is not known.
"""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from maculamap.arrays import FLIPS, Array, blur
from maculamap.disk_list import DiskList
from maculamap.geometry.grid import Grid
from maculamap.training.engine.optimizer import Optimizer, rate_factor
from maculamap.training.losses import pinball
from maculamap.training.networks.blocks import UNIT_UM, Tensor
from maculamap.training.recipes.thickness import CELLS, Teacher

QUANTILES = np.array([0.05, 0.5, 0.96], np.float32)
HEAD_WIDTH = 48
BATCH_SIZE = 16
CHUNK = 128
LEARNING_RATE = 0.003
MIN_OFFSET_UM = 5.0

Head = Callable[[Array], Array]


def teach(
    features: DiskList[Array],
    targets: Array,
    pairs: Array,
    weights: Array,
    unlabelled: Array,
    teacher: Teacher,
) -> dict[int, dict[str, Array]]:
    """Fit the heads on the pairs; give their maps for these and for the unlabelled crops.

    `targets` holds each pair's OCT, on the features' cells.
    Each set is centred on its own mean, so that a camera's look does not read as thickness.
    """
    pair_mean = _mean(features, pairs, weights)
    unlabelled_mean = _mean(features, unlabelled, np.full(len(unlabelled), 1 / len(unlabelled)))

    def centred(indices: Array, mean: Array) -> Array:
        return np.stack([features[index] - mean for index in indices])

    heads = [
        _fit(lambda own: centred(pairs[own], pair_mean), targets, weights, teacher, seed)
        for seed in range(teacher.heads)
    ]
    maps: dict[int, dict[str, Array]] = {}
    for indices, mean in ((pairs, pair_mean), (unlabelled, unlabelled_mean)):
        for chunk in np.array_split(indices, len(indices) // CHUNK + 1):
            batch = centred(chunk, mean)
            quantiles = np.mean([head(batch) for head in heads], axis=0)
            maps.update(zip(chunk.tolist(), map(_named, quantiles), strict=True))
    return maps


def _named(quantiles: Array) -> dict[str, Array]:
    low, median, high = np.moveaxis(blur(quantiles, 0.6), -1, 0)
    below, above = np.maximum([median - low, high - median], MIN_OFFSET_UM)
    return {"target": median, "below": below, "above": above}


def _mean(features: DiskList[Array], indices: Array, weights: Array) -> Array:
    weighted = (features[i] * weight for i, weight in zip(indices, weights, strict=True))
    return np.asarray(sum(weighted), np.float32)


def _places() -> Array:
    x, y = np.meshgrid(*[np.abs(Grid(CELLS).steps_mm)] * 2)
    near_fovea = [np.exp(-(x**2 + y**2) / (2 * sigma_mm**2)) for sigma_mm in (0.5, 1, 2)]
    return np.stack([*near_fovea, x / x.max(), y / y.max()], axis=-1).astype(np.float32)


def _head(components: int, place_channels: int) -> keras.Model:
    """A network from a transformer's patch features, and each patch's place, to quantiles."""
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
    places, start = _places(), np.nanquantile(targets, QUANTILES).astype(np.float32)
    head = _head(teacher.components, places.shape[-1])
    optimizer = Optimizer(head.trainable_variables, "cosine")

    def predict(batch: Tensor, *, training: bool = False) -> Tensor:
        batch_places = ops.broadcast_to(places, (len(batch), *places.shape))
        return head([ops.convert_to_tensor(batch), batch_places], training=training) + start

    def step(batch: Tensor, wanted: Tensor) -> None:
        with tf.GradientTape() as tape:
            known = ops.cast(ops.isfinite(wanted), "float32")[..., None]
            errors = ops.nan_to_num(wanted)[..., None] - predict(batch, training=True)
            loss = pinball(errors, known, QUANTILES)
        optimizer.step(tape, {"pinball": loss}, head)

    compiled = tf.function(step)
    rng = np.random.default_rng(seed)
    tints = np.concatenate(
        [features_of(own).mean((1, 2), keepdims=True) for own in np.c_[: len(targets)]]
    )
    for number in range(teacher.steps):
        own, plus, minus = rng.choice(len(targets), (3, BATCH_SIZE), p=weights)
        # Other photos' overall look, as noise: or a head would learn its few eyes by their tint.
        tint = tints[plus] - tints[minus]
        axes = tuple(axis + 1 for axis in FLIPS[rng.integers(len(FLIPS))])
        optimizer.set_rate(LEARNING_RATE * rate_factor("cosine", number / teacher.steps, 1))
        compiled(np.flip(features_of(own) + tint, axes), np.flip(targets[own], axes))
    return predict
