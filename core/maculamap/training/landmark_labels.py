"""Label photos with an earlier finder, so that the next one can learn from sick eyes."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from maculamap.arrays import FLIPS, Array, blur
from maculamap.bundles.runners import Network
from maculamap.datasets.landmarks import Example
from maculamap.errors import DatasetError, PhotoError
from maculamap.geometry.shapes import Point, Square
from maculamap.macula.finder import DISC_FOVEA_MM, VIEW_PX, Landmarks, find_landmarks, network_input
from maculamap.macula.quality import SHARPNESS, measure_quality
from maculamap.photos.folders import photo_paths
from maculamap.photos.photo import Photo
from maculamap.photos.reading import load_photo
from maculamap.progress import progress_bar

LIKELY, SURE = 0.7, 0.95
USUAL_DIP_DEGREES, DIP_SIGMA_DEGREES = 7.0, 6.0
"""How far the fovea lies below the disc."""
DISTANCE_SIGMA = 0.1
"""The spread of the log disc-fovea distance, among photos of one field of view."""
USUAL_SIGMAS = 4.0
VOTE_ZOOMS = (0.8, 1.0, 1.2)
VOTE_CELLS = 64
MIN_DISC_VOTES, MIN_DISC_MAJORITY = 0.15, 0.6
GUESS_ERROR_MM = 0.3


def label_photos(folders: Sequence[Path], finder: Network) -> list[Example]:
    """Model-labelled examples. Each folder's photos should be upright, and of one field of view."""
    return [example for folder in folders for example in _label_folder(folder, finder)]


def _label_folder(folder: Path, finder: Network) -> list[Example]:
    paths, predictions = photo_paths([folder]), []
    for path in progress_bar(paths, len(paths), f"Labelling {folder.name}"):
        with suppress(PhotoError):
            photo = load_photo(path)
            predictions.append((photo, find_landmarks(photo, finder)))
    shares = [
        found.landmarks.distance_px / photo.field_square.size_px
        for photo, found in predictions
        if found.chance >= SURE
    ]
    if not shares:
        raise DatasetError(f"The finder is sure of no photo in {folder}, so it cannot label them.")
    examples, usual_share = [], float(np.median(shares))
    for photo, found in progress_bar(predictions, len(predictions), "Voting on the doubtful"):
        offset = np.subtract(found.landmarks.fovea, found.landmarks.disc)
        sigmas = _sigmas_from_usual(*offset / (usual_share * photo.field_square.size_px))
        if found.chance >= SURE and not found.is_approximate and sigmas <= USUAL_SIGMAS:
            examples.append(Example(photo, found.landmarks))
        elif found.chance >= LIKELY and sigmas <= USUAL_SIGMAS / 2:
            examples.append(Example(photo, found.landmarks, GUESS_ERROR_MM))
        elif voted := _vote(photo, finder, usual_share):
            examples.append(Example(photo, voted, GUESS_ERROR_MM))
    return [example for example in examples if _is_sharp(example)]


def _is_sharp(example: Example) -> bool:
    crop = example.photo.patch(example.landmarks.crop, VIEW_PX)
    return measure_quality(crop).sharpness >= SHARPNESS.refuse


def _sigmas_from_usual(across: Array, down: Array) -> Array:
    """How unusual an offset from disc to fovea is. Its unit is their usual distance."""
    dip = np.degrees(np.arctan2(down, np.abs(across))) - USUAL_DIP_DEGREES
    distance = np.log(np.hypot(across, down) + 1e-6)
    sigmas: Array = np.hypot(dip / DIP_SIGMA_DEGREES, distance / DISTANCE_SIGMA)
    return sigmas


def _vote(photo: Photo, finder: Network, usual_share: float) -> Landmarks | None:
    """The pair that many views of the whole field agree on, and that anatomy allows."""
    field, distance = photo.field_square, usual_share * VOTE_CELLS
    votes = np.mean([_votes(photo, finder, *view) for view in product(VOTE_ZOOMS, FLIPS)], axis=0)
    fovea_votes, disc_votes = votes[..., 0] + 0.05 / VOTE_CELLS**2, votes[..., 1]
    steps = np.arange(-VOTE_CELLS, VOTE_CELLS + 1) / distance
    prior = np.exp(-0.5 * _sigmas_from_usual(steps, steps[:, None]) ** 2)
    support = cv2.filter2D(fovea_votes, -1, prior, borderType=cv2.BORDER_CONSTANT)
    discs, radius = disc_votes * np.sqrt(np.maximum(support, 0)), distance / DISC_FOVEA_MM
    disc, around = _mode(discs, radius)
    is_majority = discs[around].sum() >= MIN_DISC_MAJORITY * discs.sum()
    if disc_votes[around].sum() < MIN_DISC_VOTES or not is_majority:
        return None
    across, down = ((np.arange(VOTE_CELLS) + 0.5 - at) / distance for at in disc)
    allowed = np.exp(-0.5 * _sigmas_from_usual(across, down[:, None]) ** 2)
    fovea, _ = _mode(np.sqrt(fovea_votes) * allowed, 1.5 * radius)
    return Landmarks(*(field.point_at(x / VOTE_CELLS, y / VOTE_CELLS) for x, y in (fovea, disc)))


def _votes(photo: Photo, finder: Network, zoom: float, axes: tuple[int, ...]) -> Array:
    """The chances of fovea and disc from one view, in cells of the whole field."""
    field = photo.field_square
    seen = network_input(photo.patch(Square(field.centre, field.size_px * zoom), VIEW_PX))
    logits = finder({"image": np.flip(seen, axes)})
    odds = np.exp(np.flip(np.dstack([logits["fovea"], logits["disc"]]), axes), dtype=np.float64)
    scale = zoom * VOTE_CELLS / len(odds)
    shift = (VOTE_CELLS * (1 - zoom) + scale - 1) / 2
    matrix = np.array([[scale, 0, shift], [0, scale, shift]])
    chances = odds / (odds.sum(axis=(0, 1)) + 1) / scale**2
    return cv2.warpAffine(chances, matrix, (VOTE_CELLS, VOTE_CELLS))


def _mode(weights: Array, radius: float) -> tuple[Point, Array]:
    """The centre of the heaviest spot, and which cells belong to it."""
    row, column = divmod(int(blur(weights, radius / 2).argmax()), VOTE_CELLS)
    steps = np.arange(VOTE_CELLS)
    around = np.hypot(steps - column, steps[:, None] - row) <= radius
    spot = cv2.moments(weights * around + 1e-12 * around)
    return Point(*(spot[axis] / spot["m00"] + 0.5 for axis in ("m10", "m01"))), around
