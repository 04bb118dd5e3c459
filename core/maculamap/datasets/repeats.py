"""Find the copies of a photo and the visits of one eye, by correlating the macula's vessels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from maculamap.arrays import FLIPS, Array, blur, fill_blanks, resize_square
from maculamap.datasets.fingerprints import KnownPhotos, flipped
from maculamap.parallel import on_all_cores
from maculamap.photos.photo import Patch
from maculamap.progress import Track

PATTERN_PX = 64
VESSEL_SIGMAS_PX = (1.0, 2.5)
MAX_CONTRAST = 2.5
TILE_PX = 32
TILE_CYCLES = (1, 9.5)
MAX_SHIFT_PX = 14
TURNS_DEGREES = (0, -3, 3, -6, 6)
WHITENING = 0.6
PROMISING = 0.1
"""The likeness above which finer turns and other sizes are tried too."""
REFINEMENTS = ((0, 0.96), (0, 1.04), (0, 0.98), (0, 1.02), (-1.5, 1), (1.5, 1))

MIN_COPY_SAMENESS = 0.85
CANDIDATES = 12
BLOCK = 1024
LIKELY, SURE = 0.18, 0.3
"""The likeness of a probable and of a certain match. Dust makes two eyes up to 0.25 alike."""
RISE_PER_DOUBLING = 0.02
"""The extra likeness that larger groups need, since they have more chances of a false match."""


@dataclass(frozen=True)
class Vessels:
    """A macula's vessel pattern and its signature, in 8 bits: 5 KB a photo."""

    pattern: Array
    signature: Array
    """The spectra of nine tiles. They change little with a shift, so one product compares them."""


def vessels_of(crop: Patch) -> Vessels:
    green = fill_blanks(crop.rgb[..., 1].astype(np.float32), crop.inside)
    detail = blur(green, VESSEL_SIGMAS_PX[0]) - blur(green, VESSEL_SIGMAS_PX[1])
    detail /= np.sqrt(blur(detail**2, 8)) + 0.05
    # The aperture's rim looks alike in all eyes.
    clear = cv2.erode(crop.inside.astype(np.uint8), np.ones((7, 7), np.uint8))
    pattern = resize_square(np.clip(detail, -MAX_CONTRAST, MAX_CONTRAST) * clear, PATTERN_PX)
    return Vessels((pattern * 127 / MAX_CONTRAST).round().astype(np.int8), _signature(pattern))


def sameness(one: Array, other: Array) -> float:
    """The correlation of two patterns without aligning them: near 1 for copies of one photo."""
    first, second = one.astype(np.float32).ravel(), other.astype(np.float32).ravel()
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-6))


class VesselMatcher:
    """Compares one pattern with others, at the shift, turn and size that fit best."""

    def __init__(self, pattern: Array) -> None:
        self._pattern = pattern.astype(np.float32)
        self._spectra: dict[tuple[float, float], Array] = {}

    def likenesses(self, spectra: Array) -> Array:
        """The correlation with each other pattern, given its `spectrum_of`.

        It is mostly under 0.12 for two eyes, and over 0.25 for two visits of one.
        """
        peaks = self._peaks(spectra, [(turn, 1) for turn in TURNS_DEGREES])
        best: Array = peaks.max(axis=1)
        for other in np.flatnonzero(best >= PROMISING):
            turn = TURNS_DEGREES[peaks[other].argmax()]
            finer = self._peaks(spectra[[other]], [(turn + by, zoom) for by, zoom in REFINEMENTS])
            best[other] = finer.max(initial=best[other])
        return best

    def _peaks(self, spectra: Array, poses: Sequence[tuple[float, float]]) -> Array:
        """The best correlation over the shifts, for each spectrum and each turn and zoom."""
        own = np.array([self._conjugate_at(*pose) for pose in poses])
        down, across = _inverse_transform()
        by_shift = (down @ (spectra[:, None] * own)).view(np.float32) @ across
        peaks: Array = by_shift.max(axis=(2, 3))
        return peaks

    def _conjugate_at(self, turn: float, zoom: float) -> Array:
        if (turn, zoom) not in self._spectra:
            matrix = cv2.getRotationMatrix2D((PATTERN_PX / 2 - 0.5,) * 2, turn, zoom)
            turned = cv2.warpAffine(self._pattern, matrix, (PATTERN_PX, PATTERN_PX))
            self._spectra[turn, zoom] = spectrum_of(turned).conj()
        return self._spectra[turn, zoom]


