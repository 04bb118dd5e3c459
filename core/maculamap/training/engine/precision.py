"""Train in bfloat16, which recent processors compute faster, and ship in float32."""

from collections.abc import Iterator
from contextlib import contextmanager

import keras
from keras import ops

from maculamap.training.networks.blocks import Tensor


@contextmanager
def precision(*, bfloat16: bool) -> Iterator[None]:
    """Make the layers that are built inside compute in bfloat16. Their weights stay float32."""
    keras.config.set_dtype_policy("mixed_bfloat16" if bfloat16 else "float32")
    try:
        yield
    finally:
        keras.config.set_dtype_policy("float32")


def in_float32(outputs: dict[str, Tensor]) -> dict[str, Tensor]:
    """A network's outputs, precise enough for a loss."""
    return {name: ops.cast(output, "float32") for name, output in outputs.items()}


def copy_weights(source: keras.Model, target: keras.Model) -> None:
    """Copy between networks whose layers were built in the same order, whatever their outputs."""

    def as_built(model: keras.Model) -> list[keras.Variable]:
        # Keras numbers the names of each type of layer, and the first has no number.
        layers = sorted(model.layers, key=lambda one: (type(one).__name__, len(one.name), one.name))
        return [weight for layer in layers for weight in layer.weights]

    for weight, copy in zip(as_built(source), as_built(target), strict=True):
        copy.assign(weight)
