"""Install what MaculaMap needs into this checkout, then start it or run its tests.

    python3 packaging/run.py [ARGUMENT ...]     the same as `maculamap ARGUMENT ...`
    python3 packaging/run.py --test             the tests
    python3 packaging/run.py --install [EXTRA]  nothing more; an EXTRA is gpu or teachers

It uses only the standard library, and runs on Python 3.8 or later.
"""

from __future__ import annotations

import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = "Scripts" if os.name == "nt" else "bin"
TOOLS = ROOT / ".tools"

VIEWER_LIBRARIES = (
    "fonts-inter libdbus-1-3 libegl1 libfontconfig1 libgl1 libgl1-mesa-dri libglib2.0-0 "
    "libglx-mesa0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 "
    "libxcb-render-util0 libxcb-shape0 libxcb-xkb1 libxkbcommon-x11-0"
)
TEST_TOOLS = "dcmtk dicom3tools iproute2 openssl poppler-utils xauth xvfb"
NO_RECOMMENDS = "APT::Install-Recommends=false"
CONDA_CREATE = "micromamba create --yes --quiet --override-channels --channel conda-forge"
LAVAPIPE = "mesa-lavapipe=26", "libvulkan-loader"

OLDEST = {
    "Linux x86_64": (2, 34),
    "Linux aarch64": (2, 39),
    "macOS arm64": (15, 0),
    "Windows amd64": (10, 0, 17763),
}
"""The oldest glibc, macOS and Windows that the wheels in uv.lock, and Qt itself, run on."""
NEEDS = {
    "Linux x86_64": "glibc 2.34, as in Debian 12, Ubuntu 22.04 and RHEL 9,",
    "Linux aarch64": "glibc 2.39, as in Debian 13 and Ubuntu 24.04,",
    "macOS arm64": "macOS 15",
    "Windows amd64": "Windows 10 version 1809",
}


def this_system() -> tuple[str, str]:
    """The system and processor that this Python was built for, and the version that wheels need."""
    if sys.platform == "win32":
        return f"Windows {sysconfig.get_platform().replace('win-', '')}", platform.version()
    if sys.platform == "darwin":
        return f"macOS {platform.machine()}", platform.mac_ver()[0]
    library, version = platform.libc_ver()
    name = f"{platform.system()} {platform.machine()}"
    return name if library == "glibc" else f"{name} without glibc", version


def why_unsupported(system: str, version: str) -> str:
    """A sentence if the locked packages have no build for this system, or else nothing."""
    if system not in OLDEST:
        return (
            f"MaculaMap's libraries have no build for this Python's system, {system}. They need a "
            "64-bit Python on Linux with glibc, on Windows for x64, or on macOS for Apple silicon."
        )
    numbers = (*map(int, re.findall(r"\d+", version)), 0)
    if numbers < OLDEST[system]:
        return f"This system is too old: MaculaMap needs {NEEDS[system]} or later, not {version}."
    return ""


def run(*command: str | Path, folder: Path = ROOT) -> None:
    if code := subprocess.call([str(part) for part in command], cwd=folder):
        sys.exit(f"Set-up stopped: {Path(command[0]).name} failed with exit code {code}.")


def install_system_packages(wanted: list[str]) -> None:
    """On Debian and Ubuntu. Windows, macOS and other desktops come with what Qt needs."""
    if not shutil.which("apt-get"):
        return
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Provides}\\n"]
    lines = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
    present = {
        name
        for line in lines
        if line.startswith("installed")
        for name in line.replace(",", " ").split()
    }
    missing = [name for name in wanted if name not in present]
    if not missing:
        return
    print(f"Installing system packages with apt-get: {' '.join(missing)}", flush=True)
    apt_get("update")
    apt_get("install", *missing)


def apt_get(*arguments: str) -> None:
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    if as_root and not shutil.which("sudo"):
        sys.exit("Ask an administrator to install those packages, then run this again.")
    quietly = "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", NO_RECOMMENDS
    run(*as_root, "env", *quietly, *arguments)


def unpack_orthanc() -> None:
    """An archive for the tests. It is only unpacked, since installing it would start a service."""
    folder = TOOLS / "orthanc"
    if not shutil.which("apt-get") or folder.exists():
        return
    print(f"Unpacking Orthanc into {folder}, and installing its libraries", flush=True)
    apt_get("update")
    TOOLS.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=TOOLS) as scratch:
        run("apt-get", "-qq", "download", "orthanc", folder=Path(scratch))
        package = next(Path(scratch).glob("*.deb"))
        needs = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
        apt_get("satisfy", needs.strip())
        run("dpkg-deb", "--extract", package, Path(scratch, "files"))
        Path(scratch, "files").rename(folder)


def install_lavapipe() -> None:
    """A GPU in software, for the GPU's tests, which are skipped without it. Debian's is too old."""
    folder = TOOLS / "lavapipe"
    if sys.platform == "linux" and shutil.which("micromamba") and not folder.exists():
        print(f"Installing Mesa's software GPU into {folder}", flush=True)
        subprocess.call([*CONDA_CREATE.split(), f"--prefix={folder}", *LAVAPIPE])


def find_uv() -> str | None:
    return shutil.which("uv", path=str(TOOLS / PROGRAMS)) or shutil.which("uv")


def install_uv() -> str:
    print(f"Installing uv into {TOOLS}", flush=True)
    venv.create(TOOLS, with_pip=True, clear=True)
    run(TOOLS / PROGRAMS / "python", "-m", "pip", "install", "--quiet", "uv")
    return str(TOOLS / PROGRAMS / "uv")


def prepare(system_packages: list[str]) -> str:
    """Check that this system will do, install those packages, and return the path of uv."""
    if problem := why_unsupported(*this_system()):
        sys.exit(problem)
    uv = find_uv()
    lacks_venv = not uv and not importlib.util.find_spec("ensurepip")
    install_system_packages(system_packages + (["python3-venv"] if lacks_venv else []))
    return uv or install_uv()


def main(arguments: list[str]) -> int:
    mode = arguments[0] if arguments[:1] in (["--test"], ["--install"]) else ""
    uv = prepare(VIEWER_LIBRARIES.split() + (TEST_TOOLS.split() if mode == "--test" else []))
    environment = ROOT / ".venv" / PROGRAMS
    is_first_time = not environment.exists()
    if is_first_time:
        print(f"Installing Python packages into {environment.parent} (about 3 GB)", flush=True)
    options = ([] if mode == "--test" else ["--no-dev"]) + ([] if is_first_time else ["--quiet"])
    if mode == "--install" and arguments[1:]:
        options = ["--no-dev", *(f"--extra={extra}" for extra in arguments[1:])]
    run(uv, "sync", "--frozen", "--inexact", *options)
    # uv compiles the libraries, but not a checkout, and Python may have been told not to.
    run(environment / "python", "-m", "compileall", "-q", "core", "app", "resources")
    if mode == "--test":
        install_lavapipe()
        unpack_orthanc()
        pytest = str(environment / "pytest"), "--numprocesses=2", "--dist=worksteal"
        return subprocess.call([*pytest, *arguments[1:]], cwd=ROOT)
    return 0 if mode else subprocess.call([str(environment / "maculamap"), *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
