"""Draw lesions and camera artefacts onto a 7 mm crop, whose exact outlines are then known.

Each function gives factors for the crop's RGB, so that vessels and lighting show through.
"""

import cv2
import numpy as np
from numpy.random import Generator

from maculamap.arrays import Array, blur, fill_blanks, resize_square
from maculamap.geometry.grid import Grid
from maculamap.training.data.cameras import smooth_noise


def exudates(grid: Grid, rng: Generator) -> tuple[Array, Array]:
    """Yellow specks and plaques in a cluster or a ring: the factors, and the mask."""
    distances = grid.distances_mm(*rng.normal(0.5, 0.17, 2))
    ring_mm = rng.uniform(0.5, 2) * (rng.random() < 0.35)
    envelope = _bell(distances - ring_mm, _log_uniform(rng, 0.15, 0.6 if ring_mm else 2.2))
    grain = _noise(grid, _log_uniform(rng, 0.07, 0.3), rng) + 0.6 * _noise(grid, 0.5, rng)
    excess = grain + rng.uniform(-2, 2.5) - 6 * (1 - envelope)
    alpha = blur(np.clip(2 * excess + 0.5, 0, 1) * (envelope > 0.2), rng.uniform(0.5, 1))
    tint = _log_uniform(rng, 0.25, 1.3) * rng.uniform((0.35, 1, 0.3), (0.75, 1, 1.1))
    strength = alpha * (0.6 + 0.2 * np.clip(excess, 0, 2))
    return 1 + strength[..., None] * tint.astype(np.float32), alpha > 0.4


def haemorrhage(grid: Grid, rng: Generator) -> tuple[Array, Array]:
    """Dark red dots, blots, flames or a sheet: the factors, and the mask."""
    envelope = _bell(grid.distances_mm(*rng.normal(0.5, 0.25, 2)), _log_uniform(rng, 0.6, 5))
    grain = _noise(grid, _log_uniform(rng, 0.12, 0.9), rng)
    flames = _streaks(grid, rng) * rng.uniform(0, 0.9)
    excess = grain + flames + rng.uniform(-2.3, 2.8) - 5 * (1 - envelope)
    alpha = np.clip(_log_uniform(rng, 0.3, 2.5) * excess + 0.5, 0, 1) * (envelope > 0.1)
    alpha = blur(alpha, rng.uniform(0.6, 1.8))
    tint = rng.uniform(0.15, 0.6) * rng.uniform((0.1, 1, 0), (0.8, 1, 0.9))
    depth = alpha * (0.7 + 0.15 * np.clip(excess, 0, 2))
    return 1 - depth[..., None] * tint.astype(np.float32), alpha > 0.4


def hole(grid: Grid, rng: Generator) -> Array:
    """A round red spot at the fovea, in a pale cuff."""
    distances, radius_mm = _roundish(grid, 0.02, rng), rng.uniform(0.15, 0.5)
    spot = _within(distances, radius_mm, 0.05)
    cuff = _within(distances, radius_mm * rng.uniform(1.4, 2.4), 0.25) * (1 - spot)
    red, pale = rng.uniform((-0.2, -0.3, -0.3), (0.15, -0.05, 0)), rng.uniform(0.05, 0.3)
    return _factors(spot, red) * _factors(cuff, pale * np.array([0.5, 1, 1.3]))


def detachment(grid: Grid, rng: Generator) -> Array:
    """A round blister over the fovea, a shade darker or paler, with a rim."""
    distances, radius_mm = _roundish(grid, 0.06, rng), rng.uniform(0.8, 2.8)
    shade = rng.choice([-1, -1, 1]) * rng.uniform(0.05, 0.16) * rng.uniform(0.6, 1.3, 3)
    rim = _bell(distances - radius_mm, rng.uniform(0.04, 0.15))
    rim *= np.clip(0.6 + 0.5 * _noise(grid, 2, rng), 0, 1)
    dome = _within(distances, radius_mm, rng.uniform(0.1, 0.35))
    return _factors(dome, shade) * _factors(rim, rng.uniform(0, 0.2) * np.array([0.5, 1, 1.3]))


