"""Find the parts of a Cirrus "Macula Thickness" page in its pixels.

Positions are those of the page on Letter paper, in points. The blue banner under the map ties
them to a picture of any size.
"""

import re
import string
from dataclasses import dataclass

import cv2
import numpy as np

from maculamap.arrays import Array, brightest, darkest
from maculamap.geometry.shapes import Place
from maculamap.oct.reports.documents import Region
from maculamap.oct.reports.glyphs import EM_PX, Typeface, read_line
from maculamap.oct.reports.page import ReportPage
from maculamap.thickness.etdrs import Sector

BANNER, BANNER_RGB = Region(90, 299.5, 293, 312.5), np.array([100, 149, 237])
BANNER_SLACK = 28
MIN_BANNER_PX = 150
EYES = Region(487, 115, 538, 133)
FUNDUS, FUNDUS_PX_PER_PT = Region(84, 140, 271, 300), 1.55
"""Where the scanned square may lie, and the resolution that the device draws it at."""
MIN_SQUARE_PT = 60
FRAME_PT = 1.5
"""How far the yellow frame's outer edge lies outside the square, on both sides together."""
GRID_CENTRE, GRID_PT = (387.35, 209.2), 113.7
"""The baseline of the central number, for a fovea in the middle; and the whole scan's side."""
RING_PT = {"centre": 0, "inner": 20.3, "outer": 43.8}
DIRECTIONS = {"superior": (0, -1), "left": (-1, 0), "inferior": (0, 1), "right": (1, 0)}
TITLE_TYPE = Typeface(string.digits + "MaculThikns:rCbex", 14.25, "Helvetica-Bold", min_lead=0)
ID_TYPE = Typeface(string.digits + string.ascii_letters + "-/", 8.25, min_lead=0.04)
PLAIN_ID = re.compile(r"[\dA-HJ-NP-Z/-]+")
"""An ID without I, O or small letters, which a picture cannot tell from 1 and 0."""
MIN_ID_PX_PER_PT = 1.9
SECTOR_TYPE = Typeface(string.digits, 7.6)
FIGURE_TYPE = Typeface(string.digits + ".", 9)
DATE_TYPE = Typeface(string.digits + "/.-", 8.25)
PRINT = (
    ("\n", 76, 400, 129, TITLE_TYPE),
    ("\nDOB: ", 124, 200, 81.5, DATE_TYPE),
    ("\nExam Date: ", 303, 380, 68.5, DATE_TYPE),
    ("\nSignal Strength: ", 303, 340, 107.5, DATE_TYPE),
    ("\n", 465, 552, 273.5, Typeface(string.digits + "Fovea:,Ntfund", 8.25)),
    ("\nILM - RPE ", 400, 448, 679.5, FIGURE_TYPE),
    (" ", 462, 503, 679.5, FIGURE_TYPE),
    (" ", 517, 566, 679.5, FIGURE_TYPE),
)
"""The words before each line that is read, its left and right ends, its baseline and its type."""


