"""What a show holds of one macula: pictures, heights and words. Nothing in it names anyone."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PySide6.QtCore import QRectF

from maculamap.arrays import Array, blur, resize_square
from maculamap.clinic.examination import Examination, examine, examine_stored
from maculamap.clinic.review import Review
from maculamap.clinic.store import Store
from maculamap.errors import RefusalError
from maculamap.estimate.estimator import Estimate
from maculamap.estimate.model import Model
from maculamap.geometry.grid import FIELD_MM, Grid
from maculamap.geometry.shapes import Place
from maculamap.macula.placement import Macula
from maculamap.photos.patterns import NamePattern
from maculamap.photos.photo import Photo
from maculamap.photos.reading import load_photo
from maculamap.thickness.colours import OCT_COLOURS, ColourScale
from maculamap.thickness.illustrations import illustrations
from maculamap.thickness.surface import DEFAULT_EXAGGERATION
from maculamap_app.drawing.map_picture import signs_within
from maculamap_app.drawing.marks import MarkStyle, marks_of, with_marks
from maculamap_app.drawing.palette import VIEW_GROUND
from maculamap_app.drawing.scenes import Scene, estimate_scene, illustration_scene
from maculamap_app.drawing.surface import Surface
from maculamap_app.presentation.playlists import SAMPLES, Slide
from maculamap_resources import DRAWN_SAMPLE_PHOTO, SAMPLE_PHOTO

TEXTURE_PX, WHOLE_PX = 768, 896
STROKE_PX = 9
"""In the whole photo's pixels: bright lines up to this width are wiped out beyond the macula."""
DISC_RADIUS_MM = 1.0
UNLIT = 0.42
"""How bright the rest of the macula stays while its signs light up."""
SAME_PHOTO_LEVELS = 20
"""A copy of a sample differs by less, in every pixel of its thumbnail."""
DRAWN_LESIONS = "The lesions are drawn onto a healthy eye's photo. They are not a real disease."


@dataclass(frozen=True, eq=False)
class PhotoPictures:
    """A photo's pictures as opaque RGBA. All but `whole` show the crop."""

    whole: Array
    crop_in_whole: QRectF
    """In fractions of the whole picture's side, as the two landmarks are."""
    fovea: Place | None
    disc: Place | None
    crop: Array
    enhanced: Array
    signs: Array
    legend: tuple[MarkStyle, ...]


def pictures_of(estimate: Estimate) -> PhotoPictures:
    macula = estimate.macula
    field = macula.photo.field_square
    crop = macula.photo.anonymous_patch(macula.crop, TEXTURE_PX, 1)
    signs = signs_within(estimate.signs, crop.inside)
    marks = marks_of(signs)
    lit = with_marks(_lit_at(crop.rgb, [mark.mask for mark in marks]), marks)
    # Blanked before it is enlarged, which would spread the hidden pixels into the shown ones.
    seen = macula.photo.anonymous_patch(macula.crop, len(estimate.enhanced), 1).inside
    enhanced = cv2.resize(
        estimate.enhanced * seen[..., None], crop.inside.shape, interpolation=cv2.INTER_CUBIC
    )
    side = macula.crop.size_px / field.size_px
    return PhotoPictures(
        whole=_whole_photo(macula),
        crop_in_whole=QRectF(*field.fractions_of(macula.crop.corner), side, side),
        fovea=macula.fovea and field.fractions_of(macula.fovea),
        disc=macula.disc and field.fractions_of(macula.disc),
        crop=on_ground(crop.rgb, crop.inside),
        enhanced=on_ground(enhanced, crop.inside),
        signs=on_ground(lit, crop.inside),
        legend=tuple(mark.style for mark in marks),
    )


def on_ground(rgb: Array, shown: Array) -> Array:
    """Opaque RGBA in which whatever is not `shown` has the ground's colour. Edges fade inwards."""
    rgba = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)
    if shown.all():
        return rgba
    reach = len(rgb) // 80 | 1
    cover = np.clip(2 * cv2.blur(shown.astype(np.float32), (reach, reach)) - 1, 0, 1) * shown
    plain = cv2.add(0 * rgba, (*bytes.fromhex(VIEW_GROUND[1:]), 255))
    return cv2.blendLinear(rgba, plain, cover, 1 - cover)


def _lit_at(rgb: Array, masks: list[Array]) -> Array:
    if not masks:
        return rgb
    glow = np.clip(3 * blur(np.any(masks, axis=0).astype(np.float32), len(masks[0]) / 90), 0, 1)
    glow = resize_square(glow, len(rgb))
    bright, dim = (cv2.convertScaleAbs(rgb, alpha=gain) for gain in (1.1, UNLIT))
    return cv2.blendLinear(bright, dim, glow, 1 - glow)


