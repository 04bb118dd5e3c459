"""The ways to look at an estimate. The strip, the 2D and 3D views and slides all show these."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from maculamap.arrays import Array
from maculamap.estimate.estimator import Estimate
from maculamap.estimate.maps import smooth_average_eye
from maculamap.estimate.model import Model
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Place
from maculamap.signs.names import Lesion
from maculamap.thickness.colours import INTERVAL_WIDTH, ColourScale, diverging
from maculamap.thickness.etdrs import EtdrsGrid
from maculamap.thickness.illustrations import NOTICE, illustrations
from maculamap.thickness.profiles import value_at
from maculamap_app.drawing.bullseye import Bullseye, bullseye_of
from maculamap_app.drawing.map_picture import (
    lesions_in,
    map_picture,
    surface_picture,
    vessels_in,
    with_hatching,
)
from maculamap_app.drawing.summary import Summary, summary_of

CHANGE = diverging(200, halfway_um=3)
DIFFERENCE = diverging(200, halfway_um=25)

INPUT, ESTIMATE, FROM_AVERAGE_EYE, WIDTH = "input", "estimate", "difference", "width"
PICTURE_PX = 384
"""A map's picture is at least this large, so that its lines are sharp."""
STAMP = "Estimate, not measured"
HARDLY_UM = 10.0
"""Two maps that differ by less than this everywhere look the same."""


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
    directions_eye: Eye | None
    """The eye that nasal and temporal are named by."""
    cautions: tuple[str, ...]
    eye: Eye | None = None
    """The eye that it is filed under."""
    summary: Summary | None = None
    hatched: Array | None = None
    job: str = ""
    """What it is or is for, in a few words."""
    model_label: str = ""
    """Names the model that made it, so that no view can put another model's name to it."""
    stamp: str = ""
    """The few words that its views carry in their own corner."""
    grid: EtdrsGrid | None = None
    bullseye: Bullseye | None = None
    """Its sector values. Only a map with intervals has any."""
    vessels: Callable[[], Array] | None = None
    """Gives the vessels of its photo, once they are wanted."""
    lesions: Callable[[], Mapping[Lesion, Array]] | None = None
    """Gives the masks of its lesions. A scene that may show no vessels shows none of these."""

    @cached_property
    def colours(self) -> Array:
        return self.surface_colours(PICTURE_PX)

    def surface_colours(self, size_px: int) -> Array:
        """The surface's picture as opaque RGBA, with contours, hatching, vessels and lesions."""
        if self.scale is None:
            return surface_picture(with_hatching(self.values, self.hatched))
        if self.vessels is None:
            return surface_picture(self.overlay(size_px))
        return surface_picture(
            self.overlay(size_px), self.vessels(), self.lesions and self.lesions()
        )

    def overlay(self, size_px: int = PICTURE_PX) -> Array:
        """The picture to lay over the photo, which has its own vessels."""
        if self.scale is None:
            return self.values
        return map_picture(self.values, self.scale, size_px, self.hatched)

    @cached_property
    def flat_colours(self) -> Array:
        return self.flat_picture(PICTURE_PX)

    def flat_picture(self, size_px: int) -> Array:
        """The picture for a 2D view, of at least this size, with faint vessels.

        A photo claims no thickness there, and so is left as it is.
        """
        if self.scale is None:
            return self.values
        vessels = self.vessels() if self.vessels else None
        return map_picture(self.values, self.scale, max(size_px, PICTURE_PX), self.hatched, vessels)

    @cached_property
    def thumbnail(self) -> Array:
        """The flat picture, no larger than its values."""
        if self.scale is None:
            return self.values
        return with_hatching(self.scale.paint(self.values), self.hatched, 0)

    def value_at(self, place: Place) -> float:
        """The value at a place, in a scene that has a scale."""
        return value_at(self.values, place)

    def anonymous(self) -> "Scene":
        """A copy without vessels or lesions, since faint writing would pass for them."""
        return replace(self, vessels=None)

    def draped(self, picture: Array) -> "Scene":
        return replace(self, values=picture, scale=None, bullseye=None)


