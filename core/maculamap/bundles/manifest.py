"""`model.json`: everything that travels with a network."""

from typing import Annotated, Any, Literal

import msgspec

from maculamap.bundles.figures import (
    BlurFigures,
    LandmarkFigures,
    ScanFigures,
    StageFigures,
    Start,
    ThicknessFigures,
    Tuning,
)
from maculamap.stats.figures import Coverage

FORMAT_VERSION = 4
MANIFEST_FILE = "model.json"
KERAS_FILE = "network.keras"
LITERT_FILE = "network.tflite"
ENCODER_FILE = "encoder.tflite"
TEMPLATES_FILE = "eyes.npz"
ADAPTATION_FILE = "adaptation.npz"
HELD_OUT_FILE = "held_out.npz"
DISCRIMINATOR_FILE = "discriminator.tflite"
CARD_FILE = "card.md"

Preprocessing = Literal["balance+clahe", "clahe", "none"]
Combination = Literal["mean", "last"]
Target = Literal["um", "rgb"]
Fingerprint = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]
RINGS = frozenset({"centre", "inner", "outer", "grid"})


def stage_names(stages: int) -> list[str]:
    """The names of a generator's outputs that hold its U-Nets' results, in order."""
    return [f"stage_{number + 1}" for number in range(stages)]


class TensorSpec(msgspec.Struct, frozen=True):
    """The shape and the unit of one of a network's inputs or outputs."""

    shape: tuple[int, ...]
    """Rows, columns and channels, without any axis of length one."""
    unit: str


class Method(msgspec.Struct, frozen=True):
    """What a generator is given, and how its output is to be read."""

    preprocessing: Preprocessing = "balance+clahe"
    combine: Combination = "mean"
    target: Target = "um"

    @property
    def paints(self) -> bool:
        """Whether its stages are heightmap pictures, and not differences from the typical eye."""
        return self.target == "rgb"

    @property
    def map_is_mean(self) -> bool:
        """Whether the map is the stages' mean, or the last. Pictures are combined beforehand."""
        return self.combine == "mean" and not self.paints


class Factors(msgspec.Struct, frozen=True):
    """What the raw offsets below and above an estimate are multiplied by, for a 90% interval."""

    below: float
    above: float


class Calibration(msgspec.Struct, frozen=True):
    """What turns a generator's raw interval offsets into 90% intervals."""

    stretch: float
    stretch_from_um: float
    pixel: Factors
    rings: dict[str, Factors]
    """The factors of each ring's sector means; `grid` is for the mean of all nine."""
    screening_um: dict[str, tuple[float, float]] = {}
    """By ring, the narrow offsets below and above for an eye without signs, where measured."""

    def __post_init__(self) -> None:
        if set(self.rings) != RINGS:
            raise ValueError("it lacks the calibration of a ring")


class Manifest(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    """What every model declares. A kind of model is a subclass with a `tag`, in any module."""

    format_version: int = FORMAT_VERSION
    name: str
    inputs: dict[str, TensorSpec]
    outputs: dict[str, TensorSpec]
    credits: tuple[str, ...]
    recipe: dict[str, Any]
    fingerprints: tuple[Fingerprint, ...]
    """A fingerprint of each photo that the model learned from or was calibrated on."""
    checksums: dict[str, str] = {}
    has_stacked_output: bool = False
    """Whether its network is of format 1, which a fine-tuned model's may still be."""

    def __post_init__(self) -> None:
        if "image" not in self.inputs or len(self.inputs["image"].shape) != 3:
            raise ValueError("it declares no input named image, with rows, columns and channels")

    @property
    def input_px(self) -> int:
        return self.inputs["image"].shape[0]


class LandmarkManifest(Manifest, frozen=True, kw_only=True, tag="landmarks"):
    figures: dict[str, LandmarkFigures]
    """On the photos left out of training, by how they were altered."""


class ThicknessManifest(Manifest, frozen=True, kw_only=True, tag="thickness"):
    """The manifest of a generator. Its `fingerprints` are those of the held-out pairs."""

    field_mm: float
    preprocessing: Preprocessing = "balance+clahe"
    stages: int
    combine: Combination = "mean"
    target: Target = "um"
    oct_device: str
    calibration: Calibration
    fold_calibrations: tuple[Calibration, ...]
    figures: ThicknessFigures
    """What was measured on patients who were held out of training."""
    scan_figures: dict[str, ScanFigures] = {}
    """The same on B-scans, by group of eyes."""
    coverage_without_signs: dict[str, Coverage] = {}
    """How often the narrow interval held in the pairs that got one: `pixels`, and the `centre`."""
    stage_captions: tuple[str, ...] = ()
    """A few plain words on each U-Net's job, where their jobs differ."""
    stage_figures: tuple[StageFigures, ...] = ()
    """The figures of each stage on its own, and then those of the map."""
    start: Start | None = None
    """The model that this one was fine-tuned from, if any."""
    tuning: Tuning | None = None
    never_held_out: tuple[Fingerprint, ...] = ()
    """Fingerprints of the pairs that every fold learned from, or the model that it started from."""
    unlabelled_fingerprints: tuple[Fingerprint, ...] = ()
    """Fingerprints of the photos that it learned from without an OCT. No fold left these out."""
    blur_curve: tuple[BlurFigures, ...]
    familiar: dict[str, tuple[float, float]]
    """The range of each measure of a crop's image quality among the training photos."""

    def __post_init__(self) -> None:
        super().__post_init__()
        others = () if self.method.paints else ("below", "above")
        wanted = {*stage_names(self.stages), *others}
        if not self.stages or set(self.outputs) - {"right_eye"} != wanted:
            raise ValueError("its outputs are not those of its stages")

    @property
    def method(self) -> Method:
        return Method(self.preprocessing, self.combine, self.target)

    @property
    def all_fingerprints(self) -> tuple[str, ...]:
        return *self.fingerprints, *self.never_held_out, *self.unlabelled_fingerprints
