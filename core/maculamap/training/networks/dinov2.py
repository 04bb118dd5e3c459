"""DINOv2 (Oquab et al., 2023) as a Keras layer, from its published weights."""

import cv2
import keras
import msgspec
import numpy as np
from keras import ops

from maculamap.arrays import Array
from maculamap.errors import RecipeError
from maculamap.training.networks.blocks import Tensor
from maculamap.training.networks.loading import published_file, published_weights

PATCH_PX = 14
EPSILON = 1e-6


class _Config(msgspec.Struct):
    model_type: str = ""
    num_hidden_layers: int = 0
    num_attention_heads: int = 0
    use_swiglu_ffn: bool = False


class Dinov2(keras.Layer):  # type: ignore[misc]
    """From a standardised picture of `cells` by `cells` patches to the features after `blocks`.

    Each result is shaped (pictures, cells, cells, channels). It is never trained.
    """

    def __init__(self, source: str, blocks: tuple[int, ...], cells: int) -> None:
        super().__init__()
        text = published_file(source, "config.json").read_bytes()
        config = msgspec.json.decode(text, type=_Config)
        if config.model_type != "dinov2" or config.use_swiglu_ffn:
            raise RecipeError(f"The teacher {source} is not DINOv2 small, base or large.")
        if max(blocks) > config.num_hidden_layers:
            raise RecipeError(f"The teacher {source} has {config.num_hidden_layers} blocks.")
        self._blocks, self._heads = blocks, config.num_attention_heads
        published = dict(published_weights(source))
        positions = published.pop("embeddings.position_embeddings")[0]
        published["positions"] = _resized(positions[1:], cells)
        published["class_token"] = published["embeddings.cls_token"] + positions[0]
        self._published = {}
        for name, values in published.items():
            self._published[name] = self.add_weight(values.shape, "zeros", trainable=False)
            self._published[name].assign(values)

    def call(self, pictures: Tensor) -> list[Tensor]:
        name = "embeddings.patch_embeddings.projection"
        kernel = ops.transpose(self._weight(f"{name}.weight"), (2, 3, 1, 0))
        patches = ops.conv(pictures, kernel, PATCH_PX) + self._weight(f"{name}.bias")
        _, cells, _, width = patches.shape
        tokens = ops.reshape(patches + self._weight("positions"), (-1, cells**2, width))
        class_token = ops.zeros_like(tokens[:, :1]) + self._weight("class_token")
        states = [ops.concatenate([class_token, tokens], axis=1)]
        for block in range(max(self._blocks)):
            states.append(self._block(states[-1], f"encoder.layer.{block}."))
        chosen = (_standardised(states[block][:, 1:]) for block in self._blocks)
        return [ops.reshape(state, (-1, cells, cells, width)) for state in chosen]

    def _block(self, x: Tensor, name: str) -> Tensor:
        attended = self._attention(self._norm(x, name + "norm1"), name + "attention.")
        x += attended * self._weight(name + "layer_scale1.lambda1")
        hidden = ops.gelu(self._dense(self._norm(x, name + "norm2"), name + "mlp.fc1"), False)
        mixed = self._dense(hidden, name + "mlp.fc2")
        return x + mixed * self._weight(name + "layer_scale2.lambda1")

    def _attention(self, x: Tensor, name: str) -> Tensor:
        _, tokens, width = x.shape
        by_head = -1, tokens, self._heads, width // self._heads
        parts = (self._dense(x, f"{name}attention.{part}") for part in ("query", "key", "value"))
        heads = (ops.reshape(part, by_head) for part in parts)
        gathered = ops.dot_product_attention(*heads, flash_attention=False)
        return self._dense(ops.reshape(gathered, (-1, tokens, width)), name + "output.dense")

    def _dense(self, x: Tensor, name: str) -> Tensor:
        product = ops.matmul(x, ops.transpose(self._weight(name + ".weight")))
        return product + self._weight(name + ".bias")

    def _norm(self, x: Tensor, name: str) -> Tensor:
        return _standardised(x) * self._weight(name + ".weight") + self._weight(name + ".bias")

    def _weight(self, name: str) -> Tensor:
        return ops.convert_to_tensor(self._published[name])


def _standardised(x: Tensor) -> Tensor:
    precise = ops.cast(x, "float32")
    mean, variance = ops.moments(precise, [-1], keepdims=True)
    return ops.cast((precise - mean) * ops.rsqrt(variance + EPSILON), x.dtype)


def _resized(positions: Array, cells: int) -> Array:
    """The published position embeddings, which are for a larger picture, on a grid of this side."""
    side = round(len(positions) ** 0.5)
    planes = positions.T.reshape(-1, side, side)
    return np.dstack([cv2.resize(p, (cells, cells), interpolation=cv2.INTER_CUBIC) for p in planes])
