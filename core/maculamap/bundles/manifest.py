"""`model.json`: everything that travels with a network."""

from typing import Any, Literal

import msgspec

from maculamap.bundles.figures import BlurFigures, LandmarkFigures, ThicknessFigures

FORMAT_VERSION = 1
MANIFEST_FILE = "model.json"
KERAS_FILE = "network.keras"
LITERT_FILE = "network.tflite"
EYES_FILE = "eyes.npz"
HELD_OUT_FILE = "held_out.npz"
CARD_FILE = "card.md"


class Factors(msgspec.Struct, frozen=True):
    """What a raw reach below and above the estimate is multiplied by to make a 90% interval."""

    below: float
    above: float


class Calibration(msgspec.Struct, frozen=True):
    stretch: float
    stretch_from_um: float
    pixel: Factors
    rings: dict[str, Factors]
    """For sector means, by ring; `grid` is for the mean of all nine."""


class Manifest(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    format_version: int = FORMAT_VERSION
    name: str
    input_px: int
    credits: tuple[str, ...]
    recipe: dict[str, Any]
    fingerprints: tuple[str, ...]
    """One for each photo that the model learned from or was calibrated on."""
    checksums: dict[str, str] = {}


class LandmarkManifest(Manifest, frozen=True, kw_only=True, tag="landmarks"):
    figures: dict[str, LandmarkFigures]
    """On the photos left out of training, by how they were altered."""


class ThicknessManifest(Manifest, frozen=True, kw_only=True, tag="thickness"):
    field_mm: float
    preprocessing: Literal["balance+clahe"] = "balance+clahe"
    stages: int
    combine: Literal["mean"] = "mean"
    target: Literal["um"] = "um"
    oct_device: str
    calibration: Calibration
    fold_calibrations: tuple[Calibration, ...]
    figures: ThicknessFigures
    """From cross-validation by patient."""
    unlabelled_fingerprints: tuple[str, ...] = ()
    """Of the photos that it learned from without an OCT. No fold left these out."""
    blur_curve: tuple[BlurFigures, ...]
    familiar: dict[str, tuple[float, float]]
    """The range of each measure of a crop's look among the training photos."""
