"""Run a generator on a crop, and bring what it says into one form, whatever it was trained for."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from maculamap.arrays import Array, resize_square, to_uint8
from maculamap.bundles.manifest import Method
from maculamap.bundles.runners import Network, run_both
from maculamap.estimate.enhancement import enhance
from maculamap.photos.photo import Patch
from maculamap.thickness.overlay import read_overlay

TO_UNIT = np.float32(1 / 255)
READING_PX, READ_MAP_PX = 64, 32
"""A generated picture is read coarsely, because its finer detail is invented."""
PLAIN_REACH_UM = 40.0
CLEAR_ASYMMETRY_UM = 60.0


@dataclass(frozen=True)
class Output:
    channels: Array
    """Each stage in µm, the reaches below and above, and the log odds of a right eye.

    A generator of µm gives its stages as differences from the typical eye.
    """
    method: Method = field(default_factory=Method)
    picture: Array | None = None
    """The 8-bit heightmap, from a generator of pictures."""
    likeness: Array | None = None
    """Where a run did not keep that picture: the paper's metrics of it."""

    @property
    def stages_um(self) -> Array:
        return np.moveaxis(self.channels[..., :-3], -1, 0)

    @property
    def below_um(self) -> Array:
        return self.channels[..., -3]

    @property
    def above_um(self) -> Array:
        return self.channels[..., -2]

    @property
    def right_eye_chance(self) -> float:
        return 0.5 + math.tanh(float(self.channels[..., -1].mean()) / 2) / 2

    def up_to(self, stages: int) -> "Output":
        """As if the generator ended after this many U-Nets."""
        return Output(self.channels[..., [*range(stages), -3, -2, -1]], self.method)


def run_generator(network: Network, crop: Patch, method: Method) -> tuple[Array, Output]:
    """The enhanced crop, and what the generator made of it."""
    enhanced = enhance(crop, method.preprocessing)
    if method.target == "rgb":
        return enhanced, _read_pictures(to_uint8(255 * network(enhanced * TO_UNIT)), method)
    # Averaging with the mirror image's output makes a mirrored photo give the mirrored map.
    mirrored = enhance(Patch(cv2.flip(crop.rgb, 1), crop.inside[:, ::-1]), method.preprocessing)
    direct, from_mirror = run_both(network, enhanced * TO_UNIT, mirrored * TO_UNIT)
    from_mirror[..., -1] *= -1
    return enhanced, Output((direct + from_mirror) / 2, method)


def side_score(thickness_um: Array) -> float:
    """From -1 for a left eye to 1 for a right: nerve fibres thicken the retina towards the disc."""
    quarter = len(thickness_um) // 4
    band = thickness_um[quarter:-quarter]
    return math.tanh(float((band[:, -quarter:] - band[:, :quarter]).mean()) / CLEAR_ASYMMETRY_UM)


def _read_pictures(stacked: Array, method: Method) -> Output:
    """A picture says nothing of its own uncertainty, so its reaches are the same everywhere."""
    pictures = np.split(stacked, stacked.shape[-1] // 3, axis=-1)
    stages = [
        resize_square(read_overlay(resize_square(picture, READING_PX)), READ_MAP_PX)
        for picture in pictures
    ]
    rest = PLAIN_REACH_UM, PLAIN_REACH_UM, side_score(stages[-1])
    channels = np.dstack([*stages, *(np.full_like(stages[-1], value) for value in rest)])
    return Output(channels, method, pictures[-1].copy())
