"""PyInstaller's recipe for Linux, Windows and macOS. packaging/bundle.py runs it."""

import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from maculamap_resources import ICON

sys.path.insert(0, SPECPATH)
from contents import (
    ACCELERATOR_FILES,
    ACCELERATOR_PACKAGES,
    LAZY_PACKAGES,
    LEFT_OUT_MODULES,
    VTK_MODULES,
    is_shipped,
    package_records,
)
from notices import NOTICES_FILE, write_notices

HERE, WORK = Path(SPECPATH), Path(workpath)
OWN_PACKAGES = ("maculamap", "maculamap_app", "maculamap_resources")
MENU_SCRIPTS = {"linux": "add-to-menu.sh", "win32": "add-to-menu.cmd"}

icon = WORK / "maculamap.png"
reader = QImageReader(str(ICON))
reader.setScaledSize(QSize(512, 512))
if not reader.read().save(str(icon)):
    sys.exit(f"The icon cannot be drawn: {reader.errorString()}.")

analysis = Analysis(
    [str(HERE / "start.py")],
    hiddenimports=[
        *(name for one in OWN_PACKAGES + LAZY_PACKAGES for name in collect_submodules(one)),
        *(f"vtkmodules.vtk{name}" for name in VTK_MODULES.split()),
        *ACCELERATOR_PACKAGES,
    ],
    binaries=[
        entry
        for package in ACCELERATOR_PACKAGES
        for entry in collect_dynamic_libs(package, search_patterns=ACCELERATOR_FILES)
    ],
    datas=[entry for one in OWN_PACKAGES for entry in collect_data_files(one)],
    excludes=LEFT_OUT_MODULES,
    hooksconfig={"matplotlib": {"backends": "Agg"}},
)
files = [entry for entry in analysis.binaries + analysis.datas if is_shipped(*entry)]
sources = [
    Path(source)
    for _, source, kind in analysis.pure + analysis.scripts + files
    if kind != "SYMLINK" and source not in (None, "-")  # A namespace package has no file.
]
notices = WORK / NOTICES_FILE
write_notices(notices, [source for source in sources if source.parent not in (WORK, HERE)])

modules = PYZ(analysis.pure)
programs = [
    EXE(
        modules,
        analysis.scripts,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else str(icon),
        exclude_binaries=True,
        upx=False,
    )
    for name, console in (("maculamap", True), ("maculamap-viewer", False))
]
files += [*package_records(sources), (NOTICES_FILE, str(notices), "DATA")]
folder = COLLECT(*programs, files, name="MaculaMap", upx=False)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="MaculaMap.app",
        icon=str(icon),
        version=version("maculamap"),
        info_plist={
            "CFBundleExecutable": "maculamap-viewer",
            "LSBackgroundOnly": False,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "Fundus photo or folder",
                    "CFBundleTypeRole": "Viewer",
                    "LSHandlerRank": "Alternate",
                    "LSItemContentTypes": ["public.image", "public.folder", "public.data"],
                }
            ],
        },
    )
else:
    for extra in (notices, icon, HERE / MENU_SCRIPTS[sys.platform]):
        shutil.copy(extra, folder.name)
