"""The pictures of a photo that a show may hold: pixels of the retina, and no writing."""

from dataclasses import dataclass

import cv2
import numpy as np
from PySide6.QtCore import QRectF

from maculamap.arrays import Array, blur, resize_square
from maculamap.estimate.estimator import Estimate
from maculamap.geometry.grid import Grid
from maculamap.geometry.shapes import Place
from maculamap.macula.placement import Macula
from maculamap_app.drawing.canvas import new_picture
from maculamap_app.drawing.marks import MarkStyle, draw_marks, marks_of
from maculamap_app.drawing.palette import SCREEN, VIEW_GROUND
from maculamap_app.exports.export_data import signs_within
from maculamap_app.presentation.kit import rgba_of

TEXTURE_PX, WHOLE_PX = 768, 896
STROKE_PX = 9
"""In the whole photo's pixels: bright lines up to this width are wiped out beyond the macula."""
DISC_RADIUS_MM = 1.0
UNLIT = 0.42
"""How bright the rest of the macula stays while its signs light up."""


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
    field, crop = (
        macula.photo.field_square,
        macula.photo.anonymous_patch(macula.crop, TEXTURE_PX, 1),
    )
    signs = signs_within(estimate.signs, crop.inside)
    marks = marks_of(signs)
    with new_picture(TEXTURE_PX, TEXTURE_PX, SCREEN) as canvas:
        box = QRectF(0, 0, TEXTURE_PX, TEXTURE_PX)
        masks = [mask for mask in signs.lesion_masks.values() if mask.any()]
        canvas.picture(box, _lit_at(crop.rgb, masks or list(signs.regions.values())))
        draw_marks(canvas, box, marks, TEXTURE_PX / 450)
        lit = canvas.pixels()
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
    plain = cv2.add(0 * rgba, tuple(rgba_of(VIEW_GROUND)))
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
