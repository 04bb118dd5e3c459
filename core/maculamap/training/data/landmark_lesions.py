"""Paint disease onto a training view, so that the finder learns landmarks that it cannot see.

The lesions need only hide what real ones hide. None is centred on the fovea, or it would mark it.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from maculamap.arrays import Array, blur, resize_square, to_uint8
from maculamap.macula.finder import DISC_FOVEA_MM
from maculamap.photos.photo import Patch
from maculamap.training.data.cameras import smooth_noise

DISC_RADIUS_MM = 0.9


@dataclass
class PaintedView:
    """A view that is being painted. Places are (x, y) in its pixels, and lengths are in mm."""

    rgb: Array
    background: Array
    """The usual colour of this retina."""
    fovea: Array
    disc: Array
    rng: Generator

    @property
    def px_per_mm(self) -> float:
        return float(np.linalg.norm(self.fovea - self.disc)) / DISC_FOVEA_MM

    def near(self, place: Array, sigma_mm: float) -> Array:
        return place + self.rng.normal(0, sigma_mm * self.px_per_mm, 2)

    def offsets_mm(self, place: Array) -> tuple[Array, Array]:
        steps = np.arange(len(self.rgb))[:, None] + 0.5
        across, down = ((steps - place) / self.px_per_mm).astype(np.float32).T
        return across[None, :, None], down[:, None, None]

    def distances_mm(self, place: Array) -> Array:
        across, down = self.offsets_mm(place)
        distances: Array = np.sqrt(across**2 + down**2)
        return distances

    def noise(self, grain_mm: float) -> Array:
        size_px = len(self.rgb)
        cells = np.clip(size_px / self.px_per_mm / grain_mm, 2, size_px)
        return smooth_noise(self.rng, size_px, int(cells))

    def blob(self, place: Array, radius_mm: float, raggedness: float) -> Array:
        """The opacity of a ragged patch: 1 inside, falling to 0 outside."""
        outline = 0.25 * self.noise(radius_mm) + raggedness * self.noise(self.rng.uniform(0.2, 0.7))
        depth = 1 - self.distances_mm(place) / radius_mm + outline
        return np.clip(depth * self.rng.uniform(3, 12), 0, 1)

    def colour(self, low: tuple[float, ...], high: tuple[float, ...]) -> Array:
        """Gains of red, green and blue, somewhere between these two."""
        between = np.add(low, self.rng.random() * np.subtract(high, low))
        return (between * np.exp(self.rng.normal(0, 0.07, 3))).astype(np.float32)

    def lay(self, paint: Array, opacity: Array) -> None:
        self.rgb += (paint - self.rgb) * opacity

    def even_out(self, place: Array, radius_mm: float) -> None:
        """Take away a landmark's own brightness and colour, and leave its vessels."""
        around = resize_square(
            blur(resize_square(self.rgb, 32), 0.4 * self.px_per_mm), len(self.rgb)
        )
        evened = self.rgb * (around + 4) / (blur(self.rgb, 0.17 * self.px_per_mm) + 4)
        opacity = np.clip(2 - self.distances_mm(place) / radius_mm, 0, 1)
        self.lay(evened, opacity * self.rng.uniform(0.6, 1))


def with_disease(view: Patch, points: Array, rng: Generator) -> Array:
    """The view's RGB with one kind of disease. `points` holds the fovea's (x, y) and the disc's."""
    background = np.array(cv2.mean(view.rgb, view.inside.astype(np.uint8))[:3], np.float32)
    canvas = PaintedView(view.rgb.astype(np.float32), background, points[0], points[1], rng)
    if rng.random() < 0.6:
        canvas.even_out(canvas.fovea, 1.0)
    painters = (_vein_occlusion, _exudates, _haemorrhage, _myopia, _cover)
    painters[rng.choice(len(painters), p=[0.27, 0.2, 0.1, 0.25, 0.18])](canvas)
    return to_uint8(canvas.rgb)


