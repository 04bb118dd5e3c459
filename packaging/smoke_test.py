"""Check an installed `maculamap` command from outside, as a user would, with nothing on its PATH.

    python packaging/smoke_test.py [--screenshot FILE] [--no-window] COMMAND ...

Run it with the Python of .venv or build/environment, whose libraries make the input files. On
Linux without a screen, start it with `xvfb-run -a`. With xdotool, it also opens the manual and
the guided window. It touches none of the user's own data.
"""

import argparse
import csv
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
import openpyxl
import pydicom
import tifffile
from PIL import Image, ImageGrab
from pydicom import uid
from pydicom.encaps import encapsulate

from maculamap.arrays import Array
from maculamap_app.exports.formats import FORMATS
from maculamap_resources import DRAWN_SAMPLE_PHOTO, SAMPLE_PHOTO

ROOT = Path(__file__).resolve().parents[1]
SMALL_HEIC = ROOT / "tests/core/photos/sample.heic"
LAVAPIPE = ROOT / ".tools/lavapipe"
XDOTOOL = shutil.which("xdotool")
WINDOWS_BY_KEYS = {"manual": ["shift+F1"], "your own OCT": ["alt+r", "Return"]}
"""Words in the title of each window that only the viewer opens, and the keys that open it."""
USER_FOLDERS = "XDG_DATA_HOME", "XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"
TIMEOUT_S = 300
WINDOW_TIMEOUT_S = 60
SETTLE_S = 10
"""Long enough for 3D to load, and to crash if it will."""
SAME_UM = 2
SAME_ON_GPU_UM = 0.5
MIN_MAP_PX = 10_000


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"Smoke test failed: {problem}")


def write_photos(folder: Path) -> int:
    """The sample, once for each library that decodes photos."""
    folder.mkdir()
    with Image.open(SAMPLE_PHOTO) as sample:
        rgb = np.asarray(sample)
    deep = rgb.astype(np.uint16) * 257
    shutil.copy(SAMPLE_PHOTO, folder / "Häggström 眼.jpg")
    (folder / "deep.png").write_bytes(imagecodecs.png_encode(deep, level=1))
    (folder / "wavelet.jp2").write_bytes(imagecodecs.jpeg2k_encode(deep))
    (folder / "lossless.webp").write_bytes(imagecodecs.webp_encode(rgb, lossless=True, method=0))
    tifffile.imwrite(folder / "lzw.tif", deep, photometric="rgb", compression="lzw")
    Image.fromarray(rgb).save(folder / "phone.avif", quality=90, speed=10)
    wavelet = imagecodecs.jpeg2k_encode(rgb, codecformat="J2K", mct=False)
    write_dicom(folder / "plain.dcm", rgb, uid.ExplicitVRLittleEndian, None)
    write_dicom(folder / "jpeg-ls.dcm", rgb, uid.JPEGLSLossless, imagecodecs.jpegls_encode(rgb))
    write_dicom(folder / "jpeg-2000.dcm", rgb, uid.JPEG2000Lossless, wavelet)
    quick = imagecodecs.htj2k_encode(rgb, rgb=False)
    write_dicom(folder / "htj2k.dcm", rgb, uid.HTJ2KLossless, quick)
    return len(list(folder.iterdir()))


def write_dicom(path: Path, rgb: Array, syntax: uid.UID, frame: bytes | bytearray | None) -> None:
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = uid.OphthalmicPhotography8BitImageStorage
    # This character set needs one of the codecs that Python loads by name.
    dataset.SpecificCharacterSet, dataset.PatientName = ["", "ISO 2022 IR 87"], "Yamada=山田"
    dataset.set_pixel_data(rgb, "RGB", 8)
    dataset.file_meta.TransferSyntaxUID = syntax
    if frame:
        dataset.PixelData = encapsulate([bytes(frame)])
        dataset["PixelData"].is_undefined_length = True
    dataset.save_as(path, enforce_file_format=True)


def call(command: list[str], *arguments: str, **variables: str) -> str:
    done = subprocess.run(
        [*command, *arguments],
        env=os.environ | variables,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=TIMEOUT_S,
    )
    output = done.stdout + done.stderr
    require(done.returncode == 0, f"{arguments[0]} exited with {done.returncode}.\n{output}")
    return output


