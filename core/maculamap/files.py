"""Name files, and write them atomically: a reader sees the old file or the new, never a part."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def printable(name: str | Path) -> str:
    """A file's name, with a question mark for each byte of it that is not text."""
    return str(name).encode(errors="replace").decode()


def shortened(text: str, max_bytes: int) -> str:
    """Text cut to a length in UTF-8 bytes, with no letter cut in half."""
    return text.encode()[:max_bytes].decode(errors="ignore")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` if the block succeeds."""
    scratch = path.with_name(f".{os.urandom(6).hex()}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder, which becomes `path` if the block succeeds. Nothing is replaced."""
    path = path.resolve()
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise FileExistsError(errno.EEXIST, "it exists already; choose a new folder", str(path))
    scratch = path.with_name(f".{os.urandom(6).hex()}")
    scratch.mkdir(parents=True)
    try:
        yield scratch
        if path.exists():
            path.rmdir()
        scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)
