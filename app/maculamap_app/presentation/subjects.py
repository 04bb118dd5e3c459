"""What a show holds of one macula: pictures, heights and words. Nothing in it names anyone."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from maculamap.arrays import Array
from maculamap.clinic.examination import Examination, examine, examine_stored
from maculamap.clinic.review import Review
from maculamap.clinic.store import Store
from maculamap.errors import RefusalError
from maculamap.estimate.estimator import Estimate
from maculamap.estimate.model import Model
from maculamap.geometry.grid import FIELD_MM
from maculamap.photos.patterns import NamePattern
from maculamap.photos.photo import Photo
from maculamap.photos.reading import load_photo
from maculamap.thickness.colours import OCT_COLOURS, ColourScale
from maculamap.thickness.illustrations import illustrations
from maculamap.thickness.surface import DEFAULT_EXAGGERATION
from maculamap_app.drawing.scenes import Scene, estimate_scene, illustration_scene
from maculamap_app.drawing.surface import Surface
from maculamap_app.presentation.pictures import TEXTURE_PX, PhotoPictures, pictures_of
from maculamap_app.presentation.playlists import SAMPLES, Slide
from maculamap_resources import DRAWN_SAMPLE_PHOTO, SAMPLE_PHOTO

SAME_PHOTO_LEVELS = 20
"""A copy of a sample differs by less, in every pixel of its thumbnail."""
DRAWN_LESIONS = "The lesions are drawn onto a healthy eye's photo. They are not a real disease."


class Origin(Enum):
    """Where a subject's photo or shape comes from."""

    PATIENT = auto()
    HEALTHY_SAMPLE = auto()
    DRAWN_SAMPLE = auto()
    ILLUSTRATION = auto()
    OCT = auto()


@dataclass(frozen=True)
class Setting:
    """What a show's slides are made with."""

    model: Model
    store: Store
    scale: ColourScale = OCT_COLOURS
    pattern: NamePattern = field(default_factory=NamePattern)

    def examine(self, path: Path) -> Examination:
        return examine_stored(path, self.store, self.pattern, self.model)


@dataclass(frozen=True, eq=False)
class Subject:
    """One macula, ready to paint."""

    origin: Origin
    label: str
    surface: Surface
    colours: Array
    """The map's picture, with its contours, hatching, vessels and lesions."""
    bounds_um: tuple[Array, Array] | None = None
    """The ends of the 90% interval."""
    pictures: PhotoPictures | None = None

    @property
    def scene(self) -> Scene:
        return self.surface.scene

    @property
    def alert(self) -> str:
        """What is said wherever it shows: that it is drawn, or what is wrong with its photo."""
        if self.origin is Origin.DRAWN_SAMPLE:
            return DRAWN_LESIONS
        return self.scene.summary.warnings if self.scene.summary else ""

    @property
    def width_mm(self) -> float:
        return float(self.scene.field_mm * np.ptp(np.array(self.surface.footprint)[:, 0]))

    @property
    def is_hatched(self) -> bool:
        return self.scene.hatched is not None and bool(self.scene.hatched.any())


def load_subject(slide: Slide, setting: Setting) -> tuple[Subject, Examination | None]:
    """A slide's first macula. Raises MaculaMapError for a photo that is gone or has no estimate."""
    if slide.kind == "illustration" and slide.source in illustrations():
        scene = illustration_scene(slide.source, setting.scale)
        return subject_of(Origin.ILLUSTRATION, f"Drawing: {slide.source.lower()}", scene), None
    if slide.kind == "sample" and slide.source in SAMPLES:
        examination = examine(SAMPLES[slide.source], Review(), setting.model)
    else:
        examination = setting.examine(Path(slide.source))
    if examination.estimate is None:
        raise RefusalError(examination.refusal)
    return _estimated(examination.estimate, _origin_of(examination.source), setting), examination


def subject_of(origin: Origin, label: str, scene: Scene) -> Subject:
    """Whatever a map's width, 1 µm is as high on screen, so that all stand on one scale."""
    surface = Surface(scene, DEFAULT_EXAGGERATION * scene.field_mm / FIELD_MM)
    return Subject(origin, label, surface, scene.surface_colours(TEXTURE_PX))


def _estimated(estimate: Estimate, origin: Origin, setting: Setting) -> Subject:
    label = estimate.signs.headline
    if origin is Origin.DRAWN_SAMPLE:
        label = f"Drawn lesions · {label}"
    subject = subject_of(origin, label, estimate_scene(estimate, setting.scale))
    bounds_um = estimate.low_um, estimate.high_um
    return replace(subject, bounds_um=bounds_um, pictures=pictures_of(estimate))


def _origin_of(photo: Photo) -> Origin:
    """The samples are known by their pixels, since a copy loses its label with its corners."""
    own = likeness_of(photo)
    alike = (origin for origin, sample in _samples().items() if are_alike(own, sample))
    return next(alike, Origin.PATIENT)


def are_alike(first: Array, second: Array) -> bool:
    return cv2.norm(first, second, cv2.NORM_INF) < SAME_PHOTO_LEVELS


def likeness_of(photo: Photo) -> Array:
    """A small picture, in which copies of one photo hardly differ."""
    return cv2.resize(photo.thumbnail, (64, 64), interpolation=cv2.INTER_AREA)


@cache
def _samples() -> dict[Origin, Array]:
    paths = {Origin.DRAWN_SAMPLE: DRAWN_SAMPLE_PHOTO, Origin.HEALTHY_SAMPLE: SAMPLE_PHOTO}
    return {origin: likeness_of(load_photo(path)) for origin, path in paths.items()}
