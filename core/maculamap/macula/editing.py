"""Notice pictures that were edited after they were taken: stretched, filtered, or joined."""

import math
from dataclasses import replace

import cv2
import numpy as np

from maculamap.arrays import Array, blur
from maculamap.macula.findings import Finding, FindingId, Severity, refusal
from maculamap.photos.photo import Photo, lit_pixels

MIN_OUTLINE_SHARE = 0.2
"""This much of an aperture's outline must be curved for its shape to be judged."""
OUTLINE_TOLERANCE = 0.012
"""How far an outline may stray from its fitted ellipse, as a share of the radius."""
FITTED_SHARE = 0.8
"""The ellipse is fitted to this much of the outline. The rest may be a notch or an eyelid."""
MAX_EYE_SIZE = 0.62
"""The diameter of either of two eyes, as a share of the picture's length."""
MIN_PAIR_ASPECT = 1.35
"""Length over width of the outline around two eyes that touch."""
MAX_WAIST = 0.65
"""The lit height where two eyes meet, as a share of the smaller eye's height."""
MIN_EYE_FILL = 0.7
"""A circle fills 0.79 of its box."""
MAX_EYE_ASPECT = 1.5
MIN_EYE_SHARE = 0.5
"""The smaller eye's diameter over the larger's."""
INTERIOR = 0.8
"""The share of the field's width that is clear of its rim, where a filter leaves a halo."""
MAX_STRETCH = 1.15
MIN_SHADING, MIN_SHADING_IF_GREY = 0.6, 1.0
"""Limits of `_shading_ratio`. The usual filter also centres every channel on mid-grey."""
MID_GREY, MID_GREY_TOLERANCE = 128, 16
MIN_UNWRITTEN_SHARE = 0.3

BOTH_EYES = refusal(
    FindingId.BOTH_EYES, "The picture holds two photos, as of both eyes; export each by itself."
)
HIGH_PASS = Finding(
    FindingId.HIGH_PASS,
    "The picture looks high-pass filtered: it lacks a fundus photo's shading. Use the original.",
    Severity.GRAVE,
)
STRETCHED = Finding(
    FindingId.STRETCHED,
    "The photo is stretched: its round field has become an oval, so distances are wrong one way.",
    Severity.GRAVE,
)


def judge_editing(photo: Photo) -> list[Finding]:
    """A finding for each edit that the picture shows."""
    if shows_two_eyes(photo):
        return [BOTH_EYES]
    field = photo.patch(photo.field_square, 64)
    is_all_writing = field.inside.mean() < MIN_UNWRITTEN_SHARE and photo.has_writing
    shading = _shading_ratio(field.rgb, field.inside | is_all_writing)
    middle = field.rgb[16:-16, 16:-16]
    is_mid_grey = np.abs(middle.mean(axis=(0, 1)) - MID_GREY).max() <= MID_GREY_TOLERANCE
    if is_mid_grey and shading < MIN_SHADING_IF_GREY and np.ptp(middle, axis=2).any():
        return [replace(HIGH_PASS, severity=Severity.REFUSAL)]
    findings = [HIGH_PASS] if shading < MIN_SHADING and photo.has_aperture else []
    return [*findings, STRETCHED] if stretch(photo) > MAX_STRETCH else findings


def stretch(photo: Photo) -> float:
    """The aperture's longer axis over its shorter one; 1 where the aperture cannot be seen."""
    outlines, _ = cv2.findContours(photo.field_mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not outlines:
        return 1.0
    outline = max(outlines, key=len)[:, 0].astype(np.float64)
    low, high = outline.min(axis=0), outline.max(axis=0)
    # Many sensors cut the circle off, along the sides of its box.
    curved = outline[((outline > low + 1) & (outline < high - 1)).all(axis=1)]
    if len(curved) <= MIN_OUTLINE_SHARE * len(outline):
        return 1.0
    points = (curved - (low + high) / 2) / (high - low).max()
    terms = fitted = np.column_stack([points**2, points])
    for _ in range(2):
        ellipse = np.linalg.lstsq(fitted, np.ones(len(fitted)))[0]
        errors = np.abs(terms @ ellipse - 1) / 2
        error = np.sort(errors)[int(FITTED_SHARE * len(errors))]
        fitted = terms[errors <= error]
    if error > OUTLINE_TOLERANCE or ellipse[:2].min() <= 0:
        return 1.0
    return math.sqrt(ellipse[:2].max() / ellipse[:2].min())


def _shading_ratio(rgb: Array, inside: Array) -> float:
    """Broad shading over fine detail, in a small square of the whole field.

    A high-pass filter takes the shading away, and every camera leaves some.
    """
    size_px = len(rgb)
    circle = np.zeros((size_px, size_px), np.uint8)
    cv2.circle(circle, (size_px // 2, size_px // 2), round(INTERIOR * size_px / 2), 1, -1)
    mask = cv2.min(circle, cv2.erode(inside.astype(np.uint8), np.ones((9, 9), np.uint8)))
    weight, values = mask.astype(np.float32)[..., None], rgb.astype(np.float32)
    sigma_px = size_px / 16
    shading = blur(values * weight, sigma_px) / (blur(weight, sigma_px)[..., None] + 1e-6)
    broad, fine = (cv2.meanStdDev(part, mask=mask)[1].sum() for part in (shading, values - shading))
    return float(broad / fine) if fine > 1 else math.inf


def shows_two_eyes(photo: Photo) -> bool:
    """Whether the picture holds two apertures, side by side or one above the other."""
    short, long = sorted(cv2.boundingRect(photo.field_mask)[2:])
    if short > MAX_EYE_SIZE * max(photo.field_mask.shape) and long < MIN_PAIR_ASPECT * short:
        return False
    lit = lit_pixels(photo.thumbnail)
    return _has_two_rounds(lit) or _has_two_rounds(np.ascontiguousarray(lit.T))


def _has_two_rounds(lit: Array) -> bool:
    heights = lit.sum(axis=0, dtype=np.int32)
    lower_side = np.minimum(
        np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1]
    )
    waist = int(np.argmax(lower_side - heights))
    if heights[waist] >= MAX_WAIST * lower_side[waist]:
        return False
    sizes = [_round_size(side) for side in (lit[:, :waist], lit[:, waist:])]
    return min(sizes) > MIN_EYE_SHARE * max(sizes)


def _round_size(lit: Array) -> int:
    """The diameter of the largest lit shape, or 0 if that is not about round."""
    outlines, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    outline = max(outlines, key=cv2.contourArea)
    short, long = sorted(cv2.boundingRect(outline)[2:])
    is_filled = cv2.contourArea(outline) >= MIN_EYE_FILL * (short - 1) * (long - 1)
    return long if is_filled and long <= MAX_EYE_ASPECT * short else 0
