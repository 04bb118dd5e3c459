"""What a generator makes of a crop, in one form for every kind of generator."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from maculamap.arrays import Array, resize_square, to_uint8
from maculamap.bundles.manifest import Method
from maculamap.geometry.laterality import Eye
from maculamap.thickness.overlay import read_overlay

CLEAR_ASYMMETRY_UM = 60.0
READING_PX, READ_MAP_PX = 64, 32
"""A generated picture is read coarsely, because its finer detail is invented."""
PLAIN_OFFSET_UM = 40.0
"""A picture says nothing of its own uncertainty, so its interval is the same everywhere."""


@dataclass(frozen=True)
class Output:
    """A generator's coarse maps, before the typical eye is added and intervals are calibrated."""

    stages_um: Array
    """One map for each U-Net. `method` says whether they are differences from the typical eye."""
    below_um: Array
    above_um: Array
    """How far the truth may lie from the estimate."""
    right_eye_log_odds: float
    method: Method = field(default_factory=Method)
    picture: Array | None = None
    """The 8-bit heightmap, from a generator that paints one."""
    picture_scores: Array | None = None
    """The paper's metrics of that picture, where a run did not keep it."""
    lesion_density: Array | None = None
    """The share of the nearby retina that lesions cover, from a generator that follows the rule."""
    adaptation: Array | None = None
    """A fine-tuned model's correction for this photo: see `Adaptation.planes`."""
    doubt: float = 1.0
    """From 0 for an eye that may get the narrow interval, to 1 for one with a sign or a warning."""

    @property
    def map_um(self) -> Array:
        return np.asarray(self.stages_um.mean(0) if self.method.map_is_mean else self.stages_um[-1])

    @property
    def right_eye_chance(self) -> float:
        return 0.5 + math.tanh(self.right_eye_log_odds / 2) / 2

    @property
    def eye(self) -> Eye:
        """The eye that the network takes the photo for."""
        return Eye.OD if self.right_eye_chance >= 0.5 else Eye.OS

    def up_to(self, stages: int) -> "Output":
        """The output as if the generator ended after this many U-Nets."""
        return replace(self, stages_um=self.stages_um[:stages])

    def stage(self, index: int) -> "Output":
        """The output as if this U-Net were the only one."""
        return replace(self, stages_um=self.stages_um[[index]])


def right_eye_score(thickness_um: Array) -> float:
    """A map's laterality, from -1 for a left eye to 1 for a right.

    Nerve fibres thicken the retina towards the disc.
    """
    quarter = len(thickness_um) // 4
    band = thickness_um[quarter:-quarter]
    return math.tanh(float((band[:, -quarter:] - band[:, :quarter]).mean()) / CLEAR_ASYMMETRY_UM)


def read_pictures(stages: Sequence[Array], method: Method) -> Output:
    """The output that the paper's heightmap pictures, with levels from 0 to 1, amount to."""
    pictures = [to_uint8(255 * stage) for stage in stages]
    read_um = (read_overlay(resize_square(picture, READING_PX)) for picture in pictures)
    stages_um = np.stack([resize_square(one, READ_MAP_PX) for one in read_um])
    offset_um = np.full_like(stages_um[-1], PLAIN_OFFSET_UM)
    laterality = right_eye_score(stages_um[-1])
    return Output(stages_um, offset_um, offset_um, laterality, method, pictures[-1])
