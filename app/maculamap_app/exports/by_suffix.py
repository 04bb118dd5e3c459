"""`maculamap.export`: write an estimate or an evaluation in the format that a file's name says."""

import os
from pathlib import Path

from maculamap.clinic.examination import Examination
from maculamap.clinic.review import Review
from maculamap.errors import MaculaMapError
from maculamap.estimate.estimator import Estimate
from maculamap.evaluation.results import Evaluation
from maculamap.macula.detection import Detection
from maculamap_app.exports.export_data import export_data_of
from maculamap_app.exports.formats import FORMATS, Files, write_files

FORMAT_OF_SUFFIX = {Path(f"_{one.suffixes[0]}").suffix: one for one in FORMATS.values()}


def export(
    result: Estimate | Evaluation, path: str | os.PathLike[str], *, anonymous: bool = False
) -> list[Path]:
    """Write an estimate or an evaluation to a file.

    Args:
        result: A result of `Estimator.estimate` or of `evaluate`.
        path: Its suffix chooses the format: .pdf, .png, .dcm, .csv, .npz, .stl or .glb for an
            estimate, and .pdf or .csv for an evaluation.
        anonymous: Whether to leave out the patient's details and the photo's name.

    Returns:
        The files that were written. DICOM gives two, with the stem of `path`.

    Raises:
        MaculaMapError: The suffix is another, or an evaluation's .csv was to be anonymous.
        FileExistsError: A file exists already. None is ever replaced.
    """
    path = Path(path)
    if isinstance(result, Evaluation):
        files = {path.suffix: _evaluation_file(result, path.suffix.lower(), anonymous=anonymous)}
    else:
        files = _estimate_files(result, path.suffix.lower(), anonymous=anonymous)
        files = files if len(files) > 1 else dict.fromkeys([path.suffix], *files.values())
    paths = [path.with_name(f"{path.stem}{suffix}") for suffix in files]
    for taken in filter(Path.exists, paths):
        raise FileExistsError(f"{taken} exists already; choose a new name.")
    write_files(path.parent, path.stem, files)
    return paths


def _estimate_files(estimate: Estimate, suffix: str, *, anonymous: bool) -> Files:
    if not (chosen := FORMAT_OF_SUFFIX.get(suffix)):
        raise MaculaMapError(f"An estimate is exported as one of {', '.join(FORMAT_OF_SUFFIX)}.")
    if chosen.draws:
        from maculamap_app.drawing.canvas import ensure_application

        ensure_application()
    macula = estimate.macula
    found = Detection(macula.photo, fovea=macula.fovea, disc=macula.disc)
    examination = Examination(Path(estimate.file_name), macula.photo, found, Review(), estimate)
    return chosen.render([export_data_of(examination, anonymous=anonymous)])


def _evaluation_file(evaluation: Evaluation, suffix: str, *, anonymous: bool) -> bytes:
    from maculamap_app.exports.evaluation_report import evaluation_csv, evaluation_pdf

    if suffix not in (".pdf", ".csv"):
        raise MaculaMapError("An evaluation is exported as .pdf or .csv.")
    if suffix == ".csv" and anonymous:
        raise MaculaMapError("The table has the dataset's own names, so it cannot be anonymous.")
    return evaluation_pdf(evaluation) if suffix == ".pdf" else evaluation_csv(evaluation)