def _whole_photo(macula: Macula) -> Array:
    """The photographed circle. Beyond macula and disc, a short name may have gone undetected.

    Cameras write in bright ink and vessels are dark, so an opening removes one and keeps the other.
    """
    field = macula.photo.field_square
    patch = macula.photo.anonymous_patch(field, WHOLE_PX, 1)
    px_per_mm = macula.crop.size_px / macula.field_mm * WHOLE_PX / field.size_px
    kept: Array = np.zeros(patch.inside.shape, np.float32)
    for point, radius_mm in (
        (macula.crop.centre, macula.field_mm / 2),
        (macula.disc, DISC_RADIUS_MM),
    ):
        if point:
            centre = [round(WHOLE_PX * part) for part in field.fractions_of(point)]
            cv2.circle(kept, centre, round(radius_mm * px_per_mm), (1,), cv2.FILLED)
    kept = cv2.blur(kept, (21, 21))
    brush = np.ones((STROKE_PX, STROKE_PX), np.uint8)
    wiped = cv2.blur(cv2.morphologyEx(patch.rgb, cv2.MORPH_OPEN, brush), (3, 3))
    # The aperture's own outline is coarse, and a circle just inside it is not.
    round_part = patch.inside & (Grid(WHOLE_PX, 2).distances_mm() < 0.985)
    return on_ground(cv2.blendLinear(patch.rgb, wiped, kept, 1 - kept), round_part)


class SubjectKind(Enum):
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

    kind: SubjectKind
    label: str
    surface: Surface
    bounds_um: tuple[Array, Array] | None = None
    """The ends of the 90% interval."""
    pictures: PhotoPictures | None = None

    @property
    def scene(self) -> Scene:
        return self.surface.scene

    @property
    def alert(self) -> str:
        """What is said wherever it shows: that it is drawn, or what is wrong with its photo."""
        if self.kind is SubjectKind.DRAWN_SAMPLE:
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
        return subject_of(SubjectKind.ILLUSTRATION, f"Drawing: {slide.source.lower()}", scene), None
    if slide.kind == "sample" and slide.source in SAMPLES:
        examination = examine(SAMPLES[slide.source], Review(), setting.model)
    else:
        examination = setting.examine(Path(slide.source))
    if examination.estimate is None:
        raise RefusalError(examination.refusal)
    return _estimated(examination.estimate, _kind_of(examination.source), setting), examination


def subject_of(kind: SubjectKind, label: str, scene: Scene) -> Subject:
    """A subject whose exaggeration makes 1 µm equally high on screen, whatever its map's width."""
    surface = Surface(scene, DEFAULT_EXAGGERATION * scene.field_mm / FIELD_MM, TEXTURE_PX)
    _ = surface.colours  # It is painted here, so that the window's thread need not.
    return Subject(kind, label, surface)


def _estimated(estimate: Estimate, kind: SubjectKind, setting: Setting) -> Subject:
    label = estimate.signs.headline
    if kind is SubjectKind.DRAWN_SAMPLE:
        label = f"Drawn lesions · {label}"
    subject = subject_of(kind, label, estimate_scene(estimate, setting.scale))
    bounds_um = estimate.low_um, estimate.high_um
    return replace(subject, bounds_um=bounds_um, pictures=pictures_of(estimate))


def _kind_of(photo: Photo) -> SubjectKind:
    """The samples are known by their pixels, since a copy loses its label with its corners."""
    own = likeness_of(photo)
    alike = (kind for kind, sample in _samples().items() if are_alike(own, sample))
    return next(alike, SubjectKind.PATIENT)


def are_alike(first: Array, second: Array) -> bool:
    return cv2.norm(first, second, cv2.NORM_INF) < SAME_PHOTO_LEVELS


def likeness_of(photo: Photo) -> Array:
    """A small picture, in which copies of one photo hardly differ."""
    return cv2.resize(photo.thumbnail, (64, 64), interpolation=cv2.INTER_AREA)


@cache
def _samples() -> dict[SubjectKind, Array]:
    paths = {SubjectKind.DRAWN_SAMPLE: DRAWN_SAMPLE_PHOTO, SubjectKind.HEALTHY_SAMPLE: SAMPLE_PHOTO}
    return {kind: likeness_of(load_photo(path)) for kind, path in paths.items()}
