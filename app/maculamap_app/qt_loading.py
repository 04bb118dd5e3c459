"""When Qt's classes are built.

PySide6 builds each class when it is first used. That makes a quick start, but two threads that
reach an unbuilt class together crash the process.
"""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType


def build_all_classes(*modules: ModuleType) -> None:
    """Call it before a second thread uses any of these modules."""
    for module in modules:
        for name in dir(module):
            getattr(module, name)


def import_pyqtgraph() -> None:
    """Without building all of Qt, which can then wait until the first photo is on screen.

    pyqtgraph copies every name of Qt into modules of its own. Here it is given modules that fetch
    a name when asked, and nothing to copy. Importing it plainly works too.
    """
    from PySide6 import QtCore, QtGui, QtWidgets

    if "pyqtgraph" in sys.modules:
        return
    listings = {module: module.__dir__ for module in (QtCore, QtGui, QtWidgets)}
    for module in listings:
        mirror = ModuleType(module.__name__.replace("PySide6", "pyqtgraph.Qt"))
        vars(mirror)["__getattr__"] = partial(getattr, module)
        sys.modules[mirror.__name__] = mirror
        vars(module)["__dir__"] = list
    try:
        import_module("pyqtgraph")
    finally:
        for module, listing in listings.items():
            vars(module)["__dir__"] = listing
