"""Open a model's folder. Nothing in it is run as code, and every file is checked before use."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from maculamap.arrays import Array, unpack_arrays
from maculamap.bundles.manifest import (
    FORMAT_VERSION,
    MANIFEST_FILE,
    LandmarkManifest,
    Manifest,
    ThicknessManifest,
)
from maculamap.errors import BundleError

Kind = TypeVar("Kind", bound=Manifest, covariant=True)
Wanted = TypeVar("Wanted", bound=Manifest)


class _Version(msgspec.Struct):
    format_version: int


@dataclass(frozen=True)
class Bundle(Generic[Kind]):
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
        return unpack_arrays(self.read(name))


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def open_bundle(folder: Path, kind: type[Wanted]) -> Bundle[Wanted]:
    try:
        content = (folder / MANIFEST_FILE).read_bytes()
        if msgspec.json.decode(content, type=_Version).format_version > FORMAT_VERSION:
            raise BundleError(f"The model in {folder} needs a newer version of MaculaMap.")
        manifest = msgspec.json.decode(content, type=ThicknessManifest | LandmarkManifest)
    except OSError as error:
        raise BundleError(f"{folder} is not a model: it has no {MANIFEST_FILE}.") from error
    except msgspec.DecodeError as error:
        raise BundleError(f"{folder} is not a MaculaMap model, or is damaged: {error}.") from error
    if not isinstance(manifest, kind):
        found, wanted = manifest.__struct_config__.tag, kind.__struct_config__.tag
        raise BundleError(f"{folder} holds a {found} model, where a {wanted} model is needed.")
    return Bundle(folder, manifest)
