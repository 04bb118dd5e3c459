"""Open a model's folder. Nothing in it is run as code, and every file is checked before use."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from maculamap.arrays import Array, unpack_arrays
from maculamap.bundles import format_1
from maculamap.bundles.manifest import FORMAT_VERSION, HELD_OUT_FILE, MANIFEST_FILE, Manifest
from maculamap.errors import BundleError

Kind = TypeVar("Kind", bound=Manifest, covariant=True)
Wanted = TypeVar("Wanted", bound=Manifest)


class _Header(msgspec.Struct):
    format_version: int
    kind: str = ""


@dataclass(frozen=True)
class Bundle(Generic[Kind]):
    """A model's folder, with its manifest read."""

    folder: Path
    manifest: Kind

    def read(self, name: str) -> bytes:
        try:
            content = (self.folder / name).read_bytes()
        except OSError as error:
            raise BundleError(f"The model in {self.folder} lacks its file {name}.") from error
        if checksum(content) != self.manifest.checksums.get(name):
            raise BundleError(f"The model in {self.folder} is damaged: {name} has been changed.")
        return content

    def arrays(self, name: str) -> dict[str, Array]:
        arrays = unpack_arrays(self.read(name))
        is_stacked = name == HELD_OUT_FILE and self.manifest.format_version == 1
        return format_1.named_held_out(arrays) if is_stacked else arrays


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def open_bundle(folder: Path, kind: type[Wanted]) -> Bundle[Wanted]:
    """The model in this folder. Raises BundleError unless it is of this kind and a known format."""
    try:
        fields = msgspec.json.decode((folder / MANIFEST_FILE).read_bytes())
        header, wanted = msgspec.convert(fields, _Header), kind.__struct_config__.tag
        if header.format_version > FORMAT_VERSION:
            raise BundleError(f"The model in {folder} needs a newer version of MaculaMap.")
        if header.kind and header.kind != wanted:
            raise BundleError(
                f"{folder} holds a {header.kind} model, where a {wanted} model is needed."
            )
        if header.format_version == 1:
            fields = format_1.with_declarations(fields)
        return Bundle(folder, msgspec.convert(fields, kind))
    except OSError as error:
        raise BundleError(f"{folder} is not a model: it has no {MANIFEST_FILE}.") from error
    except (msgspec.DecodeError, KeyError, TypeError) as error:
        raise BundleError(f"{folder} is not a MaculaMap model, or is damaged: {error}.") from error
