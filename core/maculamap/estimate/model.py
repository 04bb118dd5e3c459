"""A thickness model, ready to run, and what it says about itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from maculamap.arrays import Array
from maculamap.bundles.bundle import Bundle, open_bundle
from maculamap.bundles.figures import ThicknessFigures
from maculamap.bundles.manifest import (
    ADAPTATION_FILE,
    ENCODER_FILE,
    LITERT_FILE,
    TEMPLATES_FILE,
    ThicknessManifest,
)
from maculamap.bundles.runners import Network, Tensors, load_network
from maculamap.errors import BundleError
from maculamap.estimate.adaptation import Adaptation
from maculamap.estimate.cues import LESIONS, PLACES
from maculamap.estimate.generator import Generator
from maculamap.estimate.maps import Templates
from maculamap.geometry.grid import Grid
from maculamap.macula.quality import ImageQuality
from maculamap.signs.model import bundled_signs_model
from maculamap.signs.names import FEATURES, Lesion
from maculamap_resources import THICKNESS_MODEL

BUNDLED = "bundled"
AN_ESTIMATE = "Estimate from a photo, not a measurement. Research use only."
LOST = "In testing, this model did no better than a guess that ignores the photo."
OLD_FIGURES = (
    "Its figures predate the new outlines of lesions, which came with version 0.5, and have not "
    "been measured again."
)
UNNAMED_DEVICE = "not stated"


@dataclass(frozen=True, eq=False)
class Model:
    """A thickness model's bundle, with its generator loaded."""

    bundle: Bundle[ThicknessManifest]
    generator: Generator
    templates: Templates

    def __reduce__(self) -> tuple[Callable[..., "Model"], tuple[object, ...]]:
        """A pickle leaves the network out, so an estimate opens where its model is missing."""
        generator = replace(
            self.generator,
            network=_NetworkOnDisk(self.bundle, LITERT_FILE),
            own_encoder=self.generator.own_encoder and _NetworkOnDisk(self.bundle, ENCODER_FILE),
        )
        return Model, (self.bundle, generator, self.templates)

    @property
    def manifest(self) -> ThicknessManifest:
        return self.bundle.manifest

    @property
    def grid(self) -> Grid:
        """The grid of its maps."""
        return Grid(len(self.templates.average_um), self.manifest.field_mm)

    @property
    def map_is_mean(self) -> bool:
        """Whether the map is the mean of the stages, or the last of them."""
        return self.manifest.method.map_is_mean

    @property
    def lost_to_average_eye(self) -> bool:
        """Whether its error in testing was no lower than that of ignoring the photo."""
        return self.manifest.figures.error.lost_to_average_eye

    @property
    def card(self) -> str:
        """The model card, in Markdown."""
        return f"**{OLD_FIGURES}**\n\n" * self._has_old_figures + self.bundle.card

    @property
    def _has_old_figures(self) -> bool:
        return self.manifest.format_version <= 3

    @property
    def label(self) -> str:
        return f"Model: {' '.join(self.manifest.name.split())}"

    @property
    def caveat(self) -> str:
        return caveat(self.manifest.figures)

    @property
    def learned_from(self) -> str:
        """A sentence on the OCT whose thickness it estimates."""
        device = self.manifest.oct_device
        named = "an unnamed OCT" if device == UNNAMED_DEVICE else f"a {device}"
        return f"The model learned from scans made on {named}."

    @property
    def error_summary(self) -> str:
        figures = self.manifest.figures
        return (
            f"On {figures.patients} patients that it had not seen, the model was off by "
            f"{figures.error.model_um:.0f} µm on average; a guess that ignores the "
            f"photo, by {figures.error.average_eye_um:.0f} µm. {misses(figures)} "
            f"{self.learned_from}"
        ) + f" {OLD_FIGURES}" * self._has_old_figures

    def unfamiliar_measures(self, quality: ImageQuality) -> set[str]:
        """The measures of a crop that lie outside the range of the training photos."""
        ranges = self.manifest.familiar.items()
        return {name for name, (low, high) in ranges if not low <= getattr(quality, name) <= high}


@dataclass(frozen=True)
class _NetworkOnDisk:
    """A bundle's network, which is loaded when it is first run."""

    bundle: Bundle[ThicknessManifest]
    file: str

    def __call__(self, inputs: Mapping[str, Array]) -> Tensors:
        return self._loaded(inputs)

    @cached_property
    def _loaded(self) -> Network:
        return load_network(self.bundle, self.file)


def caveat(figures: ThicknessFigures) -> str:
    """The line that goes with every view and picture of a map."""
    lost = f" {LOST}" if figures.error.lost_to_average_eye else ""
    return f"{AN_ESTIMATE} It can miss swelling.{lost}"


def misses(figures: ThicknessFigures) -> str:
    """A sentence on the thickened maculae that a model was tested on."""
    missed, tested = figures.thickened_maculae_missed, figures.thickened_maculae
    if not tested:
        return "It was never tested on a thickened macula."
    return f"In testing it missed {missed} of {tested} thickened maculae."


def model_folder(model: str | Path) -> Path:
    return THICKNESS_MODEL if model == BUNDLED else Path(model)


def load_model(model: str | Path = BUNDLED) -> Model:
    bundle = open_bundle(model_folder(model), ThicknessManifest)
    manifest, inputs = bundle.manifest, bundle.manifest.inputs
    if set(inputs) - {"image"} not in (set(), set(Lesion), {FEATURES, LESIONS, PLACES}):
        raise BundleError(f"The model in {bundle.folder} takes inputs that this version lacks.")
    is_adapted, encoder = (
        ADAPTATION_FILE in manifest.checksums,
        manifest.checksums.get(ENCODER_FILE),
    )
    is_other_encoder = encoder and encoder != bundled_signs_model().manifest.checksums[LITERT_FILE]
    generator = Generator(
        load_network(bundle),
        manifest.method,
        manifest.stages,
        manifest.input_px,
        is_encoded=FEATURES in inputs,
        own_encoder=load_network(bundle, ENCODER_FILE) if is_other_encoder else None,
        lesions_px=inputs[Lesion.EXUDATES].shape[0] if Lesion.EXUDATES in inputs else None,
        adaptation=Adaptation(**bundle.arrays(ADAPTATION_FILE)) if is_adapted else None,
    )
    return Model(bundle, generator, Templates(**bundle.arrays(TEMPLATES_FILE)))
