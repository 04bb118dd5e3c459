"""Import pyqtgraph without building all of Qt.

PySide6 builds each class when it is first used. pyqtgraph undoes that: it copies every name of Qt
into modules of its own, which builds some 700 where the viewer needs a third of that. Here it
is given modules that fetch a name when asked, and nothing to copy. Importing it plainly works too.
"""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType

from PySide6 import QtCore, QtGui, QtWidgets


def import_pyqtgraph() -> None:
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
