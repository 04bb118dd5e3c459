"""Build the desktop bundle for this system into dist/, and pack it.

    python3 packaging/bundle.py [--no-pack]

It installs the locked packages, less TensorFlow, into build/environment, and runs PyInstaller
there on desktop/maculamap.spec. It uses only the standard library.
"""

from __future__ import annotations

import os
import platform
import shutil
import sys
from pathlib import Path

from run import PROGRAMS, ROOT, VIEWER_LIBRARIES, prepare, run

BUILD, DIST = ROOT / "build", ROOT / "dist"
MAX_PACKED_MB = 350
LEFT_OUT = ("tensorflow", "keras", "tensorboard")
BUILD_TOOLS = "binutils libpython3-dev xz-utils"


def build() -> None:
    uv = prepare(f"{VIEWER_LIBRARIES} {BUILD_TOOLS}".split())
    environment = BUILD / "environment"
    os.environ["UV_PROJECT_ENVIRONMENT"] = str(environment)
    os.environ.pop("PYTHONPATH", None)
    run(
        *(uv, "sync", "--frozen", "--no-dev", "--group=bundle"),
        *("--no-editable", "--reinstall-package=maculamap"),
        *(f"--no-install-package={name}" for name in LEFT_OUT),
    )
    run(
        *(environment / PROGRAMS / "pyinstaller", "--noconfirm", "--clean", "--log-level=WARN"),
        *(f"--workpath={BUILD}", f"--distpath={DIST}", ROOT / "packaging/desktop/maculamap.spec"),
    )


def pack() -> Path:
    system = platform.system().replace("Darwin", "macOS")
    name = str(DIST / f"MaculaMap-{system}-{platform.machine()}")
    if sys.platform == "win32":
        return Path(shutil.make_archive(name, "zip", DIST, "MaculaMap"))
    if sys.platform == "darwin":
        # Unlike Python's zip, ditto keeps the links and signatures inside an app.
        run("ditto", "-c", "-k", "--keepParent", DIST / "MaculaMap.app", f"{name}.zip")
        return Path(f"{name}.zip")
    os.environ.setdefault("XZ_OPT", "-3 --threads=0")
    run("tar", "--owner=0", "--group=0", "-cJf", f"{name}.tar.xz", "-C", DIST, "MaculaMap")
    return Path(f"{name}.tar.xz")


def main(arguments: list[str]) -> int:
    if arguments not in ([], ["--no-pack"]):
        sys.exit(__doc__)
    build()
    if arguments:
        return 0
    archive = pack()
    size_mb = archive.stat().st_size / 1e6
    print(f"{archive}: {size_mb:.0f} MB, of at most {MAX_PACKED_MB}")
    return int(size_mb > MAX_PACKED_MB)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
