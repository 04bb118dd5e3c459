"""Find writing that was burned into the retina's part of a photo.

Exudates can have edges as steep as a letter's, but they do not stand in a long, straight row,
and their colour is not that of a computer's ink.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from maculamap.arrays import Array, brightest

EDGE_STEPS = (28, 50, 100)
"""Thresholds for an edge, in levels of any channel. Lesions can hide writing at the lowest."""
ROW_SHAPES_PX = ((15, 5), (45, 21))
"""For small and for large writing: the widest gap between strokes, and the least height."""
MIN_EDGE_SHARE = 0.25
MIN_STRAIGHTNESS = 0.4
MIN_ROUGHNESS = 4.0
"""The mean change in steepness along a row. Less is one long edge, such as a shadow's."""
MIN_EVIDENCE = 14.0
"""About the most that any row of lesions reached, in 1,605 photos without writing."""
LIFELIKE_INKS = ((0, 0, 0), (200, 200, 200), (255, 255, 255), (255, 255, 0))
FOREIGN_INKS = ((255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 255, 255), (255, 0, 255))
FAINT_SHARE = 0.5
TAIL_SHARE = 0.5
RIM_PX = 3
"""The aperture's own steep edge is ignored to this depth, in the field mask's pixels."""

Row = tuple[slice, slice]


def writing_mask(rgb: Array, field_mask: Array) -> Array | None:
    """255 over each whole line of writing, across or down; None where the field holds none."""
    steps = brightest(cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    field = cv2.erode(field_mask, np.ones((2 * RIM_PX + 1,) * 2, np.uint8), borderValue=(0,))
    steps &= cv2.resize(field, steps.shape[::-1], interpolation=cv2.INTER_NEAREST)
    mask = np.zeros_like(steps)
    for least_step in EDGE_STEPS:
        edges = (steps > least_step).view(np.uint8)
        for row in _rows(edges):
            _cover_if_writing(mask, rgb, steps, edges, row)
        for row in _rows(cv2.transpose(edges)):
            _cover_if_writing(mask.T, rgb.swapaxes(0, 1), steps.T, edges.T, row)
    # A ragged outline would tell of the letters under it.
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        cv2.rectangle(mask, cv2.boundingRect(outline), (255,), cv2.FILLED)
    return mask if mask.any() else None


def _rows(edges: Array) -> Iterator[Row]:
    """The bands in which edges follow closely on one another."""
    for gap_px, height_px in ROW_SHAPES_PX:
        if cv2.countNonZero(edges) < gap_px * height_px:
            return
        joined = cv2.morphologyEx(edges, cv2.MORPH_CLOSE, np.ones((1, gap_px), np.uint8))
        cores = cv2.erode(joined, brush := np.ones((height_px, gap_px + 4), np.uint8))
        if not cv2.countNonZero(cores):
            continue
        joined = cv2.dilate(cores, brush)
        for outline in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            left, top, width, height = cv2.boundingRect(outline)
            cover = joined[top : top + height, left : left + width].sum(axis=1)
            full = top + np.flatnonzero(cover >= 0.6 * cover.max())
            yield slice(int(full[0]), int(full[-1]) + 1), slice(left, left + width)


def _cover_if_writing(mask: Array, rgb: Array, steps: Array, edges: Array, row: Row) -> None:
    """Mask a row that has many strokes, none above or below it, and an ink's colour."""
    down, across = row
    height, share = down.stop - down.start, float(edges[row].mean())
    if share < MIN_EDGE_SHARE:
        return
    reach = 1 + max(2, height // 4)
    beside = np.r_[down.start - reach : down.start - 1, down.stop + 1 : down.stop + reach]
    beside = beside.clip(0, len(edges) - 1)
    straightness = 1 - edges[beside, across].mean() / share
    if straightness < MIN_STRAIGHTNESS:
        return
    roughness = np.abs(np.diff(steps[row].astype(int), axis=1)).mean()
    shape = (
        share * (across.stop - across.start) * straightness**3 * roughness**0.5 / height ** (1 / 3)
    )
    if (
        roughness >= MIN_ROUGHNESS
        and shape * _inkiness(rgb[row], rgb[beside, across]) >= MIN_EVIDENCE
    ):
        mask[_whole_line(steps, row)] = 255


def _inkiness(band: Array, ground: Array) -> float:
    """From 0 to 1: how directly a band's boldest pixels lead from the ground's colour to an ink."""
    usual = np.sort(ground.reshape(-1, 3), axis=0)[ground.size // 6].astype(float)
    changes = band.reshape(-1, 3) - usual
    boldest = np.argsort(np.linalg.norm(changes, axis=1))[-max(1, len(changes) // 7) :]
    ways = np.array([changes[boldest].mean(axis=0), *([*LIFELIKE_INKS, *FOREIGN_INKS] - usual)])
    ways /= np.linalg.norm(ways, axis=1, keepdims=True).clip(1)
    degrees = np.degrees(np.arccos((ways[1:] @ ways[0]).clip(-1, 1)))
    is_foreign = degrees.argmin() >= len(LIFELIKE_INKS)
    return float((1 + is_foreign) / np.sqrt(4 + degrees.min()))


def _whole_line(steps: Array, row: Row) -> Row:
    """A row with the words and fainter letters that continue it, and with its tails and accents."""
    down, across = row
    height, words = down.stop - down.start, np.maximum(steps[down].max(axis=0), 1)
    is_written = words > FAINT_SHARE * np.median(words[across])
    is_written[across] = True
    reach = np.ones((1, 2 * height + 1), np.uint8)
    _, runs = cv2.connectedComponents(cv2.dilate(is_written[None].view(np.uint8), reach))
    columns = np.flatnonzero(runs[0] == runs[0, across.start])
    pad = round(TAIL_SHARE * height) + 1
    return slice(max(down.start - pad, 0), down.stop + pad), slice(columns[0], columns[-1] + 1)
