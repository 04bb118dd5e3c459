"""Build Qt's classes before threads share them.

PySide6 builds each class when it is first used. That makes a quick start, but two threads that
reach an unbuilt class together crash the process.
"""

from types import ModuleType


def build_all_classes(*modules: ModuleType) -> None:
    """Build every class of these modules. Call it before a second thread uses any."""
    for module in modules:
        for name in dir(module):
            getattr(module, name)
