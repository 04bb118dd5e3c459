"""A report page as pixels, the pictures and outlines on it, and rectangles marked on it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from maculamap.arrays import Array, brightest
from maculamap.errors import MapError

MIN_SIDE_PX = 32
REDUCED_PAGE_PX = 1200
INK_LEVEL = 12
"""How far ink differs from the paper's colour."""
MIN_PICTURE_PX = 13
"""The thinnest picture on the reduced page. Whatever is thinner is a line or a letter."""
MAX_SHAPE_CHANGE = 0.015
OUTLINE_SLACK_SHARE = 0.04
"""How far a marked rectangle may be from the outline that it follows."""
MIN_OUTLINE_STEP = 6.0
"""The mean step in levels across a side of a square, for it to count as drawn."""
MIN_PICTURE_SHARE = 0.5
"""How much of a rectangle must be picture. On a black page, a whole photo is only its circle."""
SNAP_SHARE, FRAME_SHARE = 0.008, 0.003
"""How far a dragged side may jump to an edge, and the boldest frame, as shares of the page."""
MIN_EDGE_STEP = 20
"""The usual step in levels across a side, for it to count as an edge."""


class Box(NamedTuple):
    """A rectangle in a page's pixels, from its upper left corner."""

    x: int
    y: int
    width: int
    height: int

    @property
    def edges(self) -> Array:
        return np.array([self.x, self.y, self.x + self.width, self.y + self.height])

    def scaled(self, across: float, down: float) -> "Box":
        left, top, right, bottom = np.rint(self.edges * ([across, down] * 2)).astype(int).tolist()
        return Box(left, top, right - left, bottom - top)

    def of(self, pixels: Array) -> Array:
        return pixels[self.y : self.y + self.height, self.x : self.x + self.width]


@dataclass(frozen=True, eq=False)
class ReportPage:
    rgb: Array

    @property
    def width(self) -> int:
        return int(self.rgb.shape[1])

    @property
    def height(self) -> int:
        return len(self.rgb)

    def holds(self, box: Box) -> bool:
        return bool(((box.edges >= 0) & (box.edges <= [self.width, self.height] * 2)).all())

    def picture_under(self, box: Box) -> Box | None:
        """The outline of the picture that fills most of a rectangle, if one does."""
        labels, outlines = self._pictures
        across, down = labels.shape[1] / self.width, len(labels) / self.height
        small = box.scaled(across, down)
        inside = small._replace(width=max(small.width, 1), height=max(small.height, 1)).of(labels)
        if not inside.size or np.mean(inside > 0) < MIN_PICTURE_SHARE:
            return None
        commonest = np.bincount(inside[inside > 0]).argmax()
        return Box(*outlines[commonest, :4].tolist()).scaled(1 / across, 1 / down)

    def exact_picture_under(self, box: Box) -> Box | None:
        """The outline at full size, without the sliver of paper that `picture_under` has."""
        if not (rough := self.picture_under(box)):
            return None
        left, top, width, height = cv2.boundingRect(self._ink(rough.of(self.rgb)))
        return Box(rough.x + left, rough.y + top, width, height)

    def snapped(self, box: Box) -> Box:
        """A dragged rectangle, with each side moved onto an edge close by, inside any frame."""
        if min(box.width, box.height) < 1 or not self.holds(box):
            return box
        page_px = max(self.width, self.height)
        left, top, right, bottom = box.edges.tolist()
        columns, rows = self.rgb[top:bottom].swapaxes(0, 1), self.rgb[:, left:right]
        left, right = _snapped_sides(columns, left, right, page_px)
        top, bottom = _snapped_sides(rows, top, bottom, page_px)
        return Box(left, top, right - left, bottom - top)

    def outline_near(self, box: Box) -> Array | None:
        """How far across and down the clearest outline of about this size lies from a rectangle.

        A scan's square can move within a picture that stays where it is.
        """
        reach = max(box.width, box.height) // 2
        left, top = max(box.x - reach, 0), max(box.y - reach, 0)
        around = Box(left, top, box.x + box.width + reach - left, box.y + box.height + reach - top)
        rgb, slack = around.of(self.rgb), round(OUTLINE_SLACK_SHARE * max(box.width, box.height))
        uprights = _side_steps(rgb, box.height, slack)
        levels = _side_steps(cv2.transpose(rgb), box.width, slack).T
        rows, columns = len(rgb) - box.height + 1, rgb.shape[1] - box.width + 1
        sides = [uprights[:rows, start:][:, :columns] for start in (0, box.width)]
        sides += [levels[start:, :columns][:rows] for start in (0, box.height)]
        weakest = np.min(sides, axis=0)
        if weakest.max() < MIN_OUTLINE_STEP:
            return None
        down, across = np.argwhere(weakest > weakest.max() * 0.7).mean(axis=0)
        return np.array([left + across - box.x, top + down - box.y])

    def _ink(self, rgb: Array) -> Array:
        distances = brightest(cv2.absdiff(rgb, np.full_like(rgb, self._paper)))
        return (distances > INK_LEVEL).astype(np.uint8)

    @cached_property
    def _paper(self) -> Array:
        """The commonest colour."""
        sample = self.rgb[::8, ::8].reshape(-1, 3)
        shades = (sample >> 2) @ np.array([1 << 12, 1 << 6, 1])
        paper: Array = sample[shades == np.bincount(shades).argmax()].mean(axis=0).round()
        return paper

    @cached_property
    def _pictures(self) -> tuple[Array, Array]:
        """A label for each pixel of a smaller page, 0 for paper, and each label's outline."""
        scale = REDUCED_PAGE_PX / max(self.width, self.height)
        size = max(1, round(self.width * scale)), max(1, round(self.height * scale))
        ink = self._ink(cv2.resize(self.rgb, size, interpolation=cv2.INTER_AREA))
        brush = np.ones((MIN_PICTURE_PX, MIN_PICTURE_PX), np.uint8)
        solid = cv2.morphologyEx(ink, cv2.MORPH_OPEN, brush)
        # Grid lines in the paper's colour would cut a map into pieces.
        solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, brush[:7, :7])
        outlines, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(solid, outlines, -1, 1, cv2.FILLED)
        _, labels, boxes, _ = cv2.connectedComponentsWithStats(solid)
        return labels, boxes