def scar(grid: Grid, rng: Generator) -> Array:
    """A pale patch with clumps of black pigment, which is neither exudate nor blood."""
    distances = _roundish(grid, 0.12, rng) * np.exp(0.2 * _noise(grid, 0.9, rng))
    radius_mm = _log_uniform(rng, 0.4, 2.2)
    patch = _within(distances, radius_mm, rng.uniform(0.05, 0.5))
    patch *= 1 + 0.25 * _noise(grid, 0.5, rng)
    clumps = _noise(grid, _log_uniform(rng, 0.15, 0.6), rng) - rng.uniform(0.5, 2)
    pigment = np.clip(2 * clumps, 0, 1) * _within(distances, 1.2 * radius_mm, 0.2)
    pale = rng.uniform(0.15, 0.9) * rng.uniform((0.3, 1, 0.9), (0.6, 1, 1.8))
    return _factors(patch, pale) * _factors(
        pigment, -rng.uniform(0.3, 0.6) * np.array([1, 0.8, 0.5])
    )


def artefact(grid: Grid, rng: Generator) -> Array:
    """A lens's reflection, dust or a shadow. None is a sign."""
    distances = grid.distances_mm(*rng.uniform(0, 1, 2))
    if rng.random() < 0.5:
        glare = rng.uniform(0.1, 0.7) * rng.uniform((0.2, 0.8, 1), (0.6, 1, 2.5))
        return _factors(_bell(distances, _log_uniform(rng, 0.07, 0.7)), glare)
    shade = -rng.uniform(0.08, 0.45) * rng.uniform(0.9, 1.1, 3)
    return _factors(_bell(distances, _log_uniform(rng, 0.1, 2.5)), shade)


def contrast_of(rgb: Array, mask: Array) -> Array:
    """The factors by which real lesions differ from the retina around them, for transplanting."""
    around = cv2.dilate(mask.astype(np.uint8), np.ones((7, 7), np.uint8))
    retina = cv2.inpaint(rgb, around, 3, cv2.INPAINT_TELEA)
    factors: Array = (rgb + np.float32(4)) / (retina + np.float32(4))
    return factors


def graft(host: Array, donor: Array, radius_mm: float) -> Array:
    """The factors that put the donor's middle in place of the host's, in the host's lighting."""
    distances = Grid(len(host)).distances_mm()
    lighting = [blur(resize_square(one, 32), 1.0) + 4 for one in (host, donor)]
    is_outside = Grid(32).distances_mm() > radius_mm - 0.3
    gains = resize_square(fill_blanks(lighting[0] / lighting[1], is_outside), len(host))
    share = _within(distances, radius_mm, 0.6)[..., None]
    return np.asarray(1 + share * ((donor + 4) * gains / (host + 4) - 1), np.float32)


def _factors(shape: Array, change: Array) -> Array:
    factors: Array = 1 + shape[..., None].astype(np.float32) * change.astype(np.float32)
    return factors


def _roundish(grid: Grid, spread: float, rng: Generator) -> Array:
    """Distances from a place near the fovea, a little uneven."""
    distances = grid.distances_mm(*rng.normal(0.5, spread, 2))
    uneven: Array = distances * np.exp(0.07 * _noise(grid, 2.5, rng))
    return uneven


def _within(distances_mm: Array, radius_mm: float, edge_mm: float) -> Array:
    return np.clip((radius_mm - distances_mm) / edge_mm + 0.5, 0, 1)


def _bell(distances_mm: Array, sigma_mm: float) -> Array:
    bell: Array = np.exp(-0.5 * np.square(distances_mm / sigma_mm, dtype=np.float32))
    return bell


def _noise(grid: Grid, grain_mm: float, rng: Generator) -> Array:
    return smooth_noise(rng, grid.size_px, round(grid.field_mm / grain_mm))[..., 0]


def _streaks(grid: Grid, rng: Generator) -> Array:
    """Noise that is drawn out roughly level, as the nerve fibres run."""
    size = grid.size_px, grid.size_px
    level = cv2.resize(
        rng.standard_normal((60, 12), np.float32), size, interpolation=cv2.INTER_CUBIC
    )
    turn = cv2.getRotationMatrix2D((grid.size_px / 2,) * 2, rng.normal(0, 30), 1)
    return cv2.warpAffine(level, turn, size, borderMode=cv2.BORDER_REFLECT)


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
