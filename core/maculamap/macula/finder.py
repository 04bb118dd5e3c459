"""Find the fovea and the optic disc with a small network.

A search looks at a wide view of the photo, and then at a close view of the landmarks that it saw
there. While the finder is in doubt it searches again, nearer the middle of the field, and averages
the results. A last view of the fovea alone refines its place.

Every weight changes smoothly with the network's output, so that a slight change to a photo moves
its landmarks slightly. Thresholds only decide whether the result is accepted.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from maculamap.arrays import Array, blur
from maculamap.bundles.runners import Network, Tensors, mirror
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Point, Square
from maculamap.photos.photo import Patch, Photo

DISC_FOVEA_MM = 4.76
DISC_FOVEA_TOLERANCE_MM = 3 * 0.34
MAX_TILT_DEGREES = 40

VIEW_PX = 128
CLOSE_VIEW_DISTANCES, FOVEAL_VIEW_DISTANCES = 2.2, 1.25
"""The sides of the closer views, in disc-fovea distances."""
SEARCH_ZOOMS = (1, 0.75, 0.55, 0.4, 0.3)
"""The share of the field that each search starts from. The last ones suit wide-field photos."""
PEAK_RADIUS_CELLS, SPREAD_RADIUS_CELLS = 3, 7
"""A landmark's chance and its spread are taken from the heatmap this far around it."""
SNAP_STEPS = 2048
SEARCH_CHANCES = (0.85, 0.97)
"""As a search's chance rises through this range, the later searches lose their weight."""
MIRROR_CHANCES, MIRROR_LEANS = (0.94, 0.98), (0, 0.05)
"""The mirror image loses its weight likewise, in a view that is clearly brighter on one side."""
SURE, PLAUSIBLE, PLAUSIBLE_IF_ZOOMED = 0.9, 0.5, 0.7
AGREEMENT_MM = (1.5, 3.0)
"""Two searches agree fully within the first distance, and not at all beyond the second."""
MIN_SIDEWAYS_DEGREES = 50
MAX_EXACT_SPREAD_MM = 0.3
LOG_ODDS_PER_DEGREE, MAX_TELLING_DIP_DEGREES = 0.5, 10
"""How much the fovea's dip speaks for an upright photo. A larger dip means a tilted head."""


@dataclass(frozen=True)
class Landmarks:
    """The centres of the fovea and the optic disc, in a photo's pixels."""

    fovea: Point
    disc: Point

    @property
    def distance_px(self) -> float:
        return math.dist(self.fovea, self.disc)

    @property
    def px_per_mm(self) -> float:
        return self.distance_px / DISC_FOVEA_MM

    @property
    def dip_degrees(self) -> float:
        """How far the fovea lies below the disc's level: about 7° in an upright photo."""
        return math.degrees(math.atan2(self.fovea.y - self.disc.y, abs(self.disc.x - self.fovea.x)))

    @property
    def is_level(self) -> bool:
        """Whether the disc lies to one side of the fovea, so that its side gives the eye."""
        return abs(self.dip_degrees) <= MAX_TILT_DEGREES

    @property
    def eye(self) -> Eye:
        """The disc is nasal of the fovea, which is to the right in a photo of a right eye."""
        return Eye.OD if self.disc.x > self.fovea.x else Eye.OS

    @property
    def crop(self) -> Square:
        """The 7 mm around the fovea."""
        return Square(self.fovea, FIELD_MM * self.px_per_mm)

    def scale(self, stated_mm_per_px: float | None) -> float:
        """Pixels per mm. A file's spacing is often the sensor's, so it counts only if it fits."""
        if stated_mm_per_px:
            stated_distance_mm = self.distance_px * stated_mm_per_px
            if abs(stated_distance_mm - DISC_FOVEA_MM) <= DISC_FOVEA_TOLERANCE_MM:
                return 1 / stated_mm_per_px
        return self.px_per_mm


@dataclass(frozen=True)
class Peak:
    """Where the network puts one landmark."""

    point: Point
    chance: float
    """The probability that the landmark lies within about 1 mm of the point."""
    presence: float
    """The probability that it is in the view at all."""
    spread_px: float
    """The standard deviation of its place, along each axis."""


