"""Prepare the process for a quick, safe start. This loads nothing heavy, since it comes first."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
WITHOUT_A_WINDOW = "to estimate without one, use: maculamap predict PHOTO --out FOLDER"


def has_display() -> bool:
    return sys.platform != "linux" or any(os.environ.get(name) for name in DISPLAY_VARIABLES)


def prepare_process() -> None:
    for stream in (sys.stdout, sys.stderr):
        # Redirected, Windows would write in a code page that lacks some of our signs and names.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # NumPy and OpenCV each start threads that spin for a while, and no matrix here needs them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A window's thread asks for Python's lock many times in one frame, and would wait 5 ms each.
    sys.setswitchinterval(0.0005)
    # Searching every module for garbage is wasted on a process that is ending.
    atexit.register(gc.freeze)


def share_cores_by_picture() -> None:
    """Keep OpenCV from splitting a picture over the cores, since each has one of its own."""
    import cv2

    cv2.setNumThreads(1)


@contextmanager
def loading() -> Iterator[None]:
    """Pause the garbage collector for a large import, whose objects it would keep searching."""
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


def build_all_classes(*modules: ModuleType) -> None:
    """Build every class of these modules. Call it before a second thread uses any.

    PySide6 builds a class on first use, and crashes if two threads reach an unbuilt one together.
    """
    for module in modules:
        for name in dir(module):
            getattr(module, name)
