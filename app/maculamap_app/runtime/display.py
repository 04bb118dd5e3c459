"""Whether a window can open at all. This is asked before Qt is loaded, since Qt would abort."""

import os
import sys

DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
WITHOUT_A_WINDOW = "to estimate without one, use: maculamap predict PHOTO --out FOLDER"


def has_display() -> bool:
    return sys.platform != "linux" or any(os.environ.get(name) for name in DISPLAY_VARIABLES)