@dataclass(frozen=True, eq=False)
class CirrusSheet:
    rgb: Array
    origin_px: Array
    px_per_pt: float

    def crop(self, region: Region, size_px: tuple[int, int]) -> Array:
        corners = np.reshape(region, (2, 2)) * self.px_per_pt + self.origin_px
        steps = (corners[1] - corners[0]) / size_px
        fineness = max(1, round(steps.max()))
        steps /= fineness
        matrix = np.column_stack([np.diag(steps), corners[0] + steps / 2 - 0.5])
        fine = cv2.warpAffine(
            self.rgb,
            matrix,
            (size_px[0] * fineness, size_px[1] * fineness),
            flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
            borderValue=(255, 255, 255),
        )
        return cv2.resize(fine, size_px, interpolation=cv2.INTER_AREA)

    def pixels(self, region: Region, px_per_pt: float) -> Array:
        width, height = np.subtract(region[2:], region[:2]) * px_per_pt
        return self.crop(region, (round(width), round(height)))

    @property
    def text(self) -> str:
        """What can be read of the page's print, in the words of its PDF."""
        text = "".join(line[0] + self._line(*line[1:]) for line in PRINT)
        id = self._line(124, 236, 68.5, ID_TYPE) if self.px_per_pt >= MIN_ID_PX_PER_PT else ""
        return f"{text}\nID: {id}" if PLAIN_ID.fullmatch(id) else text

    def sectors_um(self, fovea: Place) -> dict[Sector, float]:
        """Those numbers of the ETDRS grid that are clear. The grid moves with the fovea."""
        centre = np.add(GRID_CENTRE, np.subtract(fovea, 0.5) * GRID_PT)
        numbers = {}
        for sector in Sector:
            x, y = centre + RING_PT[sector.ring] * np.array(DIRECTIONS.get(sector.direction, 0))
            if len(digits := self._line(x - 8, x + 7.5, y, SECTOR_TYPE)) == 3:
                numbers[sector] = float(digits)
        return numbers

    def scanned_square(self) -> Region | None:
        """The yellow square. The map within may be yellow too, so its outer edge is found."""
        px_per_pt = 2 * FUNDUS_PX_PER_PT
        rgb = self.pixels(FUNDUS, px_per_pt).astype(np.float32)
        yellowness = np.maximum(darkest(rgb[..., :2]) - rgb[..., 2], 0)
        edges = []
        for lines in (yellowness.T, yellowness):
            # A side is yellow all along.
            profile = np.sort(lines)[:, -round(MIN_SQUARE_PT * px_per_pt)]
            if not len(inside := np.flatnonzero(profile > 70)):
                return None
            edges.append(np.array([inside[0], inside[-1] + 1]) / px_per_pt)
        (left, right), (top, bottom) = np.add(edges, (FRAME_PT / 2, -FRAME_PT / 2))
        if right - left < MIN_SQUARE_PT or abs((bottom - top) / (right - left) - 1) > 0.04:
            return None
        return Region(*np.add((left, top, right, bottom), FUNDUS[:2] * 2))

    def _line(self, left: float, right: float, baseline: float, typeface: Typeface) -> str:
        size_pt = typeface.size_pt
        region = Region(left, baseline - 0.75 * size_pt - 1.5, right, baseline + 2.5)
        luma = cv2.cvtColor(self.pixels(region, EM_PX / size_pt), cv2.COLOR_RGB2GRAY)
        ink = np.maximum(1 - luma / max(float(np.percentile(luma, 70)), 1), 0)
        return read_line(ink, typeface, 0.45 * EM_PX / size_pt / self.px_per_pt)


def find_sheet(page: ReportPage) -> CirrusSheet | None:
    """The page with its scale, if it has the banner."""
    is_blue = cv2.inRange(page.rgb, BANNER_RGB - BANNER_SLACK, BANNER_RGB + BANNER_SLACK)
    outlines, _ = cv2.findContours(is_blue, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    width_pt, height_pt = np.subtract(BANNER[2:], BANNER[:2])
    for x, y, width, height in map(cv2.boundingRect, outlines):
        if width >= MIN_BANNER_PX and abs(height / width * width_pt / height_pt - 1) < 0.25:
            left, right, bottom = _edges(page.rgb, x, y, width, height)
            px_per_pt = (right - left) / width_pt
            origin = np.subtract(
                (left, bottom), np.multiply((BANNER.left, BANNER.bottom), px_per_pt)
            )
            return CirrusSheet(page.rgb, origin, px_per_pt)
    return None


def _edges(rgb: Array, x: int, y: int, width: int, height: int) -> tuple[float, float, float]:
    """The banner's left, right and lower edge, to a fraction of a pixel. Paper lies beyond them."""
    reach = 3
    around = rgb[y : y + height + reach, max(x - reach, 0) : x + width + reach]
    paper, blue = (int(np.dot(colour, (0.3, 0.59, 0.11))) for colour in ((255,) * 3, BANNER_RGB))
    cover = (paper - cv2.cvtColor(around, cv2.COLOR_RGB2GRAY).astype(float)) / (paper - blue)
    columns, rows = np.median(cover[2 : height - 1], axis=0), np.median(cover, axis=1)
    return (
        x + reach - columns[: 2 * reach].sum(),
        x + width - reach + columns[-2 * reach :].sum(),
        y + height - 1 + rows[-reach - 1 :].sum(),
    )


def is_filled(circles: Array) -> tuple[bool, bool]:
    """Whether the left and the right of two circles is filled with dark blue."""
    is_ink = (darkest(circles) < 70) & (brightest(circles) > 80)
    left, right = (bool(half.mean() > 0.1) for half in np.array_split(is_ink, 2, axis=1))
    return left, right
