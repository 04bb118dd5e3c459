"""From the generator's raw output to thickness maps with a 90% interval."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from maculamap.arrays import Array, blur, fill_blanks, filled, resize_square
from maculamap.bundles.manifest import Calibration
from maculamap.estimate import lesion_rule
from maculamap.estimate.adaptation import corrections_um
from maculamap.estimate.outputs import Output
from maculamap.geometry.grid import FIELD_MM, Grid
from maculamap.geometry.laterality import Eye
from maculamap.thickness.colours import MAX_THICKNESS_UM

PIT_SIGMA_PX, ELSEWHERE_SIGMA_PX = 1.5, 4.0
PIT_RADIUS_SHARE = 0.13
RING_RADII_MM = {"centre": (0, 0.5), "inner": (0.75, 1.3), "outer": (1.7, FIELD_MM)}
"""Where each ring's narrow offsets hold. Between these they blend."""
SCANNED_MM = (2.5, 3.2)
"""B-scans end at the first radius, so from there the narrow interval opens into the wide one."""


@dataclass(frozen=True)
class Templates:
    """The average and the typical eye of a model's training maps, which no photo changes."""

    average_um: Array
    """The per-pixel median: the baseline that every error is compared with."""
    typical_right_um: Array
    """The same with left eyes mirrored first. The U-Nets estimate the difference from this.

    It is NaN where the OCT's scans did not reach, and so is every map.
    """
    healthy_right_um: Array | None = None
    """The model's median map of right eyes without signs, where it saw enough of them.

    The typical eye is thinner, since most eyes that get an OCT are diseased.
    """

    @property
    def arrays(self) -> dict[str, Array]:
        return {name: values for name, values in vars(self).items() if values is not None}

    def without_blanks(self) -> "Templates":
        return Templates(**{name: filled(values) for name, values in self.arrays.items()})

    def typical_um(self, right_eye_chance: float) -> Array:
        return of_side(self.typical_right_um, right_eye_chance)

    def healthy_um(self, right_eye_chance: float) -> Array:
        """The healthy eye, or for a model without one the typical eye."""
        right = self.typical_right_um if self.healthy_right_um is None else self.healthy_right_um
        return of_side(right, right_eye_chance)


@dataclass(frozen=True)
class Maps:
    """Thickness maps in µm, oriented as the photo, and NaN where the photo has no retina."""

    grid: Grid
    stages_um: Array
    thickness_um: Array
    low_um: Array
    high_um: Array
    average_eye_um: Array
    typical_eye_um: Array
    """The average eye of this side, which the first U-Net starts from."""
    rise_um: Array
    """How far the map lies above the model's healthy eye. It is never negative."""
    rule_um: Array | None
    """What `lesion_rule` added, in a model that follows it."""


def smooth_template(median_um: Array) -> Array:
    """A median map without its speckle. Only its pit is steep enough to need a light touch."""
    steps = np.linspace(-0.5, 0.5, len(median_um), dtype=np.float32)
    pit = np.exp(-((np.hypot(steps[:, None], steps) / PIT_RADIUS_SHARE) ** 4))
    fine, broad = blur(median_um, PIT_SIGMA_PX), blur(median_um, ELSEWHERE_SIGMA_PX)
    smooth: Array = pit * fine + (1 - pit) * broad
    return smooth


