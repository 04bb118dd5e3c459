"""`model.json`: everything that travels with a network."""

from typing import Annotated, Any, Literal

import msgspec

from maculamap.bundles.figures import BlurFigures, LandmarkFigures, Start, ThicknessFigures

FORMAT_VERSION = 1
MANIFEST_FILE = "model.json"
KERAS_FILE = "network.keras"
LITERT_FILE = "network.tflite"
EYES_FILE = "eyes.npz"
HELD_OUT_FILE = "held_out.npz"
DISCRIMINATOR_FILE = "discriminator.tflite"
CARD_FILE = "card.md"

Preprocessing = Literal["balance+clahe", "clahe", "none"]
Combination = Literal["mean", "last"]
Target = Literal["um", "rgb"]
Fingerprint = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]
RINGS = frozenset({"centre", "inner", "outer", "grid"})


class Method(msgspec.Struct, frozen=True):
    """What a generator is given, and how its output is to be read."""

    preprocessing: Preprocessing = "balance+clahe"
    combine: Combination = "mean"
    target: Target = "um"

    @property
    def map_is_mean(self) -> bool:
        """Otherwise it is the last stage. Pictures are combined before they are read as µm."""
        return self.combine == "mean" and self.target == "um"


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

    def __post_init__(self) -> None:
        if set(self.rings) != RINGS:
            raise ValueError("it lacks the calibration of a ring")


class Manifest(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    format_version: int = FORMAT_VERSION
    name: str
    input_px: int
    credits: tuple[str, ...]
    recipe: dict[str, Any]
    fingerprints: tuple[Fingerprint, ...]
    """One for each photo that the model learned from or was calibrated on, save those below."""
    checksums: dict[str, str] = {}


class LandmarkManifest(Manifest, frozen=True, kw_only=True, tag="landmarks"):
    figures: dict[str, LandmarkFigures]
    """On the photos left out of training, by how they were altered."""


class ThicknessManifest(Manifest, frozen=True, kw_only=True, tag="thickness"):
    field_mm: float
    preprocessing: Preprocessing = "balance+clahe"
    stages: int
    combine: Combination = "mean"
    target: Target = "um"
    oct_device: str
    calibration: Calibration
    fold_calibrations: tuple[Calibration, ...]
    figures: ThicknessFigures
    """On patients who were held out of training."""
    start: Start | None = None
    """For a fine-tuned model."""
    never_held_out: tuple[Fingerprint, ...] = ()
    """Fingerprints of the pairs that every fold learned from, or the model that it started from."""
    unlabelled_fingerprints: tuple[Fingerprint, ...] = ()
    """Of the photos that it learned from without an OCT. No fold left these out."""
    blur_curve: tuple[BlurFigures, ...]
    familiar: dict[str, tuple[float, float]]
    """The range of each measure of a crop's look among the training photos."""

    @property
    def method(self) -> Method:
        return Method(self.preprocessing, self.combine, self.target)

    @property
    def all_fingerprints(self) -> tuple[str, ...]:
        return *self.fingerprints, *self.never_held_out, *self.unlabelled_fingerprints
