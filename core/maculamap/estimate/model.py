"""A thickness model, ready to run, and what it says about itself."""

from dataclasses import dataclass
from pathlib import Path

from maculamap.arrays import Array
from maculamap.bundles.bundle import Bundle, open_bundle
from maculamap.bundles.figures import ThicknessFigures
from maculamap.bundles.manifest import CARD_FILE, EYES_FILE, ThicknessManifest
from maculamap.bundles.runners import Device, Network, load_network
from maculamap.estimate.maps import Templates
from maculamap.estimate.outputs import Output, run_generator
from maculamap.macula.measures import ImageQuality
from maculamap.photos.photo import Patch
from maculamap_resources import THICKNESS_MODEL

BUNDLED = "bundled"
AN_ESTIMATE = "Estimate from a photo, not a measurement. Research use only."
LOST = "lost to the average eye"


@dataclass(frozen=True, eq=False)
class Model:
    bundle: Bundle[ThicknessManifest]
    network: Network
    eyes: Templates

    @property
    def manifest(self) -> ThicknessManifest:
        return self.bundle.manifest

    @property
    def map_is_mean(self) -> bool:
        """Of the stages. Otherwise the map is the last of them."""
        return self.manifest.method.map_is_mean

    def run(self, crop: Patch) -> tuple[Array, Output]:
        """The enhanced crop, and what the generator made of it."""
        return run_generator(self.network, crop, self.manifest.method)

    @property
    def card(self) -> str:
        """The model card, in Markdown."""
        return (self.bundle.folder / CARD_FILE).read_text("utf-8", errors="replace")

    @property
    def label(self) -> str:
        return f"Model: {' '.join(self.manifest.name.split())}"

    @property
    def caveat(self) -> str:
        return caveat(self.manifest.figures)

    @property
    def error_summary(self) -> str:
        figures = self.manifest.figures
        return (
            f"On {figures.patients} patients that it had not seen, the model was off by "
            f"{figures.error.model_um:.0f} µm on average; the average eye, which ignores the "
            f"photo, by {figures.error.average_eye_um:.0f} µm. "
            f"OCT device: {self.manifest.oct_device}."
        )

    def is_familiar_with(self, look: ImageQuality) -> bool:
        ranges = self.manifest.familiar
        return all(low <= getattr(look, name) <= high for name, (low, high) in ranges.items())


def caveat(figures: ThicknessFigures) -> str:
    """The line that goes with every view and picture of a map."""
    tested = (
        f"In testing it missed {figures.thickened_maculae_missed} "
        f"of {figures.thickened_maculae} thickened maculae."
        if figures.thickened_maculae
        else "It was never tested on a thickened macula."
    )
    lost = "" if figures.error.gain_percent.value > 0 else f" This model {LOST}."
    return f"{AN_ESTIMATE} {tested}{lost}"


def model_folder(model: str | Path) -> Path:
    return THICKNESS_MODEL if model == BUNDLED else Path(model)


def load_model(model: str | Path = BUNDLED, device: str = Device.AUTO) -> Model:
    bundle = open_bundle(model_folder(model), ThicknessManifest)
    return Model(
        bundle, load_network(bundle, Device(device)), Templates(**bundle.arrays(EYES_FILE))
    )
