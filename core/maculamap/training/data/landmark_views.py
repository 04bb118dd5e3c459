"""Training views for the landmark network: one camera's photos, made to look like any camera's."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from maculamap.arrays import Array, blur, resize_square, to_uint8
from maculamap.datasets.landmarks import Example
from maculamap.geometry.shapes import Point, Square
from maculamap.macula.finder import (
    DISC_FOVEA_MM,
    VIEW_PX,
    Landmarks,
    close_view,
    foveal_view,
    network_input,
)
from maculamap.photos.photo import Patch, Photo
from maculamap.training.data.cameras import smooth_noise, through_another_camera
from maculamap.training.data.landmark_lesions import with_disease

NOT_A_FUNDUS_SHARE = 0.04
PAINTED_SHARE, COPIED_SHARE = 0.3, 0.12
"""The shares of views that get painted lesions, and lesions copied from another photo."""
UPSIDE_DOWN_SHARE, SIDEWAYS_SHARE = 0.35, 0.08
FRAMINGS = {"field": 0.23, "close": 0.42, "foveal": 0.3, "disc": 0.05}
TARGET_SIGMA_CELLS = 0.7


def training_view(example: Example, donor: Example, cells: int, rng: Generator) -> dict[str, Array]:
    """One random view of an example, which may get the donor's lesions.

    `places` says where fovea and disc are: (cells * cells + 1, 2), with "not in this view" last.
    `upside_down` is 1 if it is, -1 if it is upright, and 0 where the question has no answer.
    """
    if rng.random() < NOT_A_FUNDUS_SHARE:
        patch, points, upside_down = _clutter(rng), np.full((2, 2), -VIEW_PX, float), 0
    else:
        patch, points, upside_down = _framed(example.photo, example.landmarks, rng)
        # A photo whose landmarks were only guessed is hard enough as it is.
        if not example.error_mm and (draw := rng.random()) < PAINTED_SHARE + COPIED_SHARE:
            rgb = (
                with_disease(patch, points, rng)
                if draw < PAINTED_SHARE
                else _with_lesions_of(donor, patch.rgb, points, rng)
            )
            patch = Patch(rgb, patch.inside)
    rgb = patch.rgb if rng.random() < 0.4 else _with_artefacts(patch.rgb, points, rng)
    rgb = through_another_camera(rgb, rng, strength=rng.uniform(0.3, 1))
    inside = patch.inside & _aperture(rng)
    cells_per_mm = np.linalg.norm(points[0] - points[1]) / DISC_FOVEA_MM * cells / VIEW_PX
    sigma = math.hypot(TARGET_SIGMA_CELLS, example.error_mm * cells_per_mm)
    places = np.stack([_target(point, inside, cells, sigma) for point in points], axis=-1)
    image = network_input(Patch(rgb, inside))
    return {"image": image, "places": places, "upside_down": np.array(upside_down, np.float32)}


def _framed(photo: Photo, landmarks: Landmarks, rng: Generator) -> tuple[Patch, Array, int]:
    """Framed like one of the finder's views, give or take the error of the view before."""
    framing = rng.choice(list(FRAMINGS), p=list(FRAMINGS.values()))
    aim = foveal_view(landmarks) if framing == "foveal" else close_view(landmarks)
    zoom, drift = rng.normal(0, 0.14), 0.07
    if framing == "field":
        aim = Square(landmarks.fovea, aim.size_px) if rng.random() < 0.6 else aim
        zoom, drift = rng.uniform(-0.35, 0.85), 0.14
    elif framing == "disc":
        aim, zoom = Square(landmarks.disc, landmarks.distance_px), rng.uniform(-0.4, 0.6)
    size_px = float(aim.size_px * np.exp(zoom))
    view = Square(Point(*(aim.centre + rng.normal(0, drift, 2) * size_px)), size_px)
    # Without the aperture's notch, which would tell which way up this one camera's photos are.
    patch = photo.anonymous_patch(view, VIEW_PX)
    points = np.array([view.fractions_of(landmarks.fovea), view.fractions_of(landmarks.disc)])

    is_sideways, is_upside_down = rng.random(2) < (SIDEWAYS_SHARE, UPSIDE_DOWN_SHARE)
    degrees = rng.normal(0, 6) + is_sideways * rng.choice([-90, 90])
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    turn = turn * [rng.choice([-1, 1]), -1 if is_upside_down else 1]
    turn = turn * np.exp(rng.normal(0, 0.05, 2)) + rng.normal(0, 0.03, (2, 2))
    middle, size = np.full(2, (VIEW_PX - 1) / 2), (VIEW_PX, VIEW_PX)
    matrix = np.column_stack([turn, middle - turn @ middle])
    rgb = cv2.warpAffine(patch.rgb, matrix, size, borderMode=cv2.BORDER_REFLECT)
    inside = cv2.warpAffine(patch.inside * np.uint8(255), matrix, size) > 127
    if framing == "field" or rng.random() < 0.5:
        rgb, inside = _widened(rgb, inside, rng)
    upside_down = 0 if is_sideways or framing == "foveal" else 1 if is_upside_down else -1
    return Patch(rgb, inside), ((points - 0.5) @ turn.T + 0.5) * VIEW_PX, upside_down


