"""Each check uses MaculaMap as a user would, on the sample photo and on no one else's."""

import csv
import os
import platform
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from maculamap.archive.checking import echo
from maculamap.archive.settings import saved_archive
from maculamap.arrays import Array, unpack_arrays
from maculamap.bundles.bundle import open_bundle
from maculamap.bundles.devices import Device
from maculamap.bundles.manifest import LITERT_FILE, LandmarkManifest, Manifest, ThicknessManifest
from maculamap.bundles.runners import DeviceNetwork, shortest_run_s
from maculamap.errors import ArchiveError, BundleError, DeviceError, describe
from maculamap.estimate.estimator import Estimator
from maculamap.estimate.model import model_folder
from maculamap.installation import IS_DESKTOP_BUNDLE, maculamap_command
from maculamap.signs.manifest import SignsManifest
from maculamap_app.batch.folder import RESULTS_FILE
from maculamap_app.exports.formats import FORMATS
from maculamap_app.manual.pages import contents
from maculamap_app.runtime.faults import missing_library
from maculamap_app.runtime.gl_probe import PROBE_TIMEOUT_S, QT_CANNOT_START, probe_command
from maculamap_app.runtime.startup import has_display
from maculamap_resources import LANDMARK_MODEL, SAMPLE_PHOTO, SIGNS_MODEL

CHILD_TIMEOUT_S = 180
EXPLAINED_EXIT_CODES = 1, 2, 70
Child = subprocess.CompletedProcess[str]
SAMPLE_EYE = "OS"
RETINA_UM = 150, 450
"""Any model that works gives a healthy macula a mean thickness in this range."""
INDIRECT_LIBRARIES = ("vtk",)
SAME_UM = 0.5


class CheckStatus(StrEnum):
    OK = "ok"
    NOTE = "note"
    """This computer lacks something that MaculaMap can do without."""
    FAILED = "FAILED"


@dataclass(frozen=True)
class Check:
    subject: str
    verdict: CheckStatus
    text: str


def run_child(command: list[str], timeout_s: float = CHILD_TIMEOUT_S, **variables: str) -> Child:
    try:
        return subprocess.run(
            command,
            env=os.environ | variables,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout_s,
        )
    except subprocess.TimeoutExpired:
        return Child(command, 1, "", f"It did not answer within {timeout_s:.0f} s.")


def run_maculamap(*arguments: str) -> Child:
    return run_child([*maculamap_command(), *arguments])


def complaint(child: Child) -> str:
    """Why a child failed: the sentence that it ended with, unless it crashed."""
    lines = child.stderr.strip().splitlines()
    if lines and child.returncode in EXPLAINED_EXIT_CODES:
        return lines[-1].removeprefix("Error: ")
    return f"It stopped with exit code {child.returncode}."