def spectrum_of(pattern: Array) -> Array:
    """A pattern's spectrum of unit length, flattened so that no one vessel decides a match.

    It lacks the columns that repeat the others.
    """
    spectrum: Array = cv2.dft(pattern * _window(PATTERN_PX, 4), flags=cv2.DFT_COMPLEX_OUTPUT)
    spectrum[0, 0] = 0
    envelope = blur(np.hypot(spectrum[..., 0], spectrum[..., 1]), 2) + 1e-3
    spectrum /= (envelope**WHITENING)[..., None]
    half = spectrum[:, : PATTERN_PX // 2 + 1] / np.float32(cv2.norm(spectrum) + 1e-6)
    return half.view(np.complex64)[..., 0]


def _signature(pattern: Array) -> Array:
    views = np.lib.stride_tricks.sliding_window_view(pattern, (TILE_PX, TILE_PX))
    tiles = views[:: TILE_PX // 2, :: TILE_PX // 2].reshape(-1, TILE_PX, TILE_PX)
    spectra = np.fft.fftshift(np.abs(np.fft.fft2(tiles * _window(TILE_PX, 8))), axes=(1, 2))
    spectra = np.ascontiguousarray(np.moveaxis(spectra, 0, -1), np.float32)
    speckle = (spectra / (blur(spectra, 2) + 1e-3))[_signature_bins()]
    speckle -= speckle.mean(axis=0)
    levels: Array = np.clip(speckle.ravel() * 12 / (speckle.std() + 1e-6), -127, 127)
    return levels.round().astype(np.int8)


@cache
def _signature_bins() -> Array:
    """Half of a centred spectrum, since the other half repeats it."""
    down, across = np.indices((TILE_PX, TILE_PX)) - TILE_PX // 2
    cycles = np.hypot(across, down)
    is_half = (across > 0) | ((across == 0) & (down > 0))
    bins: Array = is_half & (cycles >= TILE_CYCLES[0]) & (cycles <= TILE_CYCLES[1])
    return bins


@cache
def _window(size_px: int, edge_px: int) -> Array:
    steps = np.arange(size_px, dtype=np.float32) + 0.5
    ramp = np.sin(np.minimum(1, np.minimum(steps, size_px - steps) / edge_px) * np.pi / 2) ** 2
    return np.outer(ramp, ramp)


@cache
def _inverse_transform() -> tuple[Array, Array]:
    """The inverse Fourier transform, at the allowed shifts alone, as a matrix for each axis.

    The second takes real and imaginary parts in turn, and counts each repeated column twice.
    """
    shifts, half = np.arange(-MAX_SHIFT_PX, MAX_SHIFT_PX + 1), PATTERN_PX // 2
    waves = np.exp(2j * np.pi * np.outer(shifts, np.arange(PATTERN_PX)) / PATTERN_PX)
    across = waves[:, : half + 1].conj() * np.r_[1, np.full(half - 1, 2), 1]
    return waves.astype(np.complex64), across.astype(np.complex64).view(np.float32).T.copy()


class Repeat(NamedTuple):
    """Two photos by their index, the earlier one first."""

    first: int
    second: int
    likeness: float


def find_copies(fingerprints: Sequence[str], vessels: Sequence[Vessels]) -> Iterator[Repeat]:
    """Each photo with the first that it is a copy of, if any. A flipped copy counts."""
    known, originals = KnownPhotos(), list[int]()
    for index, fingerprint in enumerate(fingerprints):
        for axes in FLIPS:
            if (found := known.find(flipped(fingerprint, axes))) is None:
                continue
            own, other = np.flip(vessels[index].pattern, axes), vessels[originals[found]].pattern
            if np.array_equal(own, other) or sameness(own, other) >= MIN_COPY_SAMENESS:
                yield Repeat(originals[found], index, 1.0)
                break
        else:
            known.add(fingerprint)
            originals.append(index)


def find_visits(vessels: Sequence[Vessels], copies: Sequence[Repeat], track: Track) -> list[Repeat]:
    """The links that join the visits of each eye, strongest first."""
    groups = _disjoint_sets(len(vessels), copies)
    distinct = _distinct_photos(vessels, copies)

    @lru_cache(maxsize=BLOCK)
    def spectrum_at(index: int) -> Array:
        return spectrum_of(vessels[index].pattern.astype(np.float32))

    def compare(job: tuple[int, Array]) -> list[Repeat]:
        own, matcher = distinct[job[0]], VesselMatcher(vessels[distinct[job[0]]].pattern)
        if not (others := [distinct[candidate] for candidate in job[1]]):
            return []
        likenesses = matcher.likenesses(np.array([spectrum_at(other) for other in others]))
        return [
            Repeat(min(own, other), max(own, other), likeness)
            for other, likeness in zip(others, likenesses.tolist(), strict=True)
            if likeness >= LIKELY
        ]

    jobs = enumerate(_candidates([vessels[index].signature for index in distinct]))
    compared = track(on_all_cores(compare, jobs), len(distinct), "Matching eyes")
    found = [link for links in compared for link in links]
    visits, accepted = {groups[index]: 1 for index in distinct}, []
    for link in sorted(found, key=lambda link: -link.likeness):
        one, other = groups[link.first], groups[link.second]
        needed = LIKELY + RISE_PER_DOUBLING * math.log2(visits[one] * visits[other])
        if link.likeness >= min(needed, SURE) and groups.merge(one, other):
            visits[groups[one]] = visits[one] + visits[other]
            accepted.append(link)
    return accepted


def joined(labels: Sequence[str], links: Sequence[Repeat]) -> list[int]:
    """For each photo, the first that it shares a label or a chain of links with.

    An empty label joins nothing.
    """
    groups, first_with = _disjoint_sets(len(labels), links), dict[str, int]()
    for index, label in enumerate(labels):
        if label:
            groups.merge(first_with.setdefault(label, index), index)
    first_in: dict[int, int] = {}
    return [first_in.setdefault(groups[index], index) for index in range(len(labels))]


def _disjoint_sets(count: int, links: Sequence[Repeat]) -> Any:
    from scipy.cluster.hierarchy import DisjointSet

    groups = DisjointSet(range(count))
    for link in links:
        groups.merge(link.first, link.second)
    return groups


def _distinct_photos(vessels: Sequence[Vessels], copies: Sequence[Repeat]) -> list[int]:
    """The photos to match: all but copies, which would crowd out a photo's other visits.

    A flipped copy stays, since it may match them.
    """
    distinct = {index: [index] for index in range(len(vessels))}
    for original, copy, _ in copies:
        versions, pattern = distinct[original], vessels[distinct.pop(copy)[0]].pattern
        is_new = all(sameness(pattern, vessels[version].pattern) < SURE for version in versions)
        if is_new and len(versions) < len(FLIPS):
            versions.append(copy)
    return sorted(index for versions in distinct.values() for index in versions)


def _candidates(signatures: Sequence[Array]) -> Iterator[Array]:
    """For each signature in turn, the indices of the most similar others."""
    table, count = np.array(signatures), min(CANDIDATES, len(signatures) - 1)
    for start in range(0, len(table), BLOCK // 2):
        own = table[start : start + BLOCK // 2].astype(np.float32)
        products = np.empty((len(own), len(table)), np.float32)
        for first in range(0, len(table), BLOCK):
            products[:, first : first + BLOCK] = own @ table[first : first + BLOCK].T.astype("f4")
        for index, row in enumerate(products, start):
            row[index] = -np.inf
            yield np.argpartition(-row, count)[:count]