@dataclass(frozen=True)
class LandmarkPrediction:
    """The finder's best guess at both landmarks, and at which way up the photo is."""

    fovea: Peak
    disc: Peak
    upside_down_log_odds: float

    @property
    def landmarks(self) -> Landmarks:
        return Landmarks(self.fovea.point, self.disc.point)

    @property
    def chance(self) -> float:
        return min(self.fovea.chance, self.disc.chance)

    @property
    def is_plausible(self) -> bool:
        return self.chance >= PLAUSIBLE and self.landmarks.is_level

    @property
    def is_approximate(self) -> bool:
        return self.fovea.spread_px > MAX_EXACT_SPREAD_MM * self.landmarks.px_per_mm

    @property
    def is_sideways(self) -> bool:
        is_steep = abs(self.landmarks.dip_degrees) >= MIN_SIDEWAYS_DEGREES
        return is_steep and self.disc.chance >= PLAUSIBLE and self.fovea.chance >= PLAUSIBLE / 2

    @property
    def is_upside_down(self) -> bool:
        """Judged by the network and the fovea's dip together, since they err in different eyes."""
        dip = np.clip(self.landmarks.dip_degrees, -MAX_TELLING_DIP_DEGREES, MAX_TELLING_DIP_DEGREES)
        return bool(self.upside_down_log_odds > LOG_ODDS_PER_DEGREE * dip)

    @property
    def shows_disc_alone(self) -> bool:
        return self.disc.presence >= SURE and self.fovea.presence < PLAUSIBLE


def find_landmarks(photo: Photo, network: Network) -> LandmarkPrediction:
    """The fovea and the disc, in the photo's pixels. Check `is_plausible` before using them."""
    field, searches, weights, doubt = photo.field_square, [], [], 1.0
    for zoom in SEARCH_ZOOMS:
        search = _search(photo, Square(field.centre, field.size_px * zoom), network)
        searches.append(search)
        weights.append(doubt * search.chance**6 + 1e-12)
        doubt *= _fading(search.chance, SEARCH_CHANCES)
        if not doubt:
            break
    whole, found = searches[0], _consensus(searches, np.array(weights))
    # Enlarged, any bright spot may pass for a disc, and the cup of a lone disc often does.
    if not whole.is_plausible:
        needed = SURE if whole.shows_disc_alone else PLAUSIBLE_IF_ZOOMED
        found = found if found.chance >= needed else whole
    if not found.is_plausible:
        return found
    foveal = _predict(photo, foveal_view(found.landmarks), network)
    return replace(found, fovea=_refined(found.fovea, foveal.fovea))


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


def _search(photo: Photo, view: Square, network: Network) -> LandmarkPrediction:
    """Look at a wide view, and then closely at the landmarks that it shows."""
    rough = _predict(photo, view, network)
    if rough.landmarks.distance_px < view.size_px / 16 or rough.shows_disc_alone:
        return replace(rough, fovea=replace(rough.fovea, chance=0.0))
    return _predict(photo, close_view(rough.landmarks), network)


def _predict(photo: Photo, view: Square, network: Network) -> LandmarkPrediction:
    """One view, averaged with its mirror image unless the network is sure of both landmarks."""
    # A search that goes astray asks for tiny views, which are not worth a second decode.
    seen = network_input(photo.patch(view, VIEW_PX, finest=photo.overview_reduction))
    # The brighter side goes to the right, so that a mirrored photo gives mirrored landmarks.
    brightness = np.square(np.maximum(seen[..., 1], 0)).sum(axis=0)
    lean = brightness @ np.linspace(-1, 1, VIEW_PX) / (brightness.sum() + 1e-6)
    first, second = (dict, mirror) if lean > 0 else (mirror, dict)
    logits = first(network(first({"image": seen})))
    prediction = _decode(logits, view)
    doubt = max(_fading(prediction.chance, MIRROR_CHANCES), _fading(abs(lean), MIRROR_LEANS))
    if not doubt:
        return prediction
    other = second(network(second({"image": seen})))
    return _decode({key: (logits[key] + doubt * other[key]) / (1 + doubt) for key in logits}, view)


