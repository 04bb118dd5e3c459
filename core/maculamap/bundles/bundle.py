"""Open a model's folder. Nothing in it is run as code, and every file is checked before use."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from maculamap.arrays import Array, unpack_arrays
from maculamap.bundles import format_1
from maculamap.bundles.manifest import (
    CARD_FILE,
    FORMAT_VERSION,
    HELD_OUT_FILE,
    MANIFEST_FILE,
    Manifest,
)
from maculamap.errors import BundleError, reason
from maculamap.files import NESTED_TOO_DEEPLY, read_file

MAX_NETWORK_MB = 1500
MAX_TEXT_MB = 100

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

    @property
    def card(self) -> str:
        """The model card, in Markdown. It has no checksum, since its reader may add to it."""
        return _content(self.folder, CARD_FILE, MAX_TEXT_MB).decode(errors="replace")

    def read(self, name: str) -> bytes:
        content = _content(self.folder, name, MAX_NETWORK_MB)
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
        fields = msgspec.json.decode(read_file(folder / MANIFEST_FILE, MAX_TEXT_MB))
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
    except (FileNotFoundError, NotADirectoryError) as error:
        raise BundleError(f"{folder} is not a model: it has no {MANIFEST_FILE}.") from error
    except OSError as error:
        raise _unreadable(folder / MANIFEST_FILE, reason(error)) from error
    except RecursionError as error:
        raise _unreadable(folder / MANIFEST_FILE, NESTED_TOO_DEEPLY) from error
    except (msgspec.DecodeError, KeyError, TypeError) as error:
        raise BundleError(f"{folder} is not a MaculaMap model, or is damaged: {error}.") from error


def _content(folder: Path, name: str, max_mb: int) -> bytes:
    try:
        return read_file(folder / name, max_mb)
    except FileNotFoundError as error:
        raise BundleError(f"The model in {folder} lacks its file {name}.") from error
    except OSError as error:
        raise _unreadable(folder / name, reason(error)) from error


def _unreadable(path: Path, why: str) -> BundleError:
    return BundleError(f"The model's file {path} cannot be read: {why}.")
