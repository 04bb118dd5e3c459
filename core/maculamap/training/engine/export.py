"""Write a trained network, and what travels with it, as a bundle."""

import io
from contextlib import redirect_stdout
from pathlib import Path

import keras
import msgspec
import tensorflow as tf

from maculamap.bundles.bundle import checksum
from maculamap.bundles.manifest import CARD_FILE, KERAS_FILE, MANIFEST_FILE, Manifest
from maculamap.files import replacing, write_atomically
from maculamap.quiet import without_native_chatter


def to_litert(network: keras.Model) -> bytes:
    """For one picture at a time, since LiteRT is a fifth faster when it knows every shape."""
    picture = keras.Input(batch_shape=(1, *network.input_shape[1:]))
    single = keras.Model(picture, network(picture))
    with without_native_chatter(), redirect_stdout(io.StringIO()):
        return bytes(tf.lite.TFLiteConverter.from_keras_model(single).convert())


def write_bundle(
    folder: Path, manifest: Manifest, network: keras.Model, files: dict[str, bytes]
) -> None:
    """The manifest goes last, so that a folder which has one is a whole model.

    The card has no checksum, because whoever hands a model on may add to it.
    """
    with replacing(folder / KERAS_FILE) as scratch:
        network.save(scratch)
    for name, content in files.items():
        write_atomically(folder / name, content)
    checksums = {
        name: checksum((folder / name).read_bytes())
        for name in (KERAS_FILE, *files)
        if name != CARD_FILE
    }
    encoded = msgspec.json.encode(msgspec.structs.replace(manifest, checksums=checksums))
    write_atomically(folder / MANIFEST_FILE, msgspec.json.format(encoded, indent=1) + b"\n")