def stage_key(number: int) -> str:
    return f"stage {number}"


def change_key(number: int) -> str:
    return f"change {number}"


OTHER_SCENES = {
    **{change_key(number): f"What stage {number} changes" for number in (1, 2, 3)},
    FROM_AVERAGE_EYE: "Thicker or thinner than an average eye",
    WIDTH: "Width of the 90% interval",
}
"""The titles, by ID, of the scenes that the View menu offers."""


def is_an_average(model: Model) -> bool:
    return model.map_is_mean and model.manifest.stages > 1


def stage_changes_um(estimate: Estimate) -> Array:
    """What each U-Net adds to the map before it. The first starts from the typical eye."""
    return np.diff(estimate.stages_um, axis=0, prepend=estimate.typical_eye_um[None])


def estimate_scene(estimate: Estimate, scale: ColourScale) -> Scene:
    model, macula, thickness_um = estimate.model, estimate.macula, estimate.thickness_um
    return Scene(
        title="Estimated thickness",
        short_title="Estimate",
        heights_um=thickness_um,
        values=thickness_um,
        scale=scale,
        field_mm=macula.field_mm,
        directions_eye=macula.directions_eye,
        cautions=(model.caveat,),
        eye=macula.eye,
        summary=summary_of(estimate),
        hatched=estimate.hatched,
        job="The stages' average" if is_an_average(model) else "The last stage",
        model_label=model.label,
        stamp=STAMP,
        grid=macula.grid,
        bullseye=bullseye_of(estimate),
        vessels=cache(partial(vessels_in, macula)),
        lesions=cache(partial(lesions_in, estimate)),
    )


def scenes_of(estimate: Estimate, scale: ColourScale) -> dict[str, Scene]:
    """An estimate's scenes by ID, in order. The strip has a tile for each as far as ESTIMATE."""
    itself = estimate_scene(estimate, scale)
    jobs = dict(enumerate(estimate.model.manifest.stage_captions, start=1))

    def scene(title: str, short_title: str, values: Array, **changes: Any) -> Scene:
        named = replace(itself, title=title, short_title=short_title, bullseye=None)
        return replace(named, values=values, **changes)

    stages, changes = {}, {}
    both_um = zip(estimate.stages_um, stage_changes_um(estimate), strict=True)
    for number, (stage_um, change_um) in enumerate(both_um, start=1):
        job, name = jobs.get(number, ""), f"Stage {number}"
        title = f"Network stage {number}: {job.lower()}".rstrip(": ")
        stages[stage_key(number)] = scene(title, name, stage_um, heights_um=stage_um, job=job)
        title = f"What stage {number} changes: {np.nanmean(abs(change_um)):.1f} µm on average"
        changes[change_key(number)] = scene(
            title, name, change_um, heights_um=stage_um, scale=CHANGE
        )
    seen, width_um = "What the network sees", estimate.high_um - estimate.low_um
    above_um = estimate.thickness_um - smooth_average_eye(estimate)
    return {
        INPUT: scene("Enhanced input", "Input", estimate.enhanced, scale=None, job=seen),
        **stages,
        ESTIMATE: itself,
        **changes,
        FROM_AVERAGE_EYE: scene(
            OTHER_SCENES[FROM_AVERAGE_EYE], "vs average", above_um, scale=DIFFERENCE
        ),
        WIDTH: scene(OTHER_SCENES[WIDTH], "Interval", width_um, scale=INTERVAL_WIDTH),
    }


def illustration_scene(title: str, scale: ColourScale) -> Scene:
    shape = illustrations()[title]
    heading = f"Illustration: {title}"
    return Scene(heading, title, shape, shape, scale, FIELD_MM, Eye.OD, (NOTICE,), Eye.OD)