class MarkedBox(NamedTuple):
    """A rectangle that was marked on one page, with what finds it again on the device's others."""

    page_px: tuple[int, int]
    box: Box
    picture: Box | None
    """The whole picture that the rectangle is, or lies in."""
    outline_offset: tuple[float, float] | None
    """Where a drawn square lay from the rectangle, if that follows one. Such a square may move."""

    @classmethod
    def on(cls, page: ReportPage, box: Box, name: str) -> "MarkedBox":
        """Raises MapError for a rectangle that is too small, or off the page."""
        if min(box.width, box.height) < MIN_SIDE_PX or not page.holds(box):
            raise MapError(
                f"The {name}'s rectangle must be {MIN_SIDE_PX} pixels or more a side, "
                f"and lie within the page's {page.width} by {page.height}."
            )
        offset, slack_px = page.outline_near(box), OUTLINE_SLACK_SHARE * max(box.width, box.height)
        follows = offset is not None and np.abs(offset).max() <= slack_px
        outline = tuple(offset.tolist()) if offset is not None and follows else None
        return cls((page.width, page.height), box, page.picture_under(box), outline)

    def scales(self, page: ReportPage) -> tuple[float, float]:
        return page.width / self.page_px[0], page.height / self.page_px[1]

    def has_shape_of(self, page: ReportPage) -> bool:
        across, down = self.scales(page)
        return abs(across / down - 1) <= MAX_SHAPE_CHANGE

    def box_on(self, page: ReportPage) -> Box:
        return self.box.scaled(*self.scales(page))

    def square_shift_px(self, page: ReportPage) -> Array:
        """How far across and down the drawn square has moved on this page."""
        if self.outline_offset and (found := page.outline_near(self.box_on(page))) is not None:
            return np.asarray(found - np.multiply(self.outline_offset, self.scales(page)))
        return np.zeros(2)

    def picture_shift_px(self, page: ReportPage, box: Box) -> float:
        """How far the picture under `box` is from the marked one: infinitely, if there is none."""
        if not (self.picture and (found := page.picture_under(box))):
            return np.inf
        return float(np.abs(found.edges - self.picture.scaled(*self.scales(page)).edges).max())


def _snapped_sides(lines: Array, start: int, end: int, page_px: int) -> tuple[int, int]:
    reach = min(round(SNAP_SHARE * page_px), (end - start) // 3)
    frame = round(FRAME_SHARE * page_px)
    first = _edge_near(lines, start, reach, frame)
    return first, len(lines) - _edge_near(lines[::-1], len(lines) - end, reach, frame)


def _edge_near(lines: Array, start: int, reach: int, frame: int) -> int:
    """The first line after the clearest edge near `start`, or after the frame that it begins."""
    first = max(start - reach - 1, 0)
    near = lines[first : start + reach + frame + 1].astype(int)
    steps = np.median(np.abs(np.diff(near, axis=0)).max(axis=2), axis=1)
    if not len(steps) or steps[clearest := steps[: 2 * reach + 1].argmax()] < MIN_EDGE_STEP:
        return start
    is_edge = steps[clearest : clearest + frame + 1] >= steps[clearest] / 3
    return int(first + clearest + np.flatnonzero(is_edge)[-1] + 1)


def _side_steps(rgb: Array, length_px: int, slack_px: int) -> Array:
    """The mean step across a line of this length down from each pixel corner, or one close by."""
    padded = np.pad(rgb, ((0, 0), (2, 2), (0, 0)), "edge").astype(np.float32)
    steps = cv2.blur(padded[:, 3:] - padded[:, :-3], (1, length_px), anchor=(0, 0))
    return cv2.dilate(brightest(np.abs(steps)), np.ones((1, 2 * slack_px + 1), np.uint8))
