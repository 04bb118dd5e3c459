"""Spoil an ordinary photo, in each of the ways that must be noticed."""

import cv2
import numpy as np

from maculamap import Point, Square
from maculamap.arrays import blur, to_uint8
from maculamap.macula.findings import FindingId
from maculamap.photos.photo import Photo


def stretched(rgb, landmarks, rng):
    factor = rng.uniform(1.2, 1.8) ** rng.choice([-1, 1])
    return cv2.resize(rgb, None, fx=factor, fy=1, interpolation=cv2.INTER_AREA)


def high_pass(rgb, landmarks, rng):
    """Mostly the usual filter, around mid-grey; sometimes around the retina's own colour."""
    small = cv2.resize(rgb, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    sigma_px = landmarks.distance_px / rng.uniform(8, 30)
    detail = rgb - cv2.resize(blur(small.astype(np.float32), sigma_px / 4), rgb.shape[1::-1])
    inside = cv2.resize(Photo.from_rgb(rgb).field_mask, rgb.shape[1::-1])[..., None] > 127
    if rng.random() < 0.25:
        return to_uint8(rng.uniform(1, 3) * detail + rgb[inside[..., 0]].mean(axis=0)) * inside
    filtered = to_uint8(rng.uniform(2, 5) * detail + 128)
    return filtered if rng.random() < 0.5 else filtered * inside


def both_eyes(rgb, landmarks, rng):
    """With its mirror image, beside or below it: touching, or apart on black or on white."""
    other = to_uint8(rgb[:, ::-1] * rng.uniform(0.7, 1.2))
    gap = ((0, rng.choice([0, 10, 60])),) * 2
    first, second = (
        np.pad(one, (*gap, (0, 0)), constant_values=level)
        for level in [rng.choice([0, 0, 255])]
        for one in (rgb, other)
    )
    return np.concatenate([first, second], axis=int(rng.random() < 0.75))


def disc_alone(rgb, landmarks, rng):
    centre = Point(*(landmarks.disc + rng.normal(0, 0.04, 2) * landmarks.distance_px))
    square = Square(centre, landmarks.distance_px * rng.uniform(0.7, 1.6))
    patch = Photo.from_rgb(rgb).patch(square, 400)
    is_seen = np.hypot(*np.ogrid[-200:200, -200:200]) < rng.choice([198, 300])
    return patch.rgb * (patch.inside & is_seen)[..., None]


ODD = {
    "upside down": (FindingId.UPSIDE_DOWN, lambda rgb, *_: rgb[::-1, ::-1]),
    "flipped top to bottom": (FindingId.UPSIDE_DOWN, lambda rgb, *_: rgb[::-1]),
    "on its side": (FindingId.SIDEWAYS, lambda rgb, _, rng: np.rot90(rgb, rng.choice([1, 3]))),
    "stretched": (FindingId.STRETCHED, stretched),
    "high-pass filtered": (FindingId.HIGH_PASS, high_pass),
    "both eyes": (FindingId.BOTH_EYES, both_eyes),
    "the disc alone": (FindingId.DISC_ALONE, disc_alone),
}
"""By name: the cause that should be found, and a function of pixels, landmarks and a generator."""
