"""Write a trained network, and what travels with it, as a bundle."""

import io
import tempfile
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import keras
import msgspec
import tensorflow as tf

from maculamap.bundles.bundle import checksum
from maculamap.bundles.manifest import (
    CARD_FILE,
    KERAS_FILE,
    LITERT_FILE,
    MANIFEST_FILE,
    Manifest,
    TensorSpec,
)
from maculamap.files import write_atomically
from maculamap.processes import silenced_stderr
from maculamap.training.networks.blocks import Tensor


class Exported(NamedTuple):
    """A network as a bundle holds it: the manifest's fields about it, and its files."""

    declarations: dict[str, Any]
    files: dict[str, bytes]


def declared(tensors: Mapping[str, Tensor], units: Mapping[str, str]) -> dict[str, TensorSpec]:
    """A manifest's `inputs` or `outputs`, from a network's `input` or `output` and their units."""
    return {
        name: TensorSpec(tuple(size for size in tensor.shape[1:] if size > 1), units[name])
        for name, tensor in tensors.items()
    }


def to_litert(network: keras.Model) -> bytes:
    """A network whose inputs and outputs are dicts, as a LiteRT file with the same names.

    It takes one case at a time, since LiteRT is a fifth faster when it knows every shape.
    """
    inputs = {
        name: keras.Input(batch_shape=(1, *tensor.shape[1:]), name=name)
        for name, tensor in network.input.items()
    }
    # The converter passes a lone input as a tensor, and several as a list.
    image, *others = inputs.values()
    single = keras.Model([image, *others] if others else image, network(inputs))
    with silenced_stderr(), redirect_stdout(io.StringIO()):
        return bytes(tf.lite.TFLiteConverter.from_keras_model(single).convert())


def network_files(network: keras.Model) -> dict[str, bytes]:
    """The network as a bundle holds it, for Keras and for LiteRT."""
    with tempfile.TemporaryDirectory() as folder:
        network.save(saved := Path(folder, KERAS_FILE))
        return {KERAS_FILE: saved.read_bytes(), LITERT_FILE: to_litert(network)}


def write_bundle(folder: Path, manifest: Manifest, files: Mapping[str, bytes]) -> None:
    """Write a model's folder. The manifest goes last, so a folder that has one is a whole model.

    The card has no checksum, because whoever hands a model on may add to it.
    """
    for name, content in files.items():
        write_atomically(folder / name, content)
    checksums = {name: checksum(content) for name, content in files.items() if name != CARD_FILE}
    encoded = msgspec.json.encode(msgspec.structs.replace(manifest, checksums=checksums))
    write_atomically(folder / MANIFEST_FILE, msgspec.json.format(encoded, indent=1) + b"\n")