def versions() -> dict[str, str]:
    """The installed versions, read from the packages' records so that none has to load."""
    always = (line for line in metadata.requires("maculamap") or () if ";" not in line)
    names = {re.split(r"[^\w-]", line)[0] for line in always}
    installed = {
        "MaculaMap": metadata.version("maculamap") + " (desktop bundle)" * IS_DESKTOP_BUNDLE,
        "Python": platform.python_version(),
        "System": platform.platform(),
    }
    for name in sorted(names.union(INDIRECT_LIBRARIES)):
        try:
            installed[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            installed[name] = "not installed"
    return installed


def check_everything(model: str) -> Iterator[Check]:
    models: dict[str, tuple[Path, type[Manifest]]] = {
        "Thickness model": (model_folder(model), ThicknessManifest),
        "Landmark model": (LANDMARK_MODEL, LandmarkManifest),
        "Signs model": (SIGNS_MODEL, SignsManifest),
    }
    for subject, (folder, kind) in models.items():
        yield _check_model(subject, folder, kind)
    yield _check_manual()
    with TemporaryDirectory() as scratch:
        yield (sample := _check_sample(model, Path(scratch)))
    if sample.verdict is CheckStatus.OK:
        yield check_gpu(model, models)
    yield _check_archive()
    yield (opengl := _check_opengl())
    if opengl.verdict is CheckStatus.OK:
        yield _check_surface()


def _check_model(subject: str, folder: Path, kind: type[Manifest]) -> Check:
    try:
        bundle = open_bundle(folder, kind)
        checksums = bundle.manifest.checksums
        for name in sorted({LITERT_FILE, *checksums}):
            bundle.read(name)
    except BundleError as error:
        return Check(subject, CheckStatus.FAILED, str(error))
    lines = [f"{digest}  {name}" for name, digest in checksums.items()]
    heading = f"{bundle.manifest.name}: each file matches its SHA-256 checksum"
    return Check(subject, CheckStatus.OK, "\n".join([heading, *lines]))


def _check_manual() -> Check:
    try:
        pages = [page for group in contents().values() for page in group]
        pictures = {path: path.stat() for page in pages for path in page.pictures}
    except OSError as error:
        return Check("Manual", CheckStatus.FAILED, describe(error))
    return Check("Manual", CheckStatus.OK, f"{len(pages)} pages, with {len(pictures)} pictures")


def _check_sample(model: str, out: Path) -> Check:
    if problem := _predict(model, out):
        return Check("Sample photo", CheckStatus.FAILED, problem)
    mean_um = float(np.nanmean(_thickness_um(out)))
    eye = _result(out)["eye"]
    if eye != SAMPLE_EYE or not RETINA_UM[0] < mean_um < RETINA_UM[1]:
        found = f"A healthy left eye came out as {eye or 'no eye'}, {mean_um:.0f} µm thick."
        return Check("Sample photo", CheckStatus.FAILED, found)
    return Check("Sample photo", CheckStatus.OK, f"Estimated, and written as {', '.join(FORMATS)}")


def _check_archive() -> Check:
    try:
        if (archive := saved_archive()) is None:
            return Check("Archive", CheckStatus.NOTE, "None is set up, so no connection is made.")
        sentences, is_complete = echo(archive)
    except ArchiveError as error:
        return Check("Archive", CheckStatus.FAILED, str(error))
    return Check("Archive", CheckStatus.OK if is_complete else CheckStatus.FAILED, sentences)


def _check_opengl() -> Check:
    if not has_display():
        return Check(
            "OpenGL", CheckStatus.NOTE, "Not tried: there is no display; predict needs none."
        )
    # Only with this variable does Qt say which library kept a plugin from loading.
    probe = run_child(probe_command(), PROBE_TIMEOUT_S, QT_DEBUG_PLUGINS="1")
    driver = probe.stdout.strip()
    if probe.returncode == 0:
        return Check("OpenGL", CheckStatus.OK, driver)
    if probe.returncode == QT_CANNOT_START:
        if library := missing_library(probe.stderr):
            needs = f"The viewer needs the system library {library}, which is not installed."
            return Check("OpenGL", CheckStatus.FAILED, needs)
        return Check("OpenGL", CheckStatus.NOTE, "Not tried: the display cannot be reached.")
    found = f"Only {driver}" if driver else "No driver answers"
    return Check("OpenGL", CheckStatus.NOTE, f"{found}; the viewer draws 3D without it.")


def _check_surface() -> Check:
    child = run_maculamap("doctor", "--draw-surface")
    if child.returncode:
        return Check("3D view", CheckStatus.FAILED, complaint(child))
    return Check("3D view", CheckStatus.OK, "Drew a surface")


def _predict(model: str, out: Path) -> str | None:
    """Run `predict` on the sample, and return what went wrong, if anything did."""
    options = f"--out={out}", f"--model={model}", f"--export={','.join(FORMATS)}"
    child = run_maculamap("predict", str(SAMPLE_PHOTO), "--no-reviews", *options)
    if child.returncode == 1 and (out / RESULTS_FILE).exists():
        return _result(out)["message"]
    return complaint(child) if child.returncode else None


def _result(out: Path) -> dict[str, str]:
    with (out / RESULTS_FILE).open(encoding="utf-8", newline="") as stream:
        return next(csv.DictReader(stream))


def _thickness_um(out: Path) -> Array:
    return unpack_arrays((out / f"{_result(out)['result']}.npz").read_bytes())["thickness_um"]


def check_gpu(model: str, models: dict[str, tuple[Path, type[Manifest]]]) -> Check:
    """Name the adapter, time each of these models on it, and compare the sample's maps."""
    adapter, lines, problems = None, [], []
    for subject, (folder, kind) in models.items():
        bundle = open_bundle(folder, kind)
        network = DeviceNetwork(bundle.read(LITERT_FILE), bundle.manifest.name)
        random = np.random.default_rng(0).random
        inputs = {name: random(spec.shape) for name, spec in bundle.manifest.inputs.items()}
        try:
            adapter = network.on_gpu.adapter
            gpu_s, cpu_s = (shortest_run_s(one, inputs) for one in (network.on_gpu, network.on_cpu))
        except DeviceError as error:
            problems.append(str(error))
        else:
            lines.append(f"{subject}: {gpu_s * 1000:.1f} ms on it, {cpu_s * 1000:.1f} on the CPU")
    if adapter:
        lines.insert(0, adapter.name + ": software, which auto never takes" * adapter.is_software)
    if problems:
        return Check("GPU", CheckStatus.NOTE, "\n".join([*lines, *dict.fromkeys(problems)]))
    on_cpu, on_gpu = (
        Estimator(model, device).estimate(SAMPLE_PHOTO).thickness_um
        for device in (Device.CPU, Device.GPU)
    )
    apart_um = float(np.nanmax(np.abs(on_gpu - on_cpu)))
    lines.append(f"Its map of the sample photo is up to {apart_um:.3f} µm from the CPU's")
    return Check(
        "GPU", CheckStatus.OK if apart_um <= SAME_UM else CheckStatus.FAILED, "\n".join(lines)
    )
