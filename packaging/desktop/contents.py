"""What goes into the desktop bundle, and whose each file is."""

from __future__ import annotations

import os
import re
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib.metadata import Distribution, distributions
from pathlib import Path

LEFT_OUT_MODULES = [
    *("tensorflow", "keras", "tensorboard", "h5py", "grpc"),
    *("tkinter", "_tkinter", "curses", "_curses", "setuptools", "pkg_resources", "_uuid"),
    *("readline", "_gdbm", "_dbm"),  # These link to libraries under the GPL.
    *("vtk", "vtkmodules.all"),  # These import the whole of VTK.
]
LAZY_PACKAGES = ("imagecodecs", "skimage.metrics", "vtkmodules.numpy_interface", "vtkmodules.util")
"""These import their parts by name at run time, where PyInstaller cannot see it."""
ACCELERATOR_PACKAGES = ["ai_edge_litert"] + ["onnxruntime_ep_webgpu"] * (sys.platform == "win32")
ACCELERATOR_FILES = ["libLiteRt*Accelerator.*", "dxcompiler.dll"]
"""LiteRT opens these libraries by name, and only for a GPU."""
VTK_MODULES = (
    "ChartsCore CommonColor FiltersGeneral FiltersPython FiltersSources IOImage ImagingSources "
    "InteractionStyle InteractionWidgets ParallelCore PythonContext2D RenderingAnnotation "
    "RenderingContextOpenGL2 RenderingFreeType RenderingLabel RenderingMatplotlib "
    "RenderingOpenGL2 RenderingUI RenderingVolumeOpenGL2 ViewsContext2D"
)
"""Those that pyvista loads by name for the 3D view. `doctor` fails in a bundle that lacks one."""
UNUSED_FILES = re.compile(
    r"virtualkeyboard"  # Under the GPL alone.
    r"|Qt6?(Qml|Quick|Pdf|EglFS|EglFs)|qpdf|qgtk3|qeglfs|qvnc|qlinuxfb|qminimal|qvkkhr|qtuio"
    r"|plugins/(egldeviceintegrations|generic|networkinformation|tls)/|/translations/"
    r"|opencv_videoio_ffmpeg|\.dist-info/"
)
CARRIED_SYSTEM_LIBRARIES = re.compile(
    r"lib(bz2|crypto|expat|ffi|lzma|mpdec|sqlite3|ssl)\."  # Python's own modules need these,
    r"|libxcb-(cursor|icccm|image|keysyms|render|render-util|shape|util|xkb)\."  # Qt these.
    r"|libxkbcommon|(vcruntime|msvcp)140",
    re.IGNORECASE,
)
"""Every desktop has the rest. A copy of those would keep the system's own OpenGL from loading."""


def is_shipped(name: str, source: str, kind: str) -> bool:
    if UNUSED_FILES.search(Path(name).as_posix()):
        return False
    path = Path(source)
    is_the_systems = kind == "BINARY" and not (package_of(path) or is_pythons(path))
    return not is_the_systems or bool(CARRIED_SYSTEM_LIBRARIES.match(path.name))


def package_of(path: Path) -> Distribution | None:
    return _packages_by_file().get(os.path.realpath(path))


def is_pythons(path: Path) -> bool:
    """On Linux, Python's prefix may be /usr, which holds everyone's libraries."""
    home = sysconfig.get_path("stdlib") if sys.platform == "linux" else sys.base_prefix
    return path.name.startswith("libpython") or Path(home).resolve() in path.resolve().parents


def packages_of(paths: Iterable[Path]) -> list[Distribution]:
    found = {package for path in paths if (package := package_of(path))}
    return sorted(found, key=lambda package: package.name.lower())


def package_records(paths: Iterable[Path]) -> list[tuple[str, str, str]]:
    """For `doctor`, and for libraries that ask their own version. The rest names the builder."""
    return [
        (str(file), str(file.locate()), "DATA")
        for package in packages_of(paths)
        for file in package.files or ()
        if file.match("*.dist-info/METADATA")
    ]


@cache
def _packages_by_file() -> dict[str, Distribution]:
    packages: dict[str, Distribution] = {}
    for package in distributions():
        folder = os.path.realpath(str(package.locate_file("")))
        packages |= {os.path.normpath(f"{folder}/{file}"): package for file in package.files or ()}
    return packages
