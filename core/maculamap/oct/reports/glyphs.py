"""Read a short line of print whose typeface, size and possible characters are known."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from maculamap.arrays import Array, blur
from maculamap.oct.reports.documents import Pdf, Region

EM_PX = 24
"""The size of type at which lines are read."""
CELL_PX, BASELINE_PX, INDENT_PX = 32, 24, 4
OVERSAMPLING = 4
MIN_INK = 0.25
MIN_EXPLAINED_SHARE = 0.75
"""How much of a line's ink its glyphs must account for."""
GLYPH_PENALTY = 0.1
"""What a glyph costs, as a share of its ink. Without it, specks read as full stops."""
SLACK_PX = 4
GLYPH_SHEET = (
    "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
    "2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 {width} {height}]/Contents 4 0 R"
    "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/{font}>>>>>>>>endobj\n"
    "4 0 obj<</Length {length}>>stream\n{text}\nendstream endobj\ntrailer<</Root 1 0 R>>"
)


@dataclass(frozen=True)
class Typeface:
    characters: str
    size_pt: float
    font: str = "Helvetica"
    """One of the fonts that every PDF reader has."""
    min_lead: float = 0.02
    """How much better than any other reading each glyph must fit, as a share of its ink."""


def read_line(ink: Array, typeface: Typeface, blur_px: float) -> str:
    """The characters in a strip, without spaces. It is empty unless every one of them is clear.

    `ink` runs from 0 for paper to 1, with type of EM_PX. `blur_px` is how blurred it is.
    """
    ink = np.pad(blur(ink, 1), ((CELL_PX // 2,) * 2, (SLACK_PX, CELL_PX))).astype(np.float32)
    cells, widths = _glyphs(typeface.characters, typeface.font)
    glyphs = [
        blur(cell, np.hypot(1, blur_px))[:, INDENT_PX : INDENT_PX + width]
        for cell, width in zip(cells, widths, strict=True)
    ]
    energies = np.array([np.square(glyph).sum() for glyph in glyphs])
    # How much of the squared ink each glyph accounts for, at each place.
    places = ink.shape[1] - CELL_PX
    gains = 2 * np.array([cv2.matchTemplate(ink, g, cv2.TM_CCORR)[:, :places] for g in glyphs])
    gains -= (1 + GLYPH_PENALTY) * energies[:, None, None]
    row = int(np.square(np.maximum(gains.max(axis=0), 0)).sum(axis=1).argmax())
    gains = gains[:, max(row - 1, 0) : row + 2].max(axis=1)
    total, found = _best_sequence(gains, widths)
    explained = total + GLYPH_PENALTY * sum(energies[glyph] for glyph, _ in found)
    if explained < MIN_EXPLAINED_SHARE * np.square(ink).sum():
        return ""
    for glyph, x in found if typeface.min_lead else ():
        without = gains.copy()
        without[glyph, max(x - SLACK_PX, 0) : x + SLACK_PX + 1] = 0
        if total - _best_sequence(without, widths)[0] < typeface.min_lead * energies[glyph]:
            return ""
    return "".join(typeface.characters[glyph] for glyph, _ in found)


def _best_sequence(gains: Array, widths: Array) -> tuple[float, list[tuple[int, int]]]:
    """The highest gain of glyphs that do not overlap, and those glyphs with their places."""
    gains = np.pad(gains, ((0, 0), (CELL_PX, CELL_PX)), constant_values=-np.inf)
    totals, glyphs = np.zeros(gains.shape[1]), np.arange(len(gains))
    best: list[list[tuple[int, int]]] = [[]] * len(totals)
    for end in range(CELL_PX, len(totals)):
        starts = end - widths
        candidates = totals[starts] + gains[glyphs, starts]
        glyph = int(candidates.argmax())
        totals[end], best[end] = totals[end - 1], best[end - 1]
        if candidates[glyph] > totals[end]:
            totals[end] = candidates[glyph]
            best[end] = [*best[starts[glyph]], (glyph, starts[glyph] - CELL_PX)]
    return totals[-1], best[-1]


@cache
def _glyphs(characters: str, font: str) -> tuple[list[Array], Array]:
    """Each character's ink, and the width that it takes up: how much wider it is when doubled."""
    single, double = (_cells([c * count for c in characters], font) for count in (1, 2))
    ends = [
        [np.flatnonzero(cell.max(axis=0) > MIN_INK)[-1] for cell in row] for row in (single, double)
    ]
    return single, np.subtract(ends[1], ends[0]) - 1


def _cells(texts: list[str], font: str) -> list[Array]:
    text = " ".join(
        f"BT /F {EM_PX} Tf {2 * CELL_PX * number + INDENT_PX} {CELL_PX - BASELINE_PX} Td "
        f"({one}) Tj ET"
        for number, one in enumerate(texts)
    )
    width = 2 * CELL_PX * len(texts)
    sheet = GLYPH_SHEET.format(width=width, height=CELL_PX, font=font, length=len(text), text=text)
    drawn = Pdf(sheet.encode()).pixels(0, Region(0, 0, width, CELL_PX), OVERSAMPLING)[..., 1]
    ink = 1 - cv2.resize(drawn, (width, CELL_PX), interpolation=cv2.INTER_AREA) / np.float32(255)
    return [cell.copy() for cell in np.hsplit(ink, len(texts))]
