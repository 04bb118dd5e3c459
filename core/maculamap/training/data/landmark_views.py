"""Training views for the landmark network: one camera's photos, made to look like any camera's."""

import cv2
import numpy as np
from numpy.random import Generator

from maculamap.arrays import Array, blur, resize_square, to_uint8
from maculamap.datasets.landmarks import Example
from maculamap.geometry.shapes import Point, Square
from maculamap.macula.anatomy import Landmarks
from maculamap.macula.finder import VIEW_PX, close_view, foveal_view, network_input
from maculamap.photos.photo import Patch, Photo
from maculamap.training.data.cameras import smooth_noise, through_another_camera

NOT_A_FUNDUS_SHARE = 0.04
TARGET_SIGMA_CELLS = 0.7


def training_view(
    example: Example, donor: Example, cells: int, rng: Generator
) -> tuple[Array, Array]:
    """A network input, and where fovea and disc are: (cells * cells + 1, 2), "absent" last.

    The donor's lesions may be copied over the macula, so that the network learns to place a fovea
    that it cannot see from the vessels around it.
    """
    if rng.random() < NOT_A_FUNDUS_SHARE:
        patch, points = _clutter(rng), np.full((2, 2), -VIEW_PX, float)
    else:
        patch, points = _framed(*example, rng)
        patch = Patch(_with_lesions(patch.rgb, points, donor, rng), patch.inside)
    rgb = through_another_camera(_with_artefacts(patch.rgb, points, rng), rng, strength=1.0)
    inside = patch.inside & _aperture(rng)
    targets = [_target(point, inside, cells) for point in points]
    return network_input(Patch(rgb, inside)), np.stack(targets, axis=-1)


def _framed(photo: Photo, landmarks: Landmarks, rng: Generator) -> tuple[Patch, Array]:
    """Framed like one of the finder's three views, give or take the error of the view before."""
    framing = rng.choice(["first", "close", "foveal"], p=[0.3, 0.35, 0.35])
    aim = foveal_view(landmarks) if framing == "foveal" else close_view(landmarks)
    if framing == "first" and rng.random() < 0.6:
        aim = Square(landmarks.fovea, aim.size_px)
    zoom = rng.uniform(-0.35, 0.85) if framing == "first" else rng.normal(0, 0.14)
    size_px = float(aim.size_px * np.exp(zoom))
    centre = np.array(aim.centre) + rng.normal(0, 0.14 if framing == "first" else 0.07, 2) * size_px
    view = Square(Point(*centre), size_px)
    patch = photo.patch(view, VIEW_PX)
    points = np.array([view.fractions_of(landmarks.fovea), view.fractions_of(landmarks.disc)])

    middle = np.full(2, (VIEW_PX - 1) / 2)
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 9), 1)[:, :2]
    turn = turn * rng.choice([-1, 1], 2) * np.exp(rng.normal(0, 0.05, 2)) + rng.normal(
        0, 0.04, (2, 2)
    )
    matrix = np.column_stack([turn, middle - turn @ middle])
    size = VIEW_PX, VIEW_PX
    rgb = cv2.warpAffine(patch.rgb, matrix, size, borderMode=cv2.BORDER_REFLECT)
    inside = cv2.warpAffine(patch.inside * np.uint8(255), matrix, size) > 127
    if framing == "first" or rng.random() < 0.5:
        rgb, inside = _widened(rgb, inside, rng)
    return Patch(rgb, inside), ((points - 0.5) @ turn.T + 0.5) * VIEW_PX


def _with_lesions(rgb: Array, points: Array, donor: Example, rng: Generator) -> Array:
    x = rgb.astype(np.float32)
    distance_px = float(np.linalg.norm(points[0] - points[1]))
    if rng.random() < 0.1:
        around_fovea = _spot(points[0], np.full(2, 0.22 * distance_px))
        evened = x * (_broad_blur(x) + 4) / (blur(x, 0.035 * distance_px) + 4)
        x += (evened - x) * np.minimum(1.5 * around_fovea, 1) * rng.uniform(0.5, 1)
    if rng.random() < 0.35:
        photo, landmarks = donor
        size_px = VIEW_PX * landmarks.distance_px / distance_px * rng.uniform(0.7, 1.2)
        lands_at = points[0] + rng.normal(0, 0.15 * distance_px, 2)
        centre = np.array(landmarks.fovea) + (0.5 - lands_at / VIEW_PX) * size_px
        patch = photo.patch(Square(Point(*centre), size_px), VIEW_PX)
        source = patch.rgb.astype(np.float32)
        contrast = np.clip((source + 8) / (_broad_blur(source) + 8) - 1, -0.5, 1.5)
        lesions = np.maximum(contrast, 0) * rng.uniform(1, 2.5) + np.minimum(contrast, 0) * 0.4
        window = _spot(lands_at, np.full(2, 0.33 * distance_px)) * patch.inside[..., None]
        x *= 1 + lesions * window
    return to_uint8(x)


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


def _target(point: Array, inside: Array, cells: int) -> Array:
    column, row = np.floor(point).astype(int)
    target = np.zeros(cells * cells + 1, np.float32)
    near = inside[max(row - 3, 0) : max(row + 4, 0), max(column - 3, 0) : max(column + 4, 0)]
    if not near.any():
        target[-1] = 1
        return target
    steps = np.arange(cells)[:, None] + 0.5
    across, down = np.exp(-0.5 * ((steps - point * cells / VIEW_PX) / TARGET_SIGMA_CELLS) ** 2).T
    target[:-1] = np.outer(down, across).ravel()
    return target / np.sum(target, dtype=np.float32)
