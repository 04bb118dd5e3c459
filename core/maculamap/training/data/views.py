"""A crop as the frozen encoder sees it through several cameras, which a generator learns from."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from maculamap.arrays import Array, fill_blanks, resize_square
from maculamap.bundles.runners import Tensors
from maculamap.estimate.cues import LESIONS, cues_of
from maculamap.geometry.laterality import Eye
from maculamap.photos.photo import Patch
from maculamap.signs.model import bundled_signs_model
from maculamap.signs.names import FEATURES
from maculamap.signs.signs import sign_margins
from maculamap.training.data.cameras import through_another_camera
from maculamap.training.recipes.thickness import INPUT_PX

TURN_DEGREES, ZOOM, SHIFT = 3.0, 0.025, 0.012
"""The spread of a view's place, which is about that of the finder's crops of one eye."""


@dataclass(frozen=True)
class Views:
    """The `cues_of` a right eye, stacked in 16 bits. The first view is the crop as it is."""

    image: Array
    """The enhanced crop, for the discriminator."""
    features: Array
    lesions: Array
    has_sign: bool

    def cues(self, view: int | None = None) -> Tensors:
        """The cues of one view, or else their mean, which depends least on the camera."""
        stacks = {FEATURES: self.features, LESIONS: self.lesions}
        if view is None:
            return {name: one.mean(axis=0, dtype=np.float32) for name, one in stacks.items()}
        return {name: one[view].astype(np.float32) for name, one in stacks.items()}


def views_of(crop: Patch, eye: Eye | None, count: int, rng: Generator) -> Views:
    """Every other view is encoded upside down, and then turned back."""
    model = bundled_signs_model()
    plain = model.encode(crop, eye)
    cues, rgb = [cues_of(plain.outputs)], fill_blanks(crop.rgb, crop.inside)
    for view in range(1, count):
        rows = np.s_[:: -1 if view % 2 else 1]
        varied = Patch(_varied(rgb[rows], rng), np.ones_like(crop.inside))
        cues.append(
            {n: one[rows] for n, one in cues_of(model.encode(varied, plain.eye).outputs).items()}
        )
    return Views(
        resize_square(plain.enhanced, INPUT_PX),
        np.array([one[FEATURES] for one in cues], np.float16),
        np.array([one[LESIONS] for one in cues], np.float16),
        max(sign_margins(plain.outputs, model.manifest.thresholds).values()) > 0,
    )


def _varied(rgb: Array, rng: Generator) -> Array:
    size_px = len(rgb)
    middle = ((size_px - 1) / 2,) * 2
    matrix = cv2.getRotationMatrix2D(middle, rng.normal(0, TURN_DEGREES), rng.normal(1, ZOOM))
    matrix[:, 2] = matrix[:, 2] + rng.normal(0, SHIFT * size_px, 2)
    moved = cv2.warpAffine(rgb, matrix, (size_px, size_px), borderMode=cv2.BORDER_REFLECT)
    return through_another_camera(moved, rng, rng.uniform(0.05, 0.35))
