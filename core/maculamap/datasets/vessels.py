"""Recognise an eye across visits, by correlating the pattern of its macula's vessels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from maculamap.arrays import Array, blur, fill_blanks, resize_square
from maculamap.photos.photo import Patch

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
    """The correlation of two patterns as they lie: near 1 for copies of one photo."""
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
