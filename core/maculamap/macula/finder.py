"""Find fovea and disc with a small network: in a view of the whole field, then in closer ones."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.runners import Network, Tensors, mirror, run_both
from maculamap.geometry.shapes import Point, Square
from maculamap.macula.anatomy import Landmarks
from maculamap.photos.photo import Patch, Photo

VIEW_PX = 128
CLOSE_VIEW_DISTANCES = 2.2
FOVEAL_VIEW_DISTANCES = 1.25
"""The sides of the closer views, in disc-fovea distances."""
SEARCH_ZOOMS = (1.0, 0.5, 0.3)
"""Shares of the field to search. A wide-field photo's landmarks are too small in the first."""
PEAK_RADIUS_CELLS = 3
SOFTNESS = 0.6
SPREAD_RADIUS_CELLS = 7
"""The network is overconfident, so a position is the mean of softened odds, this far around."""
BEYOND_DOUBT = 0.99
SURE = 0.9
PLAUSIBLE = 0.7
MAX_TILT_DEGREES = 40
MAX_CLOSE_VIEWS = 3
WORTH_FOLLOWING = 0.5
"""A close view in which neither landmark is this likely is the last."""
SETTLED = 0.08
"""A close view that moves the view by less than this share of its side is the last."""


@dataclass(frozen=True)
class LandmarkPrediction:
    """The finder's best guess, with the chance that each landmark lies within about 1 mm of it."""

    landmarks: Landmarks
    fovea_chance: float
    disc_chance: float

    @property
    def chance(self) -> float:
        upright = self.landmarks.tilt_degrees <= MAX_TILT_DEGREES
        return min(self.fovea_chance, self.disc_chance) if upright else 0.0

    @property
    def is_plausible(self) -> bool:
        return self.chance >= PLAUSIBLE


def find_landmarks(photo: Photo, network: Network) -> LandmarkPrediction:
    """The most convincing fovea and disc. Check `is_plausible` before relying on them."""
    field = photo.field_square
    predictions = []
    for zoom in SEARCH_ZOOMS:
        predictions.append(_refine(photo, Square(field.centre, field.size_px * zoom), network))
        if predictions[-1].chance >= SURE:
            break
    best = max(predictions, key=lambda p: (p.chance, p.fovea_chance + p.disc_chance))
    if not best.is_plausible:
        return best
    # Where lesions hide the fovea, the finest vessels still point at it.
    fovea = _predict(photo, foveal_view(best.landmarks), network).landmarks.fovea
    return replace(best, landmarks=Landmarks(fovea, best.landmarks.disc))


def close_view(landmarks: Landmarks) -> Square:
    middle = Point(*np.mean([landmarks.fovea, landmarks.disc], axis=0).tolist())
    return Square(middle, CLOSE_VIEW_DISTANCES * landmarks.distance_px)


def foveal_view(landmarks: Landmarks) -> Square:
    return Square(landmarks.fovea, FOVEAL_VIEW_DISTANCES * landmarks.distance_px)


def network_input(patch: Patch) -> Array:
    """Each channel relative to its own mean, so that exposure and white balance drop out."""
    mask = patch.inside.astype(np.uint8)
    mean, spread = (values.ravel() for values in cv2.meanStdDev(patch.rgb, mask=mask))
    relative = np.arange(256)[:, None, None] / (mean + 2) - 1
    table = np.clip(relative / (spread / (mean + 2) + 0.05), -4, 4).astype(np.float32)
    return cv2.copyTo(cv2.LUT(patch.rgb, table), mask)


def _refine(photo: Photo, view: Square, network: Network) -> LandmarkPrediction:
    prediction = _predict_quickly(photo, view, network)
    for _ in range(MAX_CLOSE_VIEWS):
        if prediction.landmarks.distance_px < view.size_px / 16:
            return LandmarkPrediction(prediction.landmarks, 0.0, prediction.disc_chance)
        view = close_view(prediction.landmarks)
        prediction = _predict_quickly(photo, view, network)
        next_view = close_view(prediction.landmarks)
        moved_px = np.abs(np.subtract(view.corner, next_view.corner)).max()
        is_lost = max(prediction.fovea_chance, prediction.disc_chance) < WORTH_FOLLOWING
        if is_lost or moved_px < SETTLED * view.size_px:
            break
    return prediction


def _predict(photo: Photo, view: Square, network: Network) -> LandmarkPrediction:
    seen = network_input(photo.patch(view, VIEW_PX))
    # Averaging with the mirror image makes a mirrored photo give mirrored landmarks.
    return _decode(_mean(*run_both(network, {"image": seen}, mirror({"image": seen}))), view)


def _predict_quickly(photo: Photo, view: Square, network: Network) -> LandmarkPrediction:
    """A prediction at half the cost, which asks the mirror image only if there is doubt."""
    # A search that goes astray asks for tiny views, which are not worth a second decode.
    seen = network_input(photo.patch(view, VIEW_PX, finest=photo.overview_reduction))
    # The brighter side goes to the right, so that a mirrored photo gets the same first answer.
    brightness = np.square(np.maximum(seen[..., 1], 0)).sum(axis=0)
    first, second = (
        (dict, mirror) if brightness @ np.linspace(-1, 1, VIEW_PX) > 0 else (mirror, dict)
    )
    logits = first(network(first({"image": seen})))
    prediction = _decode(logits, view)
    if prediction.chance >= BEYOND_DOUBT:
        return prediction
    return _decode(_mean(logits, second(network(second({"image": seen})))), view)


def _mean(one: Tensors, other: Tensors) -> Tensors:
    return {name: (one[name] + other[name]) / 2 for name in one}


def _decode(logits: Tensors, view: Square) -> LandmarkPrediction:
    fovea, fovea_chance = _peak(logits["fovea"], view)
    disc, disc_chance = _peak(logits["disc"], view)
    return LandmarkPrediction(Landmarks(fovea, disc), fovea_chance, disc_chance)


def _peak(logits: Array, view: Square) -> tuple[Point, float]:
    """The centre and the mass of the heaviest spot. A logit of 0 stands for "not in this view"."""
    top = max(float(logits.max()), 0.0)
    relative = np.maximum(logits.astype(np.float64) - top, -60)
    odds = np.exp(relative)
    chances = odds / (odds.sum() + np.exp(-top))
    cells = len(logits)
    row, column = divmod(int(cv2.blur(chances, (3, 3)).argmax()), cells)
    steps = np.arange(cells)
    squared_distances = (steps[:, None] - row) ** 2 + (steps - column) ** 2
    spot = cv2.moments(np.exp(SOFTNESS * relative) * (squared_distances <= SPREAD_RADIUS_CELLS**2))
    across, down = ((spot[axis] / spot["m00"] + 0.5) / cells for axis in ("m10", "m01"))
    chance = float(chances[squared_distances <= PEAK_RADIUS_CELLS**2].sum())
    return view.point_at(across, down), chance
