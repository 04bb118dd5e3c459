"""Where a run keeps its checkpoints until its bundle is written."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from maculamap.bundles.manifest import MANIFEST_FILE
from maculamap.errors import RecipeError
from maculamap.photos.folders import is_housekeeping

CHECKPOINTS = "checkpoints"


def check_is_free(out: Path) -> None:
    """A finished model, or anything else of the user's, is never written over."""
    is_unfinished_run = (out / CHECKPOINTS).is_dir() and not (out / MANIFEST_FILE).exists()
    is_empty = out.is_dir() and all(is_housekeeping(path.name) for path in out.iterdir())
    if out.exists() and not (is_unfinished_run or is_empty):
        raise RecipeError(f"{out} already exists; choose a new folder for the model.")


@contextmanager
def workspace(out: Path, identity: object) -> Iterator[Path]:
    """A run resumes only from checkpoints with the same identity: its recipe and its data."""
    check_is_free(out)
    folder = out / CHECKPOINTS / hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    yield folder
    shutil.rmtree(folder)
    if not any(folder.parent.iterdir()):
        folder.parent.rmdir()