def check_doctor(command: list[str], *, with_window: bool) -> None:
    report = call(command, "doctor")
    print(report)
    # The hosted machines that build for Windows and macOS have no OpenGL 3.2.
    if with_window and sys.platform == "linux":
        require("Drew a surface" in report, "doctor drew no 3D view.")


def check_predict(command: list[str]) -> None:
    count = write_photos(Path("photos"))
    call(command, "predict", "photos", "--out=results", f"--export={','.join(FORMATS)}")
    with Path("results/results.csv").open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    require(len(rows) == count, f"predict listed {len(rows)} of {count} photos.")
    for row in rows:
        require(row["eye"] == "OS", f"{row['file']} is not a left eye.")
        require(0 <= float(row["swelling_score"]) <= 1, f"{row['file']} has no swelling score.")
        apart_um = abs(int(row["centre_um"]) - int(rows[0]["centre_um"]))
        require(apart_um <= SAME_UM, f"{row['file']} is {apart_um} µm from the same photo.")
        for suffix in (suffix for export in FORMATS.values() for suffix in export.suffixes):
            path = Path("results", row["result"] + suffix)
            require(path.exists() and path.stat().st_size, f"{path.name} was not written.")
    print(f"predict: {count} kinds of file agree, each written in {len(FORMATS)} formats")


def check_gpu(command: list[str]) -> None:
    """Mesa's software GPU stands in for a real one, where the tests have installed it."""
    drivers = list(LAVAPIPE.glob("share/vulkan/icd.d/*.json"))
    if sys.platform != "linux" or not drivers:
        print("--device gpu: not tried, since there is no software GPU")
        return
    mesa = {"VK_ICD_FILENAMES": str(drivers[0]), "LD_LIBRARY_PATH": str(LAVAPIPE / "lib")}
    output = call(command, "predict", "photos/deep.png", "--out=gpu", "--device=gpu", **mesa)
    require("CPU" not in output, f"--device gpu fell back.\n{output}")
    with np.load("gpu/deep.npz") as on_gpu, np.load("results/deep.npz") as on_cpu:
        apart_um = np.nanmax(np.abs(on_gpu["thickness_um"] - on_cpu["thickness_um"]))
    require(apart_um <= SAME_ON_GPU_UM, f"the GPU's map is {apart_um} µm from the CPU's.")
    print(f"--device gpu: within {apart_um:.4f} µm of the CPU")


def check_heic(command: list[str]) -> None:
    """Nothing here may write HEVC, so this is the tests' small copy of the sample."""
    call(command, "predict", str(SMALL_HEIC), "--out=phone", "--crop=whole", "--export=npz")
    require(Path("phone/sample.npz").exists(), "HEIC was not read.")


def check_research_commands(command: list[str]) -> None:
    """These load libraries that nothing else does. The photo's own estimate stands in as truth."""
    for folder in ("pairs/fundus", "pairs/heightmap"):
        Path(folder).mkdir(parents=True)
    shutil.copy("photos/deep.png", "pairs/fundus")
    with np.load("results/deep.npz") as arrays:
        np.save("pairs/heightmap/deep.npy", arrays["thickness_um"])
    Path("scores.csv").write_text("grader,case,score\nA,1,2\nA,2,3\nB,1,1\nB,2,3\n")
    call(command, "dataset", "check", "pairs", "--out=checked")
    call(command, "evaluate", "pairs", "--picture=cases.png")
    call(command, "study", "report", "scores.csv", "--pdf=study.pdf")
    for name in ("checked/deep.npz", "cases.png", "study.pdf"):
        require(Path(name).exists(), f"{name} was not written.")
    print("dataset check, evaluate and study report: each wrote its files")


def check_import(command: list[str]) -> None:
    """One patient with a Cirrus report as a PDF, and one with a row in a workbook."""
    made = runpy.run_path(str(ROOT / "tests/oct_files.py"))
    (scans := Path("scans")).mkdir()
    (photos := Path("named")).mkdir()
    made["write_pdf"](scans / "report.pdf", made["cirrus_page"](eye="OS"))
    workbook, day = openpyxl.Workbook(), made["DAY"]
    workbook.worksheets[0].append(["Patient ID", "Eye", "Date", "Central subfield thickness"])
    workbook.worksheets[0].append(["W1", "OS", day, 270])
    workbook.save(scans / "export.xlsx")
    for patient, photo in (("H2048", SAMPLE_PHOTO), ("W1", DRAWN_SAMPLE_PHOTO)):
        shutil.copy(photo, photos / f"{patient}_{day}_OS.jpg")
    pattern = "--pattern={id}_{date}_{eye}"
    output = call(command, "dataset", "import", str(photos), str(scans), "--out=imported", pattern)
    require(len(list(Path("imported/fundus").iterdir())) == 2, f"a pair is missing.\n{output}")
    print("dataset import: paired a PDF report and a workbook's row")


