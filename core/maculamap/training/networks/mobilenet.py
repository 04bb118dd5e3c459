"""MobileNetV4-Conv-Small (Qin et al., 2024), without its classifier."""

import keras
import numpy as np
from keras import layers

from maculamap.training.networks.blocks import Tensor
from maculamap.training.networks.loading import published_weights
from maculamap.training.recipes.common import scaled_width

BOTTLENECKS = {
    96: ((5, 5, 3), (0, 3, 2), (0, 3, 2), (0, 3, 2), (0, 3, 2), (3, 0, 4)),
    128: ((3, 3, 6), (5, 5, 4), (0, 5, 4), (0, 5, 3), (0, 3, 4), (0, 3, 4)),
}
"""By a level's channels, each block's two depthwise kernels (0 for none) and its expansion."""


def mobilenet(x: Tensor, width: float) -> list[Tensor]:
    """The features after each of five halvings. Layers are named as in timm's weights."""
    levels = [x := _convolution(x, scaled_width(32, width), 3, 2, "conv_stem", "bn1")]
    for level, widths in enumerate([(32, 32), (96, 64)]):
        for block, (size, stride) in enumerate([(3, 2), (1, 1)]):
            name, channels = f"blocks.{level}.{block}", scaled_width(widths[block], width)
            x = _convolution(x, channels, size, stride, f"{name}.conv", f"{name}.bn1")
        levels.append(x)
    for level, (channels, blocks) in enumerate(BOTTLENECKS.items(), start=2):
        for block, shape in enumerate(blocks):
            name, stride = f"blocks.{level}.{block}", 1 if block else 2
            x = _bottleneck(x, scaled_width(channels, width), stride, name, *shape)
        levels.append(x)
    return levels


def load_pretrained(network: keras.Model, repository: str) -> None:
    """Give the layers that `mobilenet` made their weights from this Hugging Face repository."""
    weights = published_weights(repository)
    for layer in network.layers:
        key = layer.name.replace("-", ".")
        if f"{key}.running_mean" in weights:
            parts = "weight", "bias", "running_mean", "running_var"
            layer.set_weights([weights[f"{key}.{part}"] for part in parts])
        elif f"{key}.weight" in weights:
            axes = (2, 3, 0, 1) if isinstance(layer, layers.DepthwiseConv2D) else (2, 3, 1, 0)
            layer.set_weights([np.transpose(weights[f"{key}.weight"], axes)])
        layer.trainable = key not in ("conv_stem", "bn1")  # It sees only edges and spots.


def _bottleneck(
    x: Tensor, channels: int, stride: int, name: str, first: int, middle: int, expansion: int
) -> Tensor:
    def part(y: Tensor, role: str, width: int | None, size: int, step: int = 1) -> Tensor:
        is_linear = role in ("dw_start", "pw_proj")
        names = f"{name}.{role}.conv", f"{name}.{role}.bn"
        return _convolution(y, width, size, step, *names, is_linear=is_linear)

    y = part(x, "dw_start", None, first) if first else x
    y = part(y, "pw_exp", expansion * x.shape[-1], 1)
    y = part(y, "dw_mid", None, middle, stride) if middle else y
    y = part(y, "pw_proj", channels, 1)
    return layers.Add()([x, y]) if stride == 1 else y


def _convolution(
    x: Tensor,
    width: int | None,
    size: int,
    stride: int,
    name: str,
    norm: str,
    *,
    is_linear: bool = False,
) -> Tensor:
    """A convolution with its batch normalisation. Without a width it is depthwise."""
    shape = {"kernel_size": size, "strides": stride, "padding": "same", "use_bias": False}
    name, norm = name.replace(".", "-"), norm.replace(".", "-")
    if width:
        x = layers.Conv2D(width, name=name, **shape)(x)
    else:
        x = layers.DepthwiseConv2D(name=name, **shape)(x)
    x = layers.BatchNormalization(momentum=0.95, epsilon=1e-5, name=norm)(x)
    return x if is_linear else layers.ReLU()(x)
