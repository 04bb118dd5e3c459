"""Run a bundle's Keras file with TensorFlow. Importing this takes seconds."""

import keras
import numpy as np
import tensorflow as tf

from maculamap.arrays import Array
from maculamap.bundles.bundle import Bundle
from maculamap.bundles.manifest import KERAS_FILE, Manifest


def is_available() -> bool:
    return bool(tf.config.list_physical_devices("GPU"))


def load_keras(bundle: Bundle[Manifest]) -> keras.Model:
    bundle.read(KERAS_FILE)  # Verifies the checksum.
    return keras.saving.load_model(bundle.folder / KERAS_FILE, compile=False, safe_mode=True)


class TensorFlowNetwork:
    def __init__(self, bundle: Bundle[Manifest], device_name: str) -> None:
        # TF32 keeps ten bits of each number, too few to agree with the CPU within 0.5 µm.
        tf.config.experimental.enable_tensor_float_32_execution(False)
        self._device_name = device_name
        with tf.device(device_name):
            model = load_keras(bundle)
        self._run = tf.function(lambda batch: model(batch, training=False))

    def __call__(self, picture: Array) -> Array:
        with tf.device(self._device_name):
            return np.asarray(self._run(picture[None].astype(np.float32))[0]).copy()
