"""The ways to look at an estimate. The strip, the 2D and 3D views and slides all show these."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from maculamap.arrays import Array
from maculamap.estimate.average_eye import smooth_average_eye
from maculamap.estimate.estimator import Estimate
from maculamap.estimate.model import Model
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Place
from maculamap.thickness.colours import INTERVAL_WIDTH, ColourScale, diverging
from maculamap.thickness.illustrations import NOTICE, illustrations
from maculamap_app.drawing.hatching import with_hatching
from maculamap_app.drawing.summary import Summary, summary_of

CHANGE = diverging(200, halfway_um=3)
DIFFERENCE = diverging(200, halfway_um=25)

INPUT, ESTIMATE, FROM_AVERAGE_EYE, WIDTH = "input", "estimate", "difference", "width"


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
    group: str = ""
    """The heading that its tile stands under in the strip."""
    job: str = ""
    """What a network stage is for, in two or three words."""
    model_label: str = ""
    """Names the model that made it, so that no view can put another model's name to it."""

    @cached_property
    def colours(self) -> Array:
        """The surface's picture, with its hatching."""
        return with_hatching(self._unhatched, self.hatched)

    @property
    def flat_colours(self) -> Array:
        """The picture for a 2D view. A photo claims no thickness there, and so is not hatched."""
        return self.colours if self.scale else self.values

    @cached_property
    def thumbnail(self) -> Array:
        """The flat picture, no larger than its values."""
        return with_hatching(self._unhatched, self.hatched, 0) if self.scale else self.values

    @property
    def _unhatched(self) -> Array:
        return self.scale.paint(self.values) if self.scale else self.values

    def value_at(self, place: Place) -> float:
        """The value at a place, in a scene that has a scale."""
        across, down = (int(part * len(self.values)) for part in place)
        return float(self.values[down, across])

    def draped(self, picture: Array) -> "Scene":
        return replace(self, values=picture, scale=None)


def stage_key(number: int) -> str:
    return f"stage {number}"


def is_an_average(model: Model) -> bool:
    return model.map_is_mean and model.manifest.stages > 1


def scenes_of(estimate: Estimate, scale: ColourScale) -> dict[str, Scene]:
    """An estimate's scenes by ID, in the order of the strip, which has a tile for each."""
    model, macula, thickness_um = estimate.model, estimate.macula, estimate.thickness_um
    outcome = "their average" if is_an_average(model) else "the estimate"
    whole = Scene(
        title="Estimated thickness",
        short_title="Average" if is_an_average(model) else "Estimate",
        heights_um=thickness_um,
        values=thickness_um,
        scale=scale,
        field_mm=macula.field_mm,
        directions_eye=macula.directions_eye,
        cautions=(model.caveat,),
        eye=macula.eye,
        summary=summary_of(estimate),
        hatched=estimate.hatched,
        group=f"Enhanced input, stages, and {outcome}",
        model_label=model.label,
    )
    return {
        INPUT: replace(
            whole.draped(estimate.enhanced), title="Enhanced input", short_title="Input"
        ),
        **_stages(estimate, whole),
        ESTIMATE: whole,
        **_changes(estimate, whole),
        **_what_the_photo_adds(estimate, whole),
    }


def illustration_scene(title: str, scale: ColourScale) -> Scene:
    shape = illustrations()[title]
    heading = f"Illustration: {title}"
    return Scene(heading, title, shape, shape, scale, FIELD_MM, Eye.OD, (NOTICE,), Eye.OD)


def _stages(estimate: Estimate, whole: Scene) -> dict[str, Scene]:
    jobs = dict(enumerate(estimate.model.manifest.stage_captions, start=1))
    return {
        stage_key(number): replace(
            whole,
            title=f"Network stage {number}: {jobs.get(number, '').lower()}".rstrip(": "),
            short_title=f"Stage {number}",
            job=jobs.get(number, ""),
            heights_um=stage_um,
            values=stage_um,
        )
        for number, stage_um in enumerate(estimate.stages_um, start=1)
    }


def _changes(estimate: Estimate, whole: Scene) -> dict[str, Scene]:
    changes_um = np.diff(estimate.stages_um, axis=0, prepend=estimate.typical_eye_um[None])
    return {
        f"change {number}": replace(
            whole,
            title=f"What stage {number} changes: {np.nanmean(abs(change_um)):.1f} µm on average",
            short_title=f"Stage {number}",
            heights_um=estimate.stages_um[number - 1],
            values=change_um,
            scale=CHANGE,
            group=f"Each stage's change: ±{CHANGE.limits_um[1]:g} µm, steep near 0",
        )
        for number, change_um in enumerate(changes_um, start=1)
    }


def _what_the_photo_adds(estimate: Estimate, whole: Scene) -> dict[str, Scene]:
    whole = replace(whole, group="What the photo adds")
    return {
        FROM_AVERAGE_EYE: replace(
            whole,
            title="Difference from the average eye",
            short_title="vs average",
            values=estimate.thickness_um - smooth_average_eye(estimate),
            scale=DIFFERENCE,
        ),
        WIDTH: replace(
            whole,
            title="Width of the 90% interval",
            short_title="90% width",
            values=estimate.high_um - estimate.low_um,
            scale=INTERVAL_WIDTH,
        ),
    }