def _vein_occlusion(canvas: PaintedView) -> None:
    """A swollen disc, flame haemorrhages that fan out from it, and cotton-wool spots."""
    rng, radii = canvas.rng, canvas.distances_mm(canvas.disc)
    across, down = canvas.offsets_mm(canvas.disc)
    angles = np.arctan2(down, across)
    reach = np.exp(-radii / rng.uniform(4, 20))
    if rng.random() < 0.75:
        canvas.even_out(canvas.disc, 1.2)
        swelling = np.clip(1.5 - radii / rng.uniform(0.9, 1.8), 0, 1)
        blurred = blur(canvas.rgb, rng.uniform(0.04, 0.2) * canvas.px_per_mm)
        canvas.lay(blurred * canvas.colour((0.9, 0.75, 0.8), (1.25, 1.5, 1.3)), swelling)
    else:
        reach *= np.clip(1.5 * np.cos(angles - rng.uniform(-np.pi, np.pi)), 0, 1)
    rays = rng.standard_normal((32, int(rng.integers(50, 160))), np.float32)
    columns = (angles / (2 * np.pi) + 0.5) * rays.shape[1]
    rows = radii / rng.uniform(0.7, 2)
    streaks = cv2.remap(rays, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    blood = streaks[..., None] + 0.5 * canvas.noise(1.2) + rng.uniform(0.2, 0.8) * canvas.noise(0.3)
    opacity = np.clip(blood + rng.uniform(1.5, 3.2) * reach - 1.5, 0, 1)
    canvas.lay(canvas.rgb * canvas.colour((0.55, 0.3, 0.45), (0.95, 0.6, 0.75)), opacity)
    spots = np.clip(canvas.noise(0.6) + reach - rng.uniform(1.7, 3.2), 0, 1)
    canvas.lay(canvas.background * canvas.colour((1.2, 1.5, 1.5), (1.4, 2, 2.2)), spots)


def _exudates(canvas: PaintedView) -> None:
    rng = canvas.rng
    if rng.random() < 0.4:
        _haemorrhage(canvas)
    yellow = canvas.background * canvas.colour((1.2, 1.5, 1.2), (1.6, 2.6, 2.2))
    for _ in range(rng.integers(1, 4)):
        mass = canvas.blob(canvas.near(canvas.fovea, 1.8), rng.uniform(0.9, 3.5), rng.random() / 2)
        canvas.lay(yellow * (1 + 0.08 * canvas.noise(0.6)), mass * rng.uniform(0.7, 1))


def _haemorrhage(canvas: PaintedView) -> None:
    rng = canvas.rng
    sheet = canvas.blob(canvas.near(canvas.fovea, 1.6), rng.uniform(1, 4), rng.random() / 6)
    blood = canvas.colour((0.3, 0.25, 0.4), (0.9, 0.5, 0.65)) * (1 + 0.12 * canvas.noise(1.2))
    canvas.lay((canvas.rgb if rng.random() < 0.5 else canvas.background) * blood, sheet)


def _myopia(canvas: PaintedView) -> None:
    """The choroid's vessels show through, and bare sclera outshines the disc that it surrounds."""
    rng = canvas.rng
    choroid = np.minimum(np.abs(canvas.noise(rng.uniform(0.4, 0.9))), 1) - 0.6
    canvas.rgb *= 1 - choroid * rng.uniform(0, 0.3)
    radius_mm = rng.uniform(1.1, 3.2)
    temporal = (canvas.fovea - canvas.disc) / DISC_FOVEA_MM * radius_mm * rng.uniform(0, 0.6)
    atrophy = canvas.blob(canvas.near(canvas.disc + temporal, 0.4), radius_mm, 0.04)
    for _ in range(rng.poisson(1.5)):
        patch = canvas.blob(canvas.near(canvas.fovea, 2.2), rng.uniform(0.5, 2.5), 0.08)
        atrophy = np.maximum(atrophy, patch)
    disc = np.clip(4 * (1.1 - canvas.distances_mm(canvas.disc) / DISC_RADIUS_MM), 0, 1)
    pale = canvas.colour((1.1, 1.25, 1.3), (1.5, 2.2, 2.8))
    canvas.even_out(canvas.disc, 1.0)
    pigment = np.clip(canvas.noise(0.45) - rng.uniform(0.8, 2.5), 0, 0.7)
    canvas.lay(canvas.rgb * pale * (1 - pigment), atrophy * (1 - disc))
    canvas.lay(canvas.rgb * pale ** canvas.colour((0.5, 0.2, 0.2), (1.0, 0.9, 0.8)), disc)


def _cover(canvas: PaintedView) -> None:
    """A plain spot of any colour, such as a scar, a floater or a reflection."""
    rng = canvas.rng
    radius_mm = rng.uniform(0.8, 2.4)
    depth = radius_mm - canvas.distances_mm(canvas.near(canvas.fovea, 0.5 * radius_mm))
    gains = canvas.colour((0.1, 0.1, 0.1), (1.8, 2.2, 2)) if rng.random() < 0.6 else 1
    canvas.lay(canvas.background * gains, np.clip(depth * rng.uniform(1.5, 10) + 0.5, 0, 1))
