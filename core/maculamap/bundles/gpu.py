"""Run a bundle's Keras file with TensorFlow. Importing this takes seconds."""

from collections.abc import Mapping
from functools import partial

import keras
import numpy as np
import tensorflow as tf

from maculamap.arrays import Array
from maculamap.bundles import format_1
from maculamap.bundles.bundle import Bundle
from maculamap.bundles.manifest import KERAS_FILE, Manifest


def is_available() -> bool:
    return bool(tf.config.list_physical_devices("GPU"))


def load_keras(bundle: Bundle[Manifest]) -> keras.Model:
    bundle.read(KERAS_FILE)  # Verifies the checksum.
    return keras.saving.load_model(bundle.folder / KERAS_FILE, compile=False, safe_mode=True)


class KerasNetwork:
    """A Keras model with named inputs and outputs, as a `Network`."""

    def __init__(self, model: keras.Model) -> None:
        self._shapes = {name: (1, *one.shape[1:]) for name, one in model.input.items()}
        self._run = tf.function(partial(model, training=False), autograph=False)

    def __call__(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        batch = {
            name: np.asarray(inputs[name], np.float32).reshape(shape)
            for name, shape in self._shapes.items()
        }
        return {name: np.array(output).squeeze() for name, output in self._run(batch).items()}


def load_on_gpu(bundle: Bundle[Manifest]) -> KerasNetwork:
    """The bundle's network on the first GPU, where TensorFlow puts its work by default."""
    # TF32 keeps ten bits of each number, too few to agree with the CPU within 0.5 µm.
    tf.config.experimental.enable_tensor_float_32_execution(False)
    model = load_keras(bundle)
    if bundle.manifest.format_version == 1:
        image = keras.Input(model.input_shape[1:], name="image")
        model = keras.Model({"image": image}, {format_1.STACKED: model(image)})
    return KerasNetwork(model)
