"""Each check uses MaculaMap as a user would, on the sample photo and on no one else's."""

import csv
import platform
import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from maculamap.archive.checking import echo
from maculamap.archive.settings import saved_archive
from maculamap.arrays import Array, unpack_arrays
from maculamap.bundles.bundle import open_bundle
from maculamap.bundles.manifest import LITERT_FILE, LandmarkManifest, Manifest, ThicknessManifest
from maculamap.errors import ArchiveError, BundleError, describe
from maculamap.estimate.model import model_folder
from maculamap.installation import IS_DESKTOP_BUNDLE
from maculamap.signs.manifest import SignsManifest
from maculamap_app.batch.results import RESULTS_FILE
from maculamap_app.doctor.findings import Finding, Verdict, complaint, run_child, run_maculamap
from maculamap_app.doctor.gpu_check import check_gpu
from maculamap_app.exports.formats import FORMATS
from maculamap_app.manual.pages import contents
from maculamap_app.runtime.display import has_display
from maculamap_app.runtime.faults import missing_library
from maculamap_app.runtime.gl_probe import PROBE_TIMEOUT_S, QT_CANNOT_START, probe_command
from maculamap_resources import LANDMARK_MODEL, SAMPLE_PHOTO, SIGNS_MODEL

SAMPLE_EYE = "OS"
RETINA_UM = 150, 450
"""Any model that works gives a healthy macula a mean thickness in this range."""
INDIRECT_LIBRARIES = ("vtk",)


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


def check_everything(model: str) -> Iterator[Finding]:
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
    if sample.verdict is Verdict.OK:
        yield check_gpu(model, models)
    yield _check_archive()
    yield (opengl := _check_opengl())
    if opengl.verdict is Verdict.OK:
        yield _check_surface()


def _check_model(subject: str, folder: Path, kind: type[Manifest]) -> Finding:
    try:
        bundle = open_bundle(folder, kind)
        checksums = bundle.manifest.checksums
        for name in sorted({LITERT_FILE, *checksums}):
            bundle.read(name)
    except BundleError as error:
        return Finding(subject, Verdict.FAILED, str(error))
    lines = [f"{digest}  {name}" for name, digest in checksums.items()]
    heading = f"{bundle.manifest.name}: each file matches its SHA-256 checksum"
    return Finding(subject, Verdict.OK, "\n".join([heading, *lines]))


def _check_manual() -> Finding:
    try:
        pages = [page for group in contents().values() for page in group]
        pictures = {path: path.stat() for page in pages for path in page.pictures}
    except OSError as error:
        return Finding("Manual", Verdict.FAILED, describe(error))
    return Finding("Manual", Verdict.OK, f"{len(pages)} pages, with {len(pictures)} pictures")


def _check_sample(model: str, out: Path) -> Finding:
    if problem := _predict(model, out):
        return Finding("Sample photo", Verdict.FAILED, problem)
    mean_um = float(np.nanmean(_thickness_um(out)))
    eye = _result(out)["eye"]
    if eye != SAMPLE_EYE or not RETINA_UM[0] < mean_um < RETINA_UM[1]:
        found = f"A healthy left eye came out as {eye or 'no eye'}, {mean_um:.0f} µm thick."
        return Finding("Sample photo", Verdict.FAILED, found)
    return Finding("Sample photo", Verdict.OK, f"Estimated, and written as {', '.join(FORMATS)}")


def _check_archive() -> Finding:
    try:
        if (archive := saved_archive()) is None:
            return Finding("Archive", Verdict.NOTE, "None is set up, so no connection is made.")
        sentences, is_complete = echo(archive)
    except ArchiveError as error:
        return Finding("Archive", Verdict.FAILED, str(error))
    return Finding("Archive", Verdict.OK if is_complete else Verdict.FAILED, sentences)


def _check_opengl() -> Finding:
    if not has_display():
        return Finding(
            "OpenGL", Verdict.NOTE, "Not tried: there is no display; predict needs none."
        )
    # Only with this variable does Qt say which library kept a plugin from loading.
    probe = run_child(probe_command(), PROBE_TIMEOUT_S, QT_DEBUG_PLUGINS="1")
    driver = probe.stdout.strip()
    if probe.returncode == 0:
        return Finding("OpenGL", Verdict.OK, driver)
    if probe.returncode == QT_CANNOT_START:
        if library := missing_library(probe.stderr):
            needs = f"The viewer needs the system library {library}, which is not installed."
            return Finding("OpenGL", Verdict.FAILED, needs)
        return Finding("OpenGL", Verdict.NOTE, "Not tried: the display cannot be reached.")
    found = f"Only {driver}" if driver else "No driver answers"
    return Finding("OpenGL", Verdict.NOTE, f"{found}; the viewer draws 3D without it.")


def _check_surface() -> Finding:
    child = run_maculamap("doctor", "--draw-surface")
    if child.returncode:
        return Finding("3D view", Verdict.FAILED, complaint(child))
    return Finding("3D view", Verdict.OK, "Drew a surface")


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
