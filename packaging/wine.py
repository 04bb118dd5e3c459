"""Run the command line and the tests with Windows's Python and wheels, under Wine on Debian.

    python3 packaging/wine.py                         the smoke test, and then all the tests
    python3 packaging/wine.py --smoke                 the smoke test alone
    python3 packaging/wine.py --test [ARGUMENT ...]   pytest alone

It needs micromamba, and keeps everything in build/wine. It uses only the standard library.
docs/install.md says what a pass does and does not show.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

from run import CONDA_CREATE, ROOT, prepare, run

FOLDER = ROOT / "build" / "wine"
PYTHON = FOLDER / "python" / "python.exe"
PYTHON_VERSION = "3.11"
SYSTEM_PACKAGES = ["fonts-inter", "wine", "wine64"]
OLDER_QT = "pyside6-essentials==6.9.*", "shiboken6==6.9.*"
"""Later versions need Windows's own ICU library, which Wine 8 lacks."""
VARIABLES = {
    "WINEPREFIX": str(FOLDER / "prefix"),
    "WINEDEBUG": "-all",
    # Wine's own C library lacks functions that NumPy needs. The rest keeps it from making
    # menu entries, and from offering downloads.
    "WINEDLLOVERRIDES": "ucrtbase=n,b;winemenubuilder.exe,mscoree,mshtml=",
    # Wine takes the WINE off these. Qt's windows platform aborts under it.
    "WINEQT_QPA_PLATFORM": "offscreen",
    "WINEQT_QPA_FONTDIR": "Z:/usr/share/fonts/opentype/inter",
}
LEFT_OUT = "tests/core/training/test_dinov2.py", "tests/core/training/test_signs.py"
"""These need safetensors, which does not load under Wine 8."""
PYTEST_OPTIONS = "-p", "no:xvfb", *(f"--ignore={file}" for file in LEFT_OUT)
HOLD_THE_DESKTOP = """
import ctypes, sys
ctypes.windll.user32.GetDesktopWindow()
print("ready", flush=True)
sys.stdin.read()
"""
"""Wine's desktop inherits the pipes of whichever process starts it, and never closes them."""


def install() -> None:
    if not (shutil.which("apt-get") and shutil.which("micromamba")):
        sys.exit("This needs Debian or Ubuntu, and micromamba, which fetches Windows's Python.")
    uv = prepare(SYSTEM_PACKAGES)
    if not PYTHON.exists():
        wanted = "--platform=win-64", f"python={PYTHON_VERSION}"
        run(*CONDA_CREATE.split(), f"--prefix={PYTHON.parent}", *wanted)
    locked = FOLDER / "requirements.txt"
    others = (f"--no-emit-package={name.partition('=')[0]}" for name in OLDER_QT)
    run(uv, "export", "--quiet", "--frozen", "--no-hashes", *others, f"--output-file={locked}")
    run(
        *(uv, "pip", "install", "--quiet", "--no-config", "--no-deps"),
        *("--python-platform=windows", f"--python-version={PYTHON_VERSION}"),
        *(f"--target={PYTHON.parent}/Lib/site-packages", f"--requirements={locked}", *OLDER_QT),
    )


def start(*arguments: str | Path) -> subprocess.Popen[bytes]:
    variables = {name: os.environ[name] for name in ("HOME", "PATH")}
    return subprocess.Popen(
        ["wine", PYTHON, *arguments],
        cwd=ROOT,
        env={**variables, "LANG": "C.UTF-8", **VARIABLES},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
    )


def windows_python(*arguments: str | Path) -> int:
    """Run it with its output in a pipe, since it cannot write to a Linux file or terminal."""
    with start(*arguments) as python:
        while python.stdout and (chunk := python.stdout.read(4096)):
            os.write(sys.stdout.fileno(), chunk)
    return python.returncode


def main(arguments: list[str]) -> int:
    mode = arguments[0] if arguments else ""
    if mode not in ("", "--smoke", "--test"):
        sys.exit(__doc__)
    install()
    codes = []
    with start("-c", HOLD_THE_DESKTOP) as holder:
        while holder.stdout and holder.stdout.readline().strip() not in (b"ready", b""):
            pass
        if mode != "--test":
            command = f"Z:{PYTHON}", "-P", "-m", "maculamap_app"
            codes.append(windows_python("-u", "packaging/smoke_test.py", "--no-window", *command))
        if mode != "--smoke":
            codes.append(windows_python("-m", "pytest", *PYTEST_OPTIONS, *arguments[1:]))
    return int(any(codes))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
