"""What makes the program start and end quickly. It loads nothing heavy, since it comes first."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def prepare_process() -> None:
    # NumPy and OpenCV each start threads that spin for a while, and no matrix here needs them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A window's thread asks for Python's lock many times in one frame, and would wait 5 ms each.
    sys.setswitchinterval(0.0005)
    # Searching every module for garbage is wasted on a process that is ending.
    atexit.register(gc.freeze)


@contextmanager
def loading() -> Iterator[None]:
    """For large imports, whose many lasting objects the garbage collector would keep searching."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            # The pair moves what was made to the oldest generation, without searching it.
            gc.freeze()
            gc.unfreeze()
            gc.enable()