def compose_maps(
    output: Output,
    templates: Templates,
    calibration: Calibration,
    inside: Array,
    pictured_eye: Eye | None,
    field_mm: float = FIELD_MM,
) -> Maps:
    """The maps of an output, on the templates' grid, and blank wherever it is not `inside`.

    `pictured_eye` is what the disc's place in the photo says; without it, the network judges.
    """
    grid = Grid(len(templates.average_um), field_mm)
    chance = output.right_eye_chance if pictured_eye is None else float(pictured_eye is Eye.OD)
    blank = np.where(inside, np.float32(0), np.float32("nan"))
    typical = templates.typical_um(chance) + blank
    base = 0 * typical if output.method.paints else typical
    stages = _on_scale(np.stack([base + _enlarged(stage, grid) for stage in output.stages_um]))
    thickness = stages.mean(axis=0) if output.method.map_is_mean else stages[-1]
    below, above = _calibrated_offsets(output, calibration, grid)
    healthy, density = templates.healthy_um(chance), output.lesion_density
    if density is None:
        rise, low = np.maximum(thickness - healthy, 0), thickness - below
    else:
        rise = lesion_rule.rule_rise_um(density, templates.typical_um(chance)) + blank
        low = thickness - rise - below
        if templates.healthy_right_um is not None:
            lift = lesion_rule.lift_um(density, healthy + rise - thickness)
            stages, thickness = _on_scale(stages + lift), _on_scale(thickness + lift)
    if output.adaptation is not None:
        planes = np.stack([resize_square(plane, grid.size_px) for plane in output.adaptation])
        change, further = corrections_um(planes, thickness - typical - rise, rise)
        stages, thickness = (_on_scale(one + change + further) for one in (stages, thickness))
        low, rise = thickness - below if density is None else low + change, rise + further
    high = thickness + above
    if density is not None:
        low, high = lesion_rule.raised_interval(thickness, low, high, rise, typical)
    return Maps(
        grid=grid,
        stages_um=stages,
        thickness_um=thickness,
        low_um=_on_scale(low),
        high_um=_on_scale(high),
        average_eye_um=templates.average_um + blank,
        typical_eye_um=typical,
        rise_um=np.maximum(thickness - healthy, 0),
        rule_um=None if density is None else rise,
    )


def _calibrated_offsets(output: Output, calibration: Calibration, grid: Grid) -> list[Array]:
    """The interval's reach below and above: wide with any doubt, and otherwise for screening."""
    below, above = interval_offsets(output, calibration, grid)
    wide = [calibration.pixel.below * below, calibration.pixel.above * above]
    if not calibration.screening_um or output.doubt == 1:
        return wide
    by_ring = tuple(calibration.screening_um[ring] for ring in RING_RADII_MM)
    narrow = _around_fovea(by_ring, grid.size_px)
    doubt = np.interp(Grid(grid.size_px).distances_mm(), SCANNED_MM, (output.doubt, 1))
    return [n + doubt.astype(np.float32) * (w - n) for w, n in zip(wide, narrow, strict=True)]


@lru_cache(maxsize=16)
def _around_fovea(by_ring: tuple[tuple[float, float], ...], size_px: int) -> Array:
    """Two maps that have these two values in each ring."""
    radii_mm, distances_mm = np.ravel(list(RING_RADII_MM.values())), Grid(size_px).distances_mm()
    at_radii = np.repeat(by_ring, 2, axis=0).T
    return np.array([np.interp(distances_mm, radii_mm, one) for one in at_radii], np.float32)


def interval_offsets(output: Output, calibration: Calibration, grid: Grid) -> tuple[Array, Array]:
    """How far below and above the map the truth may lie, before the calibration's factors."""
    stretch = np.maximum(output.above_um / calibration.stretch_from_um, 1) ** calibration.stretch
    below, above = (_enlarged(one, grid) for one in (output.below_um, output.above_um * stretch))
    return np.maximum(below, 1), np.maximum(above, 1)


def of_side(right_um: Array, right_eye_chance: float) -> Array:
    """A right eye's map, blended with its mirror image by the chance of a left eye."""
    return right_eye_chance * right_um + (1 - right_eye_chance) * right_um[:, ::-1]


def _enlarged(values: Array, grid: Grid) -> Array:
    """A network's map on this grid. Its own is coarser, because the data supports no more."""
    cell_px = grid.size_px // len(values) | 1
    linear = resize_square(values, grid.size_px)
    return cv2.blur(linear, (cell_px, cell_px), borderType=cv2.BORDER_REFLECT)


def _on_scale(values_um: Array) -> Array:
    return np.clip(values_um, 0, MAX_THICKNESS_UM)


def smooth_average_eye(maps: Maps) -> Array:
    """The average eye without the speckle of a median, which no model's map has."""
    known = np.isfinite(maps.average_eye_um)
    return np.where(known, smooth_template(fill_blanks(maps.average_eye_um, known)), np.nan)