def _decode(logits: Tensors, view: Square) -> LandmarkPrediction:
    # A finder of format 1 cannot tell which way up a photo is, but can label photos.
    upside_down = float(logits.get("upside_down", 0))
    return LandmarkPrediction(
        _peak(logits["fovea"], view), _peak(logits["disc"], view), upside_down
    )


def _peak(logits: Array, view: Square) -> Peak:
    """The soft-argmax of a square heatmap. A logit of 0 stands for "not in this view"."""
    top, cells = float(logits.max()), len(logits)
    odds = np.exp(np.maximum(logits.astype(np.float64) - top, -60))
    chances = odds / (odds.sum() + np.exp(min(-top, 60)))
    # Weighting each cell by its neighbourhood keeps faint, distant rivals from pulling the point.
    spot = cv2.moments(odds * blur(odds, 2) ** 0.25)
    column, row = spot["m10"] / spot["m00"], spot["m01"] / spot["m00"]
    steps = np.arange(cells)
    distances = np.hypot(steps[:, None] - row, steps - column)
    around = cv2.moments(odds * np.clip(SPREAD_RADIUS_CELLS + 0.5 - distances, 1e-9, 1))
    spread_cells = math.sqrt((around["mu20"] + around["mu02"]) / (2 * around["m00"]) + 1 / 12)
    return Peak(
        point=view.point_at(_snapped((column + 0.5) / cells), _snapped((row + 0.5) / cells)),
        chance=float((chances * np.clip(PEAK_RADIUS_CELLS + 0.5 - distances, 0, 1)).sum()),
        presence=float(chances.sum()),
        spread_px=spread_cells * view.size_px / cells,
    )


def _consensus(searches: Sequence[LandmarkPrediction], weights: Array) -> LandmarkPrediction:
    """The weighted mean of some searches, in which those that the rest contradict count little."""
    places = np.array([[search.fovea.point, search.disc.point] for search in searches])
    px_per_mm = np.average([search.landmarks.px_per_mm for search in searches], 0, weights) + 1e-6

    def agreement(place: Array) -> Array:
        apart_mm = np.linalg.norm(places - place, axis=-1).max(axis=-1) / px_per_mm
        return np.asarray(np.interp(apart_mm, AGREEMENT_MM, (1, 0)))

    weights = weights * (agreement(places[:, None]) @ weights) ** 2
    shares = np.array([_snapped(share) for share in weights / weights.sum()])
    mean_place = np.average(places, 0, shares)
    # Halfway between two rival answers lies neither of them.
    support = float(np.average(agreement(mean_place), 0, shares))

    def mean_peak(peaks: Sequence[Peak], point: Array) -> Peak:
        measures = [(peak.chance * support, peak.presence, peak.spread_px) for peak in peaks]
        return Peak(Point(*point.tolist()), *np.average(measures, 0, shares).tolist())

    return LandmarkPrediction(
        mean_peak([search.fovea for search in searches], mean_place[0]),
        mean_peak([search.disc for search in searches], mean_place[1]),
        float(np.average([search.upside_down_log_odds for search in searches], 0, shares)),
    )


def _refined(close: Peak, foveal: Peak) -> Peak:
    """The fovea from both views, each weighted by the inverse of its variance."""
    weights = np.array([close.spread_px, foveal.spread_px]) ** -2.0 * [1, foveal.presence]
    shares = [_snapped(share) for share in weights / weights.sum()]
    point = Point(*np.average([close.point, foveal.point], axis=0, weights=shares).tolist())
    return replace(close, point=point, spread_px=min(close.spread_px, foveal.spread_px))


def _fading(value: float, limits: tuple[float, float]) -> float:
    """A weight that falls evenly from 1 at the lower limit to 0 at the upper one."""
    return _snapped(float(np.interp(value, limits, (1, 0))))


def _snapped(share: float) -> float:
    """A share rounded far below the finder's error, so that every processor gives the same crop.

    The last digits of a network's output differ between them, and each closer view magnifies that.
    """
    return round(share * SNAP_STEPS) / SNAP_STEPS
