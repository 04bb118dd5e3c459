"""Read a Cirrus "Macula Thickness" report, and check its map against its printed figures."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maculamap.arrays import Array, filled
from maculamap.errors import MapError
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import MIDDLE, Place
from maculamap.oct.maps import OctMap
from maculamap.oct.reports import cirrus_sheet
from maculamap.oct.reports.cirrus_sheet import CirrusSheet, find_sheet
from maculamap.oct.reports.documents import Document, PageText, Pdf, Phrase, Region, laid_out
from maculamap.oct.scans import CIRRUS, Scan, ScanHeader
from maculamap.oct.translucent import TO_CHROMA, TO_LUMA, likeliest_opacity, read_translucent
from maculamap.thickness.colours import ColourScale
from maculamap.thickness.etdrs import Sector, sector_means

TITLE = re.compile(r"Macu[li]a\s*Th[li]ckness\s*:[^\d\n]*(\d+)\s*x\s*(\d+)")
ANY_TITLE = re.compile(
    r"^([^\t\n:]+):\s*(?:(?:Macular|Optic Disc) Cube|HD |Angiography|\d Line Raster)", re.MULTILINE
)
FIGURES = re.compile(r"ILM\s*-\s*RPE(?:fit)?[ \t]+(\d+)[ \t]+(\d+[.,]\d+)[ \t]+(\d+)")
WANTED = 'export "Macula Thickness" for one eye at a time'
STOPS = {
    0: (0, 0, 0),
    142.5: (170, 170, 172),
    225: (0, 33, 149),
    235: (1, 67, 187),
    242.5: (4, 118, 203),
    250: (1, 162, 207),
    262.5: (2, 216, 189),
    300: (13, 249, 2),
    305: (35, 255, 1),
    345: (213, 255, 1),
    365: (252, 251, 1),
    400: (255, 164, 4),
    415: (255, 109, 0),
    460: (254, 36, 0),
    465: (249, 18, 9),
    500: (255, 255, 255),
}
"""The colours of the report's bar, by µm."""
SCALE = ColourScale("Cirrus", tuple(STOPS), tuple(STOPS.values()))
MAP_PX, FRAME_PX = 162, 4
"""The square's side as the device draws it, and how far the frame's yellow bleeds into it."""
FAINT_CHROMA = 60
"""Below this, what the cross leaves of its colour would pass for the scale's blue-grey or pink."""
MIN_SIGNAL = 3
MIN_AVERAGE_UM = 150
MAX_RING_ERROR_UM, MAX_CENTRE_ERROR_UM = 15, 25
SATURATED_UM = 490
MIN_SATURATED_SHARE = 0.05
UNCLEAR = "The print on this Cirrus page is too coarse to read; export the report as PDF."
CYAN, MAGENTA = np.array([0, 255, 255]), np.array([255, 0, 255])
REACH_PX = 5
"""How far a line's colour may bleed."""
MIN_LINE_SHARE = 0.08
MAX_UNMIXED_SHARE = 0.17


@dataclass(frozen=True)
class CubeFigures:
    centre_um: float
    volume_mm3: float
    average_um: float


class CirrusText(PageText):
    """A report's text. That of a picture lacks spaces, and whatever was unclear."""

    @property
    def is_macula_thickness(self) -> bool:
        return bool(TITLE.search(self.text))

    @property
    def other_kind(self) -> MapError | None:
        """The refusal for another kind of Cirrus report."""
        if self.is_macula_thickness or not (title := ANY_TITLE.search(self.text)):
            return None
        return MapError(f'This is a Cirrus "{title[1].strip()[:60]}" report; {WANTED}.')

    @property
    def signal_strength(self) -> int | None:
        found = re.fullmatch(r"(\d+)\s*/\s*10", self.value("Signal Strength"))
        return int(found[1]) if found else None

    @property
    def opacity(self) -> float | None:
        found = re.search(r"Transparency:\s*(\d+)", self.text)
        return 1 - int(found[1]) / 100 if found else None

    @property
    def fovea(self) -> Place | None:
        """Where the grid lies: on the A-scan and B-scan that are printed, or else in the middle."""
        if re.search(r"Fovea:\s*Not\s*found", self.text, re.IGNORECASE):
            return MIDDLE
        place, size = re.search(r"Fovea:\s*(\d+),\s*(\d+)", self.text), TITLE.search(self.text)
        if not (place and size):
            return None
        across, down = (int(place[axis]) / max(int(size[axis]), 1) for axis in (1, 2))
        return (across, down) if across < 1 and down < 1 else None

    @property
    def figures(self) -> CubeFigures | None:
        found = FIGURES.search(self.text)
        return found and CubeFigures(*(float(part.replace(",", ".")) for part in found.groups()))


def read_header(path: Path, document: Document, index: int) -> ScanHeader | None:
    """What a page says, if it is such a report. Raises MapError for another of Cirrus's reports."""
    phrases = document.phrases(index)
    text = CirrusText(laid_out(phrases))
    if refusal := text.other_kind:
        raise refusal
    if phrases and not text.is_macula_thickness:
        return None
    if isinstance(document, Pdf) and (between := _between_eyes(phrases)):
        eye = _eye(document.pixels(index, between, 2))  # Far quicker than drawing the page.
    elif sheet := find_sheet(document.page(index)):
        text = text if phrases else CirrusText(sheet.text)
        eye = _eye(sheet.pixels(cirrus_sheet.EYES, 2))
    else:
        eye = None
    return text.header(path, index, CIRRUS, eye) if text.is_macula_thickness else None


