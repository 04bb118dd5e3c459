"""Score the finder of fovea and disc, on photos as taken and as altered."""

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.random import Generator

from maculamap.arrays import with_gains
from maculamap.bundles.figures import LandmarkFigures
from maculamap.bundles.runners import Network
from maculamap.datasets.landmarks import Example
from maculamap.evaluation.tables import table
from maculamap.geometry.shapes import Point
from maculamap.macula.finder import Landmarks, find_landmarks
from maculamap.macula.placement import MAX_OFF_CENTRE_MM
from maculamap.macula.turns import Turn
from maculamap.photos.photo import Photo

CROP_SIZE_TOLERANCE = 0.05
COVER_RADIUS_MM, COVER_OFFSET_MM = 1.75, 0.75
"""A cover is off centre, so that its own middle does not give the fovea away."""


def score_finder(examples: Sequence[Example], finder: Network) -> dict[str, LandmarkFigures]:
    """The finder's figures, by how the photos were altered."""
    rng = np.random.default_rng(0)
    return {
        "as taken": _score(examples, finder),
        "shrunk, shifted and recoloured": _score((_moved(e, rng) for e in examples), finder),
        "with the fovea covered": _score((covered(e, rng) for e in examples), finder),
        "flipped top to bottom": _score(map(_flipped, examples), finder),
    }


def finder_report(figures: dict[str, LandmarkFigures]) -> str:
    """The figures as a table."""
    counts = "Count", "Unsure", "Called approximate", "Called upside down"
    errors = "Fovea, median", "Within 0.75 mm", "Crop within 5%", "Eye"
    rows = [
        (
            name.capitalize(),
            *map(str, (f.photos, f.unsure, f.approximate, f.upside_down)),
            f"{f.fovea_median_mm:.3f} mm",
            f"{f.fovea_within_limit_percent:.1f}%",
            f"{f.crop_size_within_limit_percent:.1f}%",
            f"{f.eye_right_percent:.1f}%",
        )
        for name, f in figures.items()
    ]
    return table([("Photos", *counts, *errors), *rows])


def covered(example: Example, rng: Generator) -> Example:
    """The example with its fovea under a spot of the colour of retina, exudate or blood."""
    rgb, px_per_mm = example.photo.reduced(1).copy(), example.landmarks.px_per_mm
    angle = rng.uniform(0, 2 * math.pi)
    offset = COVER_OFFSET_MM * px_per_mm * np.array([math.cos(angle), math.sin(angle)])
    retina = cv2.mean(example.photo.patch(example.landmarks.crop, 32).rgb)[:3]
    colour = retina * rng.choice(np.array([(1, 1, 1), (1.4, 2, 1.5), (0.6, 0.35, 0.5)]))
    centre = np.round(example.landmarks.fovea + offset).astype(int).tolist()
    cv2.circle(rgb, centre, round(COVER_RADIUS_MM * px_per_mm), colour.tolist(), -1)
    return Example(Photo.from_rgb(rgb), example.landmarks)


def _flipped(example: Example) -> Example:
    photo, marks = example.photo, example.landmarks
    flipped = (Point(x, photo.height - y) for x, y in (marks.fovea, marks.disc))
    return Example(Turn.FLIP.apply(photo), Landmarks(*flipped))


def _moved(example: Example, rng: Generator) -> Example:
    photo, landmarks = example.photo, example.landmarks
    scale = rng.uniform(0.5, 0.9)
    size = np.array([photo.width, photo.height])
    shift = rng.uniform(-0.1, 1.1, 2) * (1 - scale) * size
    matrix = np.column_stack([np.eye(2) * scale, shift + (scale - 1) / 2])
    rgb = cv2.warpAffine(photo.reduced(1), matrix, (photo.width, photo.height))
    recoloured = with_gains(*rng.uniform(0.75, 1.25, 3))(rgb)
    moved = (
        Point(*(np.array(point) * scale + shift)) for point in (landmarks.fovea, landmarks.disc)
    )
    return Example(Photo.from_rgb(recoloured), Landmarks(*moved))


def _score(examples: Iterable[Example], finder: Network) -> LandmarkFigures:
    rows = []
    for example in examples:
        prediction, truth = find_landmarks(example.photo, finder), example.landmarks
        found = prediction.landmarks
        error_mm = math.dist(found.fovea, truth.fovea) / truth.px_per_mm
        size_error = abs(found.px_per_mm / truth.px_per_mm - 1)
        calls = prediction.is_plausible, prediction.is_approximate, prediction.is_upside_down
        rows.append((*calls, error_mm, size_error, found.eye is truth.eye))
    sure, approximate, upside_down, errors_mm, size_errors, eye_right = np.array(rows).T
    return LandmarkFigures(
        photos=len(rows),
        unsure=int(len(rows) - sure.sum()),
        approximate=int(sure @ approximate),
        upside_down=int(sure @ upside_down),
        fovea_median_mm=float(np.median(errors_mm)),
        fovea_within_limit_percent=float(100 * np.mean(sure * (errors_mm <= MAX_OFF_CENTRE_MM))),
        crop_size_within_limit_percent=float(
            100 * np.mean(sure * (size_errors <= CROP_SIZE_TOLERANCE))
        ),
        eye_right_percent=float(100 * np.mean(sure * eye_right)),
    )
