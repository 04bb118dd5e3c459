"""The networks, from small named blocks of built-in Keras layers."""

from typing import Any, TypeAlias

import keras
from keras import layers

from maculamap.estimate.enhancement import CROP_PX
from maculamap.macula.finder import VIEW_PX
from maculamap.training.recipes import GeneratorShape, UNetShape

Tensor: TypeAlias = Any

LEAK = 0.2
NORM_MOMENTUM = 0.95
DROPOUT_LEVELS = 3
UNIT_UM = 40.0
"""About the spread of what the heads predict, so that their outputs start near unit size."""
HINT_CELLS = 16
PLACE_CHANNELS = 5
HEAD_WIDTH = 48
DISCRIMINATOR_LAYERS = ((1, 1), (2, 2), (2, 1), (4, 2), (4, 1), (8, 2), (8, 1), (8, 2), (0, 2))
"""Each layer's multiple of the width, and its stride. The last always has 8 channels."""
PERCEPTUAL_WEIGHTS = {1: 5.0, 4: 1.0, 6: 5.0, 8: 5.0}
"""The discriminator layers, counted from 1, that the perceptual loss compares."""


def _normalised(convolution: layers.Layer, x: Tensor, leak: float = 0.0) -> Tensor:
    x = layers.BatchNormalization(momentum=NORM_MOMENTUM)(convolution(x))
    return layers.ReLU(negative_slope=leak)(x)


def _down(x: Tensor, width: int, *, first: bool) -> Tensor:
    convolution = layers.Conv2D(width, 4, strides=2, padding="same", use_bias=first)
    if first:
        return layers.ReLU(negative_slope=LEAK)(convolution(x))
    return _normalised(convolution, x, LEAK)


def _up(x: Tensor, width: int) -> Tensor:
    return _normalised(
        layers.Conv2DTranspose(width, 4, strides=2, padding="same", use_bias=False), x
    )


def _refine(x: Tensor, width: int) -> Tensor:
    return _normalised(layers.Conv2D(width, 3, padding="same", use_bias=False), x)


def u_net(x: Tensor, shape: UNetShape) -> Tensor:
    """A U-Net's last features, which `_head` turns into maps."""
    skips = [x]
    for level, width in enumerate(shape.widths):
        x = _down(x, width, first=level == 0)
        if shape.refine and level > 0:
            x = layers.Add()([x, _refine(x, width)])
        skips.append(x)
    last_level = max(shape.output_level, 1)
    for step, level in enumerate(range(len(shape.widths) - 1, last_level - 1, -1)):
        x = _up(x, shape.widths[level - 1])
        if shape.dropout and step < DROPOUT_LEVELS:
            x = layers.Dropout(shape.dropout)(x)
        x = layers.Concatenate()([x, skips[level]])
    return _refine(x, shape.widths[last_level - 1]) if shape.refine else x


def _head(features: Tensor, shape: UNetShape, channels: int, bias: float = 0.0) -> Tensor:
    start = {
        "kernel_initializer": keras.initializers.RandomNormal(stddev=0.01),
        "bias_initializer": keras.initializers.Constant(bias),
    }
    if shape.output_level:
        return layers.Conv2D(channels, 1, **start)(features)
    return layers.Conv2DTranspose(channels, 4, strides=2, padding="same", **start)(features)


def _smoothed(values: Tensor, shape: GeneratorShape) -> Tensor:
    for _ in range(shape.smoothing):
        values = layers.AveragePooling2D(3, strides=1, padding="same")(values)
    return values


def landmark_network(shape: UNetShape) -> keras.Model:
    """From a view of a photo to two maps of logits: where the fovea is, and where the disc is."""
    view = keras.Input((VIEW_PX, VIEW_PX, 3))
    return keras.Model(view, _head(u_net(view, shape), shape, 2, bias=-5.0), name="landmarks")


class Generator:
    """Stacked U-Nets, each of which corrects the map of the one before.

    The maps are differences in µm from the typical eye. The first U-Net also says how far the
    truth may lie below and above, and on which side the disc is.
    """

    def __init__(self, shape: GeneratorShape, hints: int = 0) -> None:
        self._crop = keras.Input((CROP_PX, CROP_PX, 3))
        features = u_net(layers.Rescaling(4.0, -1.6)(self._crop), shape.first)
        maps = [_smoothed(_head(features, shape.first, 1), shape)]
        for _ in range(shape.stages - 1):
            seen = layers.Concatenate()([maps[-1], features]) if shape.share_features else maps[-1]
            correction = _head(u_net(seen, shape.later), shape.later, 1)
            maps.append(layers.Add()([maps[-1], _smoothed(correction, shape)]))
        self._stages = [layers.Rescaling(UNIT_UM)(stage) for stage in maps]
        reaches = layers.Activation("softplus")(_head(features, shape.first, 2, bias=0.5))
        self._reaches = layers.Rescaling(UNIT_UM)(reaches)
        self._side = _head(features, shape.first, 1)
        stride = features.shape[1] // HINT_CELLS
        self._hints = layers.Conv2D(max(hints, 1), 2 * stride, stride, padding="same")(features)
        self.map_px: int = maps[0].shape[1]

    def learner(self, stages: int) -> keras.Model:
        """The first `stages` U-Nets, sharing this generator's weights, with outputs by name."""
        outputs = {
            "stages_um": layers.Concatenate()(self._stages[:stages]),
            "reaches_um": self._reaches,
            "side": self._side,
            "hints": self._hints,
        }
        return keras.Model(self._crop, outputs)

    def shipped(self) -> keras.Model:
        """One output tensor, because LiteRT reorders several. `Outputs` names its channels."""
        stacked = layers.Concatenate()([*self._stages, self._reaches, self._side])
        return keras.Model(self._crop, stacked, name="generator")


def discriminator(width: int) -> keras.Model:
    """Judges a crop with a map, as one picture. Gives its verdict, then the perceptual layers."""
    pair = keras.Input((CROP_PX, CROP_PX, 4))
    x, features = pair, []
    for multiple, stride in DISCRIMINATOR_LAYERS:
        x = layers.Conv2D(multiple * width or 8, 3, stride, padding="same")(x)
        x = layers.ReLU(negative_slope=LEAK)(x)
        features.append(x)
    verdict = layers.Dense(1, activation="sigmoid")(layers.Flatten()(x))
    return keras.Model(pair, [verdict, *(features[layer - 1] for layer in PERCEPTUAL_WEIGHTS)])


def teacher_head(components: int, quantiles: int) -> keras.Model:
    """From a transformer's patch features, and where each patch is, to quantiles in µm."""
    features = keras.Input((HINT_CELLS, HINT_CELLS, components))
    places = keras.Input((HINT_CELLS, HINT_CELLS, PLACE_CHANNELS))

    def mix(x: Tensor) -> Tensor:
        terms = [layers.Dense(HEAD_WIDTH)(x), layers.Dense(HEAD_WIDTH)(places)]
        return layers.Activation("gelu")(layers.Add()(terms))

    own = mix(layers.SpatialDropout2D(0.4)(features))
    nearby = layers.AveragePooling2D(5, strides=1, padding="same")(own)
    overall = layers.UpSampling2D(HINT_CELLS)(layers.GlobalAveragePooling2D(keepdims=True)(own))
    start = keras.initializers.RandomNormal(stddev=0.01)
    maps = layers.Dense(quantiles, kernel_initializer=start)(
        mix(layers.Concatenate()([own, nearby, overall]))
    )
    return keras.Model([features, places], layers.Rescaling(UNIT_UM)(maps))