def read_scan(header: ScanHeader, document: Document) -> Scan:
    if not (sheet := find_sheet(document.page(header.index))):
        raise MapError("This Cirrus page has no thickness overlay; export it with the overlay on.")
    text = CirrusText(laid_out(document.phrases(header.index)) or sheet.text)
    figures, fovea = text.figures, text.fovea
    _check_succeeded(text.signal_strength, figures)
    if not (figures and fovea):
        raise MapError(UNCLEAR)
    if not (square := sheet.scanned_square()):
        raise MapError("The scanned square on this Cirrus page is missing or cut off.")
    thickness_um = _thickness(sheet, square, text.opacity)
    # The volume is printed to a tenth of a mm³, which tells the width to better than half a mm.
    field_mm = round(2 * math.sqrt(1000 * figures.volume_mm3 / figures.average_um)) / 2
    description = f"Cirrus report, ILM to RPE, scale 0–500 µm, {field_mm:.1f} mm wide"
    if np.mean(thickness_um > SATURATED_UM) > 0.001:
        description += "; where it reads 500 µm it may be thicker"
    sectors_um = sheet.sectors_um(fovea) | {Sector.CENTRE: figures.centre_um}
    eye = header.details.eye
    oct_map = OctMap(thickness_um, description, field_mm, eye, fovea, None, CIRRUS, sectors_um)
    _check_agrees(oct_map, figures.average_um)
    return Scan(header, oct_map)


def _between_eyes(phrases: list[Phrase]) -> Region | None:
    right_eye, left_eye = (
        next((phrase.region for phrase in phrases if phrase.text == eye), None) for eye in Eye
    )
    if not (right_eye and left_eye and right_eye.right < left_eye.left):
        return None
    return Region(right_eye.right, right_eye.top, left_eye.left, right_eye.bottom)


def _eye(circles: Array) -> Eye | None:
    return {(True, False): Eye.OD, (False, True): Eye.OS}.get(cirrus_sheet.is_filled(circles))


def _check_succeeded(signal_strength: int | None, figures: CubeFigures | None) -> None:
    if signal_strength is not None and signal_strength < MIN_SIGNAL:
        cause = f"its signal strength is {signal_strength}/10"
    elif figures and figures.average_um < MIN_AVERAGE_UM:
        cause = f"its average thickness is {figures.average_um:.0f} µm"
    else:
        return
    raise MapError(f"This scan failed: {cause}, so its map shows no retina; use another scan.")


def _thickness(sheet: CirrusSheet, square: Region, opacity: float | None) -> Array:
    rgb = sheet.crop(square, (MAP_PX, MAP_PX)).astype(np.float32)
    inside = (slice(FRAME_PX, -FRAME_PX),) * 2
    covered = np.ones((MAP_PX, MAP_PX), bool)
    rgb[inside], covered[inside] = _without_cross(rgb[inside])
    opacity = opacity or likeliest_opacity(rgb[inside], SCALE)[0]
    return filled(read_translucent(rgb, SCALE, opacity, covered, FAINT_CHROMA))


def _check_agrees(oct_map: OctMap, printed_average_um: float) -> None:
    """Refuse a map that is far from a printed figure, unless it lies at the top of its scale."""
    thickness_um, grid = oct_map.thickness_um, oct_map.etdrs_grid
    means_um = sector_means(thickness_um, grid)
    saturated = sector_means((thickness_um > SATURATED_UM).astype(np.float32), grid)
    average_um = np.nanmean(thickness_um) if np.isfinite(thickness_um).any() else 0
    checks = [
        (sector.name_in(oct_map.eye), means_um[sector], printed_um, saturated[sector])
        for sector, printed_um in oct_map.printed_um.items()
    ]
    share = float(np.mean(thickness_um > SATURATED_UM))
    checks.append(("average", float(average_um), printed_average_um, share))
    for name, read_um, printed_um, share in checks:
        limit_um = MAX_CENTRE_ERROR_UM if name == Sector.CENTRE else MAX_RING_ERROR_UM
        is_too_thin = read_um < printed_um - limit_um and share < MIN_SATURATED_SHARE
        if is_too_thin or read_um > printed_um + limit_um:
            raise MapError(
                f"The map does not agree with the page: its {name.replace('_', ' ')} reads "
                f"{read_um:.0f} µm, where {printed_um:.0f} is printed."
            )


def _without_cross(rgb: Array) -> tuple[Array, Array]:
    """The map without the colour that the two B-scans' lines bleed, and the mask of the lines."""
    rgb, hidden = rgb.copy(), np.zeros(rgb.shape[:2], bool)
    _lift_row(rgb, hidden, CYAN)
    _lift_row(rgb.swapaxes(0, 1), hidden.T, MAGENTA)
    return rgb, hidden


def _lift_row(rgb: Array, hidden: Array, colour: Array) -> None:
    """Take a line's colour out of the rows beside it, in place. Each has one share of it."""
    chroma = np.pad(rgb @ TO_CHROMA, ((REACH_PX, REACH_PX), (0, 0), (0, 0)), "reflect")
    towards = colour @ TO_CHROMA - (chroma[: -2 * REACH_PX] + chroma[2 * REACH_PX :]) / 2
    left = colour @ TO_CHROMA - chroma[REACH_PX:-REACH_PX]
    shares = 1 - np.median((left * towards).sum(2) / ((towards**2).sum(2) + 1e-6), axis=1)
    if shares[line := shares.argmax()] < MIN_LINE_SHARE:
        return
    for row in range(max(line - REACH_PX + 1, 0), min(line + REACH_PX, len(rgb))):
        if shares[row] > MAX_UNMIXED_SHARE or row == line:
            hidden[row] = True
        else:
            luma = rgb[row] @ TO_LUMA
            rgb[row] = (rgb[row] - shares[row] * colour) / (1 - shares[row])
            rgb[row] += (luma - rgb[row] @ TO_LUMA)[:, None]
