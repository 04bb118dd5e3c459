"""Keep the start-up notes of native libraries out of the user's terminal."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STDERR = 2
_redirecting = threading.RLock()


@contextmanager
def silenced_stderr() -> Iterator[None]:
    """Silence the error stream, which LiteRT and TensorFlow write to before any setting is read."""
    if sys.__stderr__ is None:  # A windowed program has no error stream to keep clean.
        yield
        return
    with _redirecting, Path(os.devnull).open("wb") as nowhere:
        saved = os.dup(STDERR)
        os.dup2(nowhere.fileno(), STDERR)
        try:
            yield
        finally:
            os.dup2(saved, STDERR)
            os.close(saved)
