"""Small named blocks of built-in Keras layers, from which every network is made."""

from typing import Any, TypeAlias

import keras
from keras import layers

from maculamap.training.recipes.common import UNetShape

Tensor: TypeAlias = Any

LEAK = 0.2
UNFUSED_RELU = 1e-9
"""A leak too small to matter. LiteRT would fuse a plain ReLU into a transposed convolution,
which its GPU accelerator then cannot run."""
NORM_MOMENTUM = 0.95
DROPOUT_LEVELS = 3
UNIT_UM = 40.0
"""About the spread of what the heads predict, so that their outputs start near unit size."""


def normalised(convolution: layers.Layer, x: Tensor, leak: float = 0.0) -> Tensor:
    x = layers.BatchNormalization(momentum=NORM_MOMENTUM)(convolution(x))
    return layers.ReLU(negative_slope=leak)(x)


def down(x: Tensor, width: int, *, first: bool, strides: int = 2) -> Tensor:
    convolution = layers.Conv2D(width, 4, strides, padding="same", use_bias=first)
    if first:
        return layers.ReLU(negative_slope=LEAK)(convolution(x))
    return normalised(convolution, x, LEAK)


def _up(x: Tensor, width: int) -> Tensor:
    convolution = layers.Conv2DTranspose(width, 4, strides=2, padding="same", use_bias=False)
    return normalised(convolution, x, UNFUSED_RELU)


def _refine(x: Tensor, width: int) -> Tensor:
    return normalised(layers.Conv2D(width, 3, padding="same", use_bias=False), x)


def u_net(x: Tensor, shape: UNetShape) -> Tensor:
    """A U-Net's last features, which `head` turns into maps."""
    skips = [x]
    for level, width in enumerate(shape.widths):
        x = down(x, width, first=level == 0)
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


def head(features: Tensor, shape: UNetShape, channels: int, bias: float = 0.0) -> Tensor:
    start = {
        "kernel_initializer": keras.initializers.RandomNormal(stddev=0.01),
        "bias_initializer": keras.initializers.Constant(bias),
    }
    if shape.output_level:
        return layers.Conv2D(channels, 1, **start)(features)
    return layers.Conv2DTranspose(channels, 4, strides=2, padding="same", **start)(features)
