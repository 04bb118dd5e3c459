"""Score the finder of fovea and disc, on photos as taken and as altered."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from maculamap.bundles.figures import LandmarkFigures
from maculamap.bundles.runners import Network
from maculamap.datasets.landmarks import Example
from maculamap.evaluation.alterations import with_gains
from maculamap.geometry.shapes import Point
from maculamap.macula.anatomy import Landmarks
from maculamap.macula.finder import find_landmarks
from maculamap.macula.placement import MAX_OFF_CENTRE_MM
from maculamap.photos.photo import Photo

CROP_SIZE_TOLERANCE = 0.05


def score_finder(examples: Sequence[Example], finder: Network) -> dict[str, LandmarkFigures]:
    rng = np.random.default_rng(0)
    return {
        "as taken": _score(examples, finder),
        "shrunk, shifted and recoloured": _score([_altered(*e, rng) for e in examples], finder),
    }


def _altered(photo: Photo, landmarks: Landmarks, rng: np.random.Generator) -> Example:
    scale = rng.uniform(0.5, 0.9)
    size = np.array([photo.width, photo.height])
    shift = rng.uniform(-0.1, 1.1, 2) * (1 - scale) * size
    matrix = np.column_stack([np.eye(2) * scale, shift + (scale - 1) / 2])
    rgb = cv2.warpAffine(photo.reduced(1), matrix, (photo.width, photo.height))
    recoloured = with_gains(*rng.uniform(0.75, 1.25, 3))(rgb)
    moved = (
        Point(*(np.array(point) * scale + shift)) for point in (landmarks.fovea, landmarks.disc)
    )
    return Photo.from_rgb(recoloured), Landmarks(*moved)


def _score(examples: Sequence[Example], finder: Network) -> LandmarkFigures:
    rows = []
    for photo, truth in examples:
        prediction = find_landmarks(photo, finder)
        found = prediction.landmarks
        error_mm = math.dist(found.fovea, truth.fovea) / truth.px_per_mm
        size_error = abs(found.px_per_mm / truth.px_per_mm - 1)
        rows.append((prediction.is_plausible, error_mm, size_error, found.eye is truth.eye))
    sure, errors_mm, size_errors, eye_right = np.array(rows).T
    return LandmarkFigures(
        photos=len(rows),
        unsure=int(len(rows) - sure.sum()),
        fovea_median_mm=float(np.median(errors_mm)),
        fovea_within_limit_percent=float(100 * np.mean(sure * (errors_mm <= MAX_OFF_CENTRE_MM))),
        crop_size_within_limit_percent=float(
            100 * np.mean(sure * (size_errors <= CROP_SIZE_TOLERANCE))
        ),
        eye_right_percent=float(100 * np.mean(sure * eye_right)),
    )