def check_archive(command: list[str]) -> None:
    """Against the tests' made-up archive, which listens on loopback."""
    made = runpy.run_path(str(ROOT / "tests/archives.py"))
    photo = made["photo"]()
    with made["made_up_archives"]() as start:
        pacs = start([photo])
        call(command, "pacs", "fetch", pacs.archive.address, "--patient=P1", "--out=fetched")
        call(command, "pacs", "send", pacs.archive.address, *map(str, Path("fetched").iterdir()))
    require(made["uids"](pacs.stored) == [photo.SOPInstanceUID], "a photo did not come back.")
    print("pacs: fetched a photo, and sent it back")


def check_show(command: list[str]) -> None:
    call(command, "present", "--save=show.pdf")
    require(Path("show.pdf").stat().st_size > 50_000, "the show's PDF holds no pictures.")
    print("present: saved the sample show")


def green_px(screen: Image.Image) -> int:
    """A thickness map is mostly green, and neither a fundus nor the window is."""
    red, green, blue = np.moveaxis(np.asarray(screen.convert("RGB"), np.int16), -1, 0)
    return int(np.count_nonzero(green > np.maximum(red, blue) + 40))


def wait_for(viewer: subprocess.Popen[bytes], what: str, is_shown: Callable[[], object]) -> None:
    deadline = time.monotonic() + WINDOW_TIMEOUT_S
    while not is_shown():
        require(viewer.poll() is None, f"the viewer exited with {viewer.returncode}.")
        require(time.monotonic() < deadline, f"the viewer showed no {what}.")
        time.sleep(0.5)


def xdotool(*arguments: str) -> list[str]:
    return subprocess.run([str(XDOTOOL), *arguments], capture_output=True, text=True).stdout.split()


def open_other_windows(viewer: subprocess.Popen[bytes]) -> None:
    titled = partial(
        xdotool, "search", "--all", "--onlyvisible", "--pid", str(viewer.pid), "--name"
    )
    main_window = titled("MaculaMap")[0]
    for title, keys in WINDOWS_BY_KEYS.items():
        xdotool("windowfocus", "--sync", main_window, "sleep", "1", "key", "--delay=500", *keys)
        wait_for(viewer, f"window with “{title}” in its title", partial(titled, title))
        print(f"viewer: opened the window “{title}”")


def check_viewer(command: list[str], screenshot: Path | None) -> None:
    wanted_px = green_px(ImageGrab.grab()) + MIN_MAP_PX
    with subprocess.Popen([*command, "photos"]) as viewer:
        try:
            wait_for(viewer, "map", lambda: green_px(ImageGrab.grab()) >= wanted_px)
            time.sleep(SETTLE_S)
            if XDOTOOL:
                open_other_windows(viewer)
            require(viewer.poll() is None, f"the viewer exited with {viewer.returncode}.")
        finally:
            if screenshot:
                ImageGrab.grab().save(screenshot)
            viewer.terminate()
    require(not list(Path().rglob("faults.log")), "a fault was logged.")
    print("viewer: opened, and showed a map")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--screenshot", type=lambda name: Path(name).absolute())
    parser.add_argument("--no-window", action="store_true")
    parser.add_argument("program")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    program = shutil.which(options.program) or sys.exit(f"There is no {options.program}.")
    command, start = [str(Path(program).absolute()), *options.arguments], Path.cwd()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for name in ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV"):
            os.environ.pop(name, None)
        os.environ.update(dict.fromkeys(("PATH", *USER_FOLDERS), scratch))
        os.chdir(scratch)
        try:
            check_doctor(command, with_window=not options.no_window)
            check_predict(command)
            check_gpu(command)
            check_heic(command)
            check_research_commands(command)
            check_import(command)
            check_archive(command)
            if not options.no_window:
                check_show(command)
                check_viewer(command, options.screenshot)
        finally:
            os.chdir(start)
    print("The smoke test passed.")


if __name__ == "__main__":
    main()
