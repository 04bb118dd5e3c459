"""The ways to look at an estimate. The strip, the 2D and 3D views and the stage all show these."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from maculamap.arrays import Array, fill_blanks
from maculamap.estimate.estimator import Estimate
from maculamap.estimate.maps import smooth_template
from maculamap.macula.anatomy import FIELD_MM
from maculamap.photos.details import Eye
from maculamap.thickness.colours import INTERVAL_WIDTH, ColourScale, diverging
from maculamap.thickness.illustrations import NOTICE, illustrations

CHANGE = diverging(50, halfway_um=0.5)
DIFFERENCE = diverging(50, halfway_um=25)

INPUT, AVERAGE, FROM_AVERAGE_EYE, WIDTH = "input", "average", "difference", "width"


@dataclass(frozen=True, eq=False)
class Scene:
    """A relief, and what it is coloured with: values on a scale, or a picture. It names no one."""

    title: str
    short_title: str
    heights_um: Array
    values: Array
    scale: ColourScale | None
    """None where `values` is a picture."""
    field_mm: float
    eye: Eye | None
    cautions: tuple[str, ...]

    @cached_property
    def colours(self) -> Array:
        return self.scale.paint(self.values) if self.scale else self.values

    def draped(self, picture: Array) -> "Scene":
        return replace(self, values=picture, scale=None)


def stage_key(number: int) -> str:
    return f"stage {number}"


def change_key(number: int) -> str:
    return f"change {number}"


def scenes_of(estimate: Estimate, scale: ColourScale) -> dict[str, Scene]:
    macula, mean = estimate.macula, estimate.thickness_um
    cautions = (estimate.model.caveat, *estimate.warnings)

    def scene(
        title: str, short: str, heights: Array, values: Array, by: ColourScale | None
    ) -> Scene:
        return Scene(title, short, heights, values, by, macula.field_mm, macula.eye, cautions)

    scenes = {INPUT: scene("Enhanced input", "Input", mean, estimate.enhanced, None)}
    for number, stage in enumerate(estimate.stages_um, start=1):
        titles = f"Network stage {number}", f"Stage {number}"
        scenes[stage_key(number)] = scene(*titles, stage, stage, scale)
    scenes[AVERAGE] = scene("Estimated thickness", "Average", mean, mean, scale)
    changes = np.diff(estimate.stages_um, axis=0, prepend=estimate.typical_eye_um[None])
    for number, (stage, change) in enumerate(zip(estimate.stages_um, changes, strict=True), 1):
        size_um = np.nanmean(np.abs(change))
        titles = f"What stage {number} changes: {size_um:.1f} µm on average", f"Stage {number}"
        scenes[change_key(number)] = scene(*titles, stage, change, CHANGE)
    # The average eye's own speckle is not something that this photo contributed.
    average_eye = smooth_template(fill_blanks(estimate.average_eye_um, macula.patch.inside))
    difference, width = mean - average_eye, estimate.high_um - estimate.low_um
    scenes[FROM_AVERAGE_EYE] = scene(
        "Difference from the average eye", "vs average", mean, difference, DIFFERENCE
    )
    scenes[WIDTH] = scene("Width of the 90% interval", "90% width", mean, width, INTERVAL_WIDTH)
    return scenes


def illustration_scene(title: str, scale: ColourScale) -> Scene:
    shape = illustrations()[title]
    return Scene(f"Illustration: {title}", title, shape, shape, scale, FIELD_MM, Eye.OD, (NOTICE,))