def _with_lesions_of(donor: Example, rgb: Array, points: Array, rng: Generator) -> Array:
    distance_px = float(np.linalg.norm(points[0] - points[1]))
    size_px = VIEW_PX * donor.landmarks.distance_px / distance_px * rng.uniform(0.7, 1.2)
    lands_at = points[0] + rng.normal(0, 0.15 * distance_px, 2)
    centre = np.array(donor.landmarks.fovea) + (0.5 - lands_at / VIEW_PX) * size_px
    patch = donor.photo.patch(Square(Point(*centre), size_px), VIEW_PX)
    source = patch.rgb.astype(np.float32)
    contrast = np.clip((source + 8) / (_broad_blur(source) + 8) - 1, -0.5, 1.5)
    lesions = np.maximum(contrast, 0) * rng.uniform(1, 2.5) + np.minimum(contrast, 0) * 0.4
    window = _spot(lands_at, np.full(2, 0.33 * distance_px)) * patch.inside[..., None]
    return to_uint8(rgb * (1 + lesions * window))


def _broad_blur(rgb: Array) -> Array:
    return resize_square(blur(resize_square(rgb, 32), 3), VIEW_PX)


def _widened(rgb: Array, inside: Array, rng: Generator) -> tuple[Array, Array]:
    """Sometimes continue the retina past its aperture, as a wider camera would see it."""
    if rng.random() < 0.5 or not inside.any():
        return rgb, inside
    weight = resize_square(inside.astype(np.float32), 32)[..., None]
    colours = blur(resize_square(rgb, 32) * weight, 4) / (blur(weight, 4)[..., None] + 1e-12)
    colours = np.where(blur(weight, 4)[..., None] > 1e-6, colours, rgb[inside].mean(0))
    periphery = resize_square(colours, VIEW_PX) * (1 + 0.03 * smooth_noise(rng, VIEW_PX, 32))
    return np.where(inside[..., None], rgb, to_uint8(periphery)), np.ones_like(inside)


def _aperture(rng: Generator) -> Array:
    if rng.random() < 0.5:
        return np.ones((VIEW_PX, VIEW_PX), bool)
    x, y = (rng.normal(0.5, 0.07, 2) * VIEW_PX).astype(int)
    radius = int(rng.uniform(0.42, 0.68) * VIEW_PX)
    return cv2.circle(np.zeros((VIEW_PX, VIEW_PX), np.uint8), (x, y), radius, 1, -1) > 0


def _with_artefacts(rgb: Array, points: Array, rng: Generator) -> Array:
    """Lens reflections, shadows, scars, a burnt-out or a dull disc, and a bright rim."""
    x = rgb.astype(np.float32)
    level = float(x.mean())
    for _ in range(rng.poisson(1.5)):
        spot = _spot(rng.uniform(0, VIEW_PX, 2), np.exp(rng.uniform(0.2, 2.2, 2)))
        if rng.random() < 0.6:
            x += spot * (rng.uniform(0.2, 1.0) * level * rng.uniform(0.5, 1.3, 3)).astype("f4")
        else:
            x *= 1 - spot * rng.uniform(0.1, 0.6)
    distance_px = max(float(np.linalg.norm(points[0] - points[1])), 8)
    if rng.random() < 0.5:
        x *= 1 + _spot(points[1], np.full(2, 0.17 * distance_px)) * rng.uniform(-0.3, 1.0)
    if rng.random() < 0.2:
        shadow_at = points[0] + rng.normal(0, 0.3 * distance_px, 2)
        x *= 1 - _spot(shadow_at, rng.uniform(0.3, 0.7, 2) * distance_px) * rng.uniform(0.2, 0.7)
    if rng.random() < 0.25:
        rim = (1 - _spot(rng.normal(0.5, 0.08, 2) * VIEW_PX, np.full(2, 0.4 * VIEW_PX))) ** 4
        x += rim * (rng.uniform(1, 6) * level * rng.uniform(0.6, 1.2, 3)).astype("f4")
    return to_uint8(x)


def _spot(centre: Array, sigmas_px: Array) -> Array:
    steps = np.arange(VIEW_PX)[:, None] + 0.5
    across, down = np.exp(-0.5 * ((steps - centre) / sigmas_px) ** 2).astype(np.float32).T
    return np.outer(down, across)[..., None]


def _clutter(rng: Generator) -> Patch:
    """Something that is not a fundus, though it may have bright and dark spots."""
    clouds = smooth_noise(rng, VIEW_PX, int(rng.integers(2, 40)), 3)
    rgb = to_uint8(rng.uniform(40, 200, 3) + clouds * rng.uniform(0, 40))
    for _ in range(rng.integers(0, 25)):
        x0, y0, x1, y1 = rng.integers(0, VIEW_PX, 4).tolist()
        draw = cv2.rectangle if rng.random() < 0.5 else cv2.line
        draw(rgb, (x0, y0), (x1, y1), rng.integers(0, 255, 3).tolist(), int(rng.integers(1, 12)))
    return Patch(rgb, np.ones((VIEW_PX, VIEW_PX), bool))


def _target(point: Array, inside: Array, cells: int, sigma_cells: float) -> Array:
    column, row = np.floor(point).astype(int)
    target = np.zeros(cells * cells + 1, np.float32)
    near = inside[max(row - 3, 0) : max(row + 4, 0), max(column - 3, 0) : max(column + 4, 0)]
    if not near.any():
        target[-1] = 1
        return target
    steps = np.arange(cells)[:, None] + 0.5
    across, down = np.exp(-0.5 * ((steps - point * cells / VIEW_PX) / sigma_cells) ** 2).T
    target[:-1] = np.outer(down, across).ravel()
    return target / np.sum(target, dtype=np.float32)
