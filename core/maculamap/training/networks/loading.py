"""Load weights: a bundle's Keras file, or a published network's with the `teachers` extra."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from maculamap.arrays import Array
from maculamap.bundles.bundle import Bundle
from maculamap.bundles.manifest import KERAS_FILE, Manifest
from maculamap.errors import RecipeError
from maculamap.installation import command_to_add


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
        return {name: np.array(one, "f4").squeeze() for name, one in self._run(batch).items()}


def published_file(source: str, name: str) -> Path:
    """A network's file, from its folder or else from that Hugging Face repository."""
    if Path(source).is_dir():
        return Path(source, name)
    with _needing_the_extra():
        from huggingface_hub import hf_hub_download
    return Path(hf_hub_download(source, name))


def published_weights(source: str) -> Mapping[str, Array]:
    with _needing_the_extra():
        from safetensors.numpy import load_file
    weights: Mapping[str, Array] = load_file(published_file(source, "model.safetensors"))
    return weights


@contextmanager
def _needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise RecipeError(
            "This recipe uses a pretrained network, which needs MaculaMap's teachers extra; "
            f"install it with `{command_to_add('teachers')}`."
        ) from error
