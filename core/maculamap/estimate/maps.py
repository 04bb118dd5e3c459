"""From the generator's raw output to thickness maps with a 90% interval."""

from dataclasses import dataclass

import cv2
import numpy as np

from maculamap.arrays import Array, blur
from maculamap.bundles.manifest import Calibration
from maculamap.estimate.enhancement import CROP_PX
from maculamap.estimate.outputs import Output
from maculamap.geometry.laterality import Eye
from maculamap.thickness.colours import MAX_THICKNESS_UM

PIT_SIGMA_PX, ELSEWHERE_SIGMA_PX = 1.5, 4.0
PIT_RADIUS_SHARE = 0.13


@dataclass(frozen=True)
class Templates:
    """What a model's training maps look like, before any photo is seen."""

    average_um: Array
    """The per-pixel median: the baseline that every error is compared with."""
    typical_right_um: Array
    """The same with left eyes mirrored first. The U-Nets estimate the difference from this.

    It is NaN where the OCT's scans did not reach, and so is every map.
    """

    def typical_um(self, right_eye_chance: float) -> Array:
        right = self.typical_right_um
        return right_eye_chance * right + (1 - right_eye_chance) * right[:, ::-1]


@dataclass(frozen=True)
class Maps:
    """128 by 128, oriented as the photo, in µm, and NaN where the photo has no retina."""

    stages_um: Array
    thickness_um: Array
    low_um: Array
    high_um: Array
    average_eye_um: Array
    typical_eye_um: Array
    """The average eye of this side, which the first U-Net starts from."""


def smooth_template(median_um: Array) -> Array:
    """A median of few maps is speckled. Only its pit is steep enough to need a light touch."""
    steps = np.linspace(-0.5, 0.5, len(median_um), dtype=np.float32)
    pit = np.exp(-((np.hypot(steps[:, None], steps) / PIT_RADIUS_SHARE) ** 4))
    fine, broad = blur(median_um, PIT_SIGMA_PX), blur(median_um, ELSEWHERE_SIGMA_PX)
    smooth: Array = pit * fine + (1 - pit) * broad
    return smooth


def compose_maps(
    output: Output,
    eyes: Templates,
    calibration: Calibration,
    inside: Array,
    pictured_eye: Eye | None,
) -> Maps:
    """`pictured_eye` is what the disc's place in the photo says; without it, the network judges."""
    chance = output.right_eye_chance if pictured_eye is None else float(pictured_eye is Eye.OD)
    blank = np.where(inside, np.float32(0), np.float32("nan"))
    typical = eyes.typical_um(chance) + blank
    base = typical if output.method.target == "um" else 0 * typical
    stages = _on_scale(np.stack([base + _enlarged(stage) for stage in output.stages_um]))
    thickness = stages.mean(axis=0) if output.method.map_is_mean else stages[-1]
    below, above = raw_reaches(output, calibration.stretch, calibration.stretch_from_um)
    return Maps(
        stages_um=stages,
        thickness_um=thickness,
        low_um=_on_scale(thickness - calibration.pixel.below * below),
        high_um=_on_scale(thickness + calibration.pixel.above * above),
        average_eye_um=eyes.average_um + blank,
        typical_eye_um=typical,
    )


def raw_reaches(output: Output, stretch: float, stretch_from_um: float) -> tuple[Array, Array]:
    """How far below and above the map the truth may lie, before calibration."""
    above = output.above_um * np.maximum(output.above_um / stretch_from_um, 1) ** stretch
    return np.maximum(_enlarged(output.below_um), 1), np.maximum(_enlarged(above), 1)


def _enlarged(values: Array) -> Array:
    """The network works at a coarser grid, because the data supports no finer detail."""
    linear = cv2.resize(values, (CROP_PX, CROP_PX), interpolation=cv2.INTER_LINEAR)
    cell_px = CROP_PX // len(values)
    return cv2.blur(linear, (cell_px | 1, cell_px | 1), borderType=cv2.BORDER_REFLECT)


def _on_scale(values_um: Array) -> Array:
    return np.clip(values_um, 0, MAX_THICKNESS_UM)
