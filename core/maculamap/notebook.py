"""The public functions for OCT files and evaluation, which `maculamap` exports."""

import os
from pathlib import Path

from maculamap.bundles.devices import Device, on_device
from maculamap.datasets.pairs import open_dataset
from maculamap.estimate.estimator import Estimate
from maculamap.estimate.model import BUNDLED, load_model
from maculamap.evaluation import evaluate as scorer
from maculamap.evaluation.agreement import Agreement, agreement_of
from maculamap.evaluation.results import Evaluation
from maculamap.oct import reading
from maculamap.oct.form import MapForm
from maculamap.oct.maps import OctMap
from maculamap.oct.scans import Scan

AnyPath = str | os.PathLike[str]


def read_oct(path: AnyPath, *, mm_per_degree: float | None = None) -> OctMap:
    """Read the thickness map in an OCT device's file, in a report, or in a bare map.

    Args:
        path: A file of any kind that the viewer opens as an OCT.
        mm_per_degree: The eye's scale, for a file that states its width only in degrees, as an
            .e2e does. It is 0.29 in an eye of average length.

    Returns:
        The map. Its `thickness_um` is a square array, `field_mm` wide, with superior at the top
        and NaN where nothing was measured. Its `eye` is None unless the file names one.

    Raises:
        MapError: The file is unreadable, or does not hold exactly one map of a macula.
    """
    return reading.read_oct_map(Path(path), MapForm(mm_per_degree=mm_per_degree))


def read_oct_scans(path: AnyPath, *, mm_per_degree: float | None = None) -> list[Scan]:
    """Read every scan in an OCT's file. The arguments and each map are as in `read_oct`.

    Returns:
        The scans, each with its `oct_map`, and its patient, date and eye in `header.details`.

    Raises:
        MapError: The file is unreadable, or holds no map of a macula.
    """
    return reading.read_scans(Path(path), MapForm(mm_per_degree=mm_per_degree))


def compare_with_oct(estimate: Estimate, oct_map: OctMap) -> Agreement:
    """Lay an OCT's map on an estimate of the same eye, fovea on fovea.

    Args:
        estimate: A result of `Estimator.estimate`.
        oct_map: A result of `read_oct`, which must name its `eye`.

    Returns:
        `error`, with the mean absolute errors `model_um` and `average_eye_um`; `sectors`, by
        clinical name; and `difference_um`, the estimate less the OCT in µm. That is shaped
        (128, 128) like `estimate.thickness_um`, and is NaN where either has no value.

    Raises:
        RefusalError: The two are not known to be of one side, or do not overlap.
    """
    return agreement_of(estimate, oct_map)


def evaluate(
    dataset: AnyPath,
    model: AnyPath = BUNDLED,
    *,
    threshold_um: float | None = None,
    device: str = Device.AUTO,
) -> Evaluation:
    """Measure a model against a dataset's OCT, as `maculamap evaluate` does.

    No photo is scored by a network that learned from its patient.

    Args:
        dataset: A folder of photos with their OCT maps or sector values.
        model: A trained model's folder, or "bundled".
        threshold_um: The central thickness in µm from which a macula counts as thickened. By
            default it is that of the device which measured each eye.
        device: "auto", "cpu" or "gpu".

    Returns:
        The figures. `has_skill` and `summary` give the verdict, and `eyes` each photo's values.

    Raises:
        MaculaMapError: The model or the dataset is unusable, or no photo can be scored.
        ValueError: `device` is none of those three.
    """
    loaded = load_model(model if isinstance(model, str) else Path(model))
    with on_device(Device(device)):
        return scorer.evaluate(open_dataset(Path(dataset)), loaded, threshold_um=threshold_um)[0]
