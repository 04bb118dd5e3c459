"""What a presentation shows of one slide: pixels of the retina, and nothing that names."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2

from maculamap.arrays import Array, resize_square
from maculamap.clinic.examination import examine_stored
from maculamap.clinic.store import Store
from maculamap.errors import PhotoError
from maculamap.estimate.model import Model
from maculamap.photos.patterns import NamePattern
from maculamap.photos.photo import Patch
from maculamap.thickness.colours import ColourScale
from maculamap.thickness.illustrations import illustrations
from maculamap_app.drawing.marks import marked_retina
from maculamap_app.drawing.oct_comparison import OctComparison, compare_with_oct
from maculamap_app.drawing.scenes import (
    ESTIMATE,
    INPUT,
    Scene,
    illustration_scene,
    is_an_average,
    scenes_of,
    stage_key,
)
from maculamap_app.exports.export_data import PICTURE_PX, signs_within
from maculamap_app.presentation.playlists import Slide

RISE_STARTS, RISE_ENDS, COLOUR_ENDS = 0.15, 0.7, 1.0
"""Shares of the opening: the flat photo rests, rises, and then takes on the map's colours."""


@dataclass(frozen=True)
class SlideContent:
    first: Scene
    later: tuple[Scene | OctComparison, ...] = ()
    photo: Array | None = None

    @property
    def steps(self) -> tuple[Scene | OctComparison, ...]:
        return self.first, *self.later

    def opening(self, progress: float) -> tuple[Scene, float]:
        """The first scene on its way in, and the share of its full height that it has reached."""
        scene = self.first
        height = _eased(progress, RISE_STARTS, RISE_ENDS)
        colour = _eased(progress, RISE_ENDS, COLOUR_ENDS)
        if self.photo is None or colour == 1:
            return scene, height
        painted = resize_square(scene.colours, len(self.photo))
        # The hatching comes in with the colours, so that the photo is first seen clear.
        blend = cv2.addWeighted(self.photo, 1 - colour, painted, colour, 0)
        return replace(scene.draped(blend), hatched=None), height


def load_slide(slide: Slide, store: Store, model: Model, scale: ColourScale) -> SlideContent | None:
    """A slide's scenes, or None for a photo that is gone or has no estimate."""
    if slide.kind == "illustration":
        is_known = slide.source in illustrations()
        return SlideContent(illustration_scene(slide.source, scale)) if is_known else None
    try:
        examination = examine_stored(Path(slide.source), store, NamePattern(), model)
    except PhotoError:
        return None
    if examination.estimate is None:
        return None
    crop, enhanced = examination.estimate.macula.crop, examination.estimate.enhanced
    inside = examination.photo.anonymous_patch(crop, len(enhanced)).inside
    scenes = scenes_of(examination.estimate, scale)
    stages = [scenes[stage_key(n + 1)] for n in range(len(examination.estimate.stages_um))]
    how = "the average of the stages" if is_an_average(model) else "the last stage"
    outcome = replace(scenes[ESTIMATE], title=f"The estimate: {how}")
    shown = examination.photo.anonymous_patch(crop, PICTURE_PX)
    photo = marked_retina(shown, signs_within(examination.estimate.signs, shown.inside))
    seen = scenes[INPUT].draped(Patch(enhanced, inside).retina)
    attached = examination.review.oct
    comparison = (
        [compare_with_oct(examination, attached, scenes[ESTIMATE], scale)] if attached else []
    )
    return SlideContent(
        scenes[ESTIMATE], (*(one.anonymous() for one in comparison), seen, *stages, outcome), photo
    )


def _eased(progress: float, start: float, end: float) -> float:
    share = min(max((progress - start) / (end - start), 0), 1)
    return share * share * (3 - 2 * share)
