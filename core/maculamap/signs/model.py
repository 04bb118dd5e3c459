"""Run a signs network on a macula."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from maculamap.arrays import resize_square
from maculamap.bundles.bundle import Bundle, open_bundle
from maculamap.bundles.runners import Network, Tensors, load_network, run_both
from maculamap.errors import BundleError
from maculamap.macula.placement import Macula
from maculamap.photos.enhancement import TO_UNIT, enhance
from maculamap.photos.photo import Patch
from maculamap.signs.labels import LabelRules
from maculamap.signs.manifest import SignsManifest
from maculamap.signs.signs import Signs, read_signs
from maculamap_resources import SIGNS_MODEL


@dataclass(frozen=True, eq=False)
class SignsModel:
    """A signs network, ready to run, with its thresholds and its measured figures."""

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


def load_signs_model(folder: Path) -> SignsModel:
    bundle = open_bundle(folder, SignsManifest)
    return SignsModel(bundle, load_network(bundle))


@cache
def bundled_signs_model() -> SignsModel:
    return load_signs_model(SIGNS_MODEL)


def encoder_crop(macula: Macula, size_px: int) -> Patch:
    """The crop as the encoder takes it: from the reduced decode, wherever that is fine enough."""
    photo = macula.photo
    is_fine_enough = macula.crop.size_px >= size_px * photo.overview_reduction
    return photo.patch(macula.crop, size_px, finest=photo.overview_reduction if is_fine_enough else 1)


def find_signs(macula: Macula | Patch) -> Signs:
    """The signs of a macula, or of a bare crop of the 7 mm around the fovea."""
    model = bundled_signs_model()
    size_px, thresholds = model.manifest.input_px, model.manifest.thresholds
    if isinstance(macula, Patch):
        inside = resize_square(macula.inside.astype(np.float32), size_px) > 0.5
        crop = Patch(resize_square(macula.rgb, size_px), inside)
        return read_signs(run_signs_network(model.network, crop), thresholds, inside)
    crop = macula.patch_at(size_px)
    outputs = run_signs_network(model.network, crop)
    return read_signs(outputs, thresholds, crop.inside, macula.field_mm, macula.fovea_place)


def run_signs_network(network: Network, crop: Patch) -> Tensors:
    """The mean output for a crop and its mirror image, so that mirroring changes no sign."""
    mirrored = Patch(crop.rgb[:, ::-1].copy(), crop.inside[:, ::-1])
    own, other = run_both(network, *({"image": enhance(one) * TO_UNIT} for one in (crop, mirrored)))
    return {name: (own[name] + other[name]) / 2 for name in own}
