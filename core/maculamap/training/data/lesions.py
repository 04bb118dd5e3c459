"""Drawn lesion maps, and what the rule from lesions to µm makes of a sample that is given them.

A generator learns the rule from these alone, so its weights depend on no model of signs.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from maculamap.arrays import Array, resize_square
from maculamap.estimate.generator import LESIONS, Lesions, density_of
from maculamap.geometry.grid import FIELD_MM, Grid
from maculamap.thickness.swelling import swelling_um
from maculamap.training.data.samples import Sample
from maculamap.training.networks.lesion_cues import THINNING_LOST_DENSITIES

AREAS_MM2 = (0.003, 15.0)
CANVAS = Grid(256)
MAX_SPOTS = 60

Pattern = Callable[[int, float, Generator], Array]
"""Places this many spots, of this area in all, around the origin. Gives rows of x and y in mm."""


def _specks(count: int, _area_mm2: float, rng: Generator) -> Array:
    return rng.normal(0, 1.5, (count, 2))


def _cluster(count: int, area_mm2: float, rng: Generator) -> Array:
    return rng.normal(0, math.sqrt(area_mm2) * rng.uniform(0.5, 1.5), (count, 2))


def _sheet(count: int, area_mm2: float, rng: Generator) -> Array:
    return rng.normal(0, math.sqrt(area_mm2) * rng.uniform(0.2, 0.4, 2), (count, 2))


def _ring(count: int, _area_mm2: float, rng: Generator) -> Array:
    angles = rng.uniform(0, 7) + rng.uniform(0, rng.uniform(3, 7), count)
    return _around(angles, rng.normal(rng.uniform(0.5, 2), 0.12, count))


def _star(count: int, _area_mm2: float, rng: Generator) -> Array:
    return _around(rng.choice(rng.uniform(0, 7, 8), count), rng.uniform(0.3, 1.8, count))


def _around(angles: Array, radii_mm: Array) -> Array:
    return np.column_stack([radii_mm * np.cos(angles), radii_mm * np.sin(angles)])


PATTERNS: tuple[Pattern, ...] = (_specks, _cluster, _sheet, _ring, _star)


def drawn_lesions(
    size_px: int, rng: Generator, areas_mm2: tuple[float, float] = AREAS_MM2
) -> Lesions:
    """The share of each cell that each kind of lesion covers, for one to three random patterns."""
    lesions = {name: np.zeros((size_px, size_px), np.float32) for name in LESIONS}
    total_mm2 = math.exp(rng.uniform(*np.log(areas_mm2)))
    for area_mm2 in total_mm2 * rng.dirichlet(np.ones(rng.integers(1, 4))):
        name, pattern = LESIONS[rng.integers(len(LESIONS))], PATTERNS[rng.integers(len(PATTERNS))]
        count = int(np.clip(area_mm2 / rng.uniform(0.004, 0.04), 1, MAX_SPOTS))
        places_mm = pattern(count, area_mm2, rng) + rng.normal(0, rng.choice([0.4, 1.6]), 2)
        radii_mm = np.sqrt(area_mm2 * rng.dirichlet(np.full(count, 2)) / math.pi)
        canvas = np.zeros((CANVAS.size_px, CANVAS.size_px), np.uint8)
        spots_px = np.column_stack([places_mm + FIELD_MM / 2, radii_mm]) / CANVAS.mm_per_px
        for x, y, radius in spots_px.round().astype(int).tolist():
            cv2.circle(canvas, (x, y), radius, 255, -1)
        lesions[name] = np.maximum(lesions[name], resize_square(canvas, size_px) / np.float32(255))
    return lesions


def swollen(difference_um: Array, typical_um: Array, lesions: Lesions) -> Array:
    """A difference from the typical eye, as the rule draws it with these lesions.

    Thinning on and around them is taken away first: a model that learned from eyes with scars
    takes exudates for atrophy.
    """
    lost = np.interp(density_of(lesions), THINNING_LOST_DENSITIES, (0, 1))
    healthy_um = difference_um + lost * np.maximum(-difference_um, 0)
    known_um = typical_um + np.nan_to_num(healthy_um)
    rise_um = swelling_um(
        lesions["exudates"], lesions["haemorrhage"], known_um, Grid(len(known_um))
    )
    return np.asarray(healthy_um + rise_um, np.float32)


def with_drawn_lesions(sample: Sample, typical_um: Array, rng: Generator) -> Sample:
    """The sample with more lesions, and with what the rule adds for them in its targets."""
    drawn, maps = drawn_lesions(len(typical_um), rng), dict(sample.maps)
    own = {name: maps.get(name, 0 * drawn[name]) for name in LESIONS}
    both = {name: np.maximum(own[name], drawn[name]) for name in LESIONS}
    for name in maps.keys() & {"target", "oct"}:
        before, after = (swollen(maps[name], typical_um, lesions) for lesions in (own, both))
        maps[name] = maps[name] + after - before
    return replace(sample, maps=maps | both)
