"""Cut the photo and the map out of a report page, by rectangles that were marked on another."""

from dataclasses import dataclass

import numpy as np

from maculamap.arrays import Array
from maculamap.errors import MapError
from maculamap.macula.quality import judge_photo
from maculamap.oct.pictures import squared
from maculamap.oct.reports.page import MIN_SIDE_PX, REDUCED_PAGE_PX, Box, MarkedBox, ReportPage
from maculamap.photos.photo import Photo

MAX_SHIFT_SHARE = 0.02
"""How far a picture may move, as a share of its side: 0.14 mm of a 7 mm map."""
SLACK_PX = 2


@dataclass(frozen=True)
class PairBoxes:
    """Where a device's pages have the photo and the map."""

    photo: MarkedBox
    oct_map: MarkedBox

    @classmethod
    def on(cls, page: ReportPage, photo: Box, oct_map: Box) -> "PairBoxes":
        """Raises MapError, which says what to correct."""
        boxes = cls(MarkedBox.on(page, photo, "photo"), MarkedBox.on(page, oct_map, "map"))
        corners = np.array([photo.edges, oct_map.edges])
        if (corners[:, :2].max(axis=0) < corners[:, 2:].min(axis=0) - SLACK_PX).all():
            raise MapError("The two rectangles overlap.")
        if not (boxes.photo.picture and boxes.oct_map.picture):
            name = "map" if boxes.photo.picture else "photo"
            raise MapError(f"The {name}'s rectangle is largely paper or text.")
        map_rgb = boxes.cut(page)[1]
        try:
            squared(map_rgb)
        except MapError as error:
            raise MapError("The map's rectangle must hold its square, and no more.") from error
        return boxes

    def cut(self, page: ReportPage) -> tuple[Array, Array]:
        """The photo and the map. Raises MapError for another layout, where a name may lie there."""
        if not self.photo.has_shape_of(page):
            raise MapError("The page has another shape than the one that was marked.")
        photo, oct_map = _cut(page, self.photo, "photo"), _cut(page, self.oct_map, "map")
        if judge_photo(Photo.from_rgb(photo)):
            raise MapError("The photo's rectangle holds no colour fundus photo.")
        return photo, oct_map


def _cut(page: ReportPage, marked: MarkedBox, name: str) -> Array:
    box = marked.box_on(page)
    if min(box.width, box.height) < MIN_SIDE_PX:
        raise MapError(f"The page is too small: its {name} has under {MIN_SIDE_PX} px.")
    pixel = max(1, marked.scales(page)[0], max(page.width, page.height) / REDUCED_PAGE_PX)
    allowed_px = MAX_SHIFT_SHARE * max(box.width, box.height) + SLACK_PX * pixel
    if marked.picture_shift_px(page, box) > allowed_px:
        raise MapError(f"The page has another layout: its {name} is not where marked.")
    # A square that has moved shows other retina than the photo's rectangle does.
    if np.abs(marked.square_shift_px(page)).max() > allowed_px - pixel:
        raise MapError(f"The scanned square has moved: the {name} is not where marked.")
    return box.of(page.rgb).copy()
