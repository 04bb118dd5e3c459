"""Load an encoder, and find the signs of a macula."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from maculamap.bundles.bundle import Bundle, open_bundle
from maculamap.bundles.runners import Network, load_network
from maculamap.errors import BundleError
from maculamap.geometry.laterality import Eye
from maculamap.macula.placement import Macula
from maculamap.photos.photo import Patch
from maculamap.signs.encoding import Encoding, encode, encoder_crop
from maculamap.signs.labels import LabelRules
from maculamap.signs.manifest import SignsManifest
from maculamap.signs.signs import Signs, read_signs
from maculamap_resources import SIGNS_MODEL


@dataclass(frozen=True, eq=False)
class SignsModel:
    """An encoder, ready to run, with its signs' thresholds and its measured figures."""

    bundle: Bundle[SignsManifest]
    network: Network

    @property
    def manifest(self) -> SignsManifest:
        return self.bundle.manifest

    @property
    def label_rules(self) -> LabelRules:
        """What its recipe took each finding of a dataset to mean."""
        try:
            return msgspec.convert(self.manifest.recipe.get("labels"), LabelRules)
        except msgspec.ValidationError as error:
            raise BundleError(f"The recipe in {self.bundle.folder} is damaged: {error}.") from error

    @property
    def card(self) -> str:
        """The model card, in Markdown."""
        return self.bundle.card

    def encode(self, crop: Patch, eye: Eye | None) -> Encoding:
        return encode(self.network, self.manifest.input_px, crop, eye)


def load_signs_model(folder: Path) -> SignsModel:
    bundle = open_bundle(folder, SignsManifest)
    return SignsModel(bundle, load_network(bundle))


@cache
def bundled_signs_model() -> SignsModel:
    return load_signs_model(SIGNS_MODEL)


def find_signs(macula: Macula | Patch) -> Signs:
    """The signs of a macula, or of a bare crop of the 7 mm around the fovea."""
    model = bundled_signs_model()
    if isinstance(macula, Patch):
        return read_signs(model.encode(macula, None), model.manifest.thresholds)
    encoding = model.encode(encoder_crop(macula), macula.pictured_eye)
    return read_signs(encoding, model.manifest.thresholds, macula.field_mm, macula.fovea_place)
