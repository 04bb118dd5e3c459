"""The stream of samples that a signs network learns from: real photos, and drawn lesions."""

from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from maculamap.arrays import Array, fill_blanks, resize_square, to_uint8
from maculamap.datasets.graded import GradedData
from maculamap.evaluation.alterations import jpeg_round_trip
from maculamap.geometry.grid import Grid
from maculamap.photos.enhancement import enhance
from maculamap.photos.photo import Patch
from maculamap.signs.labels import CENTRAL_EXUDATES
from maculamap.signs.names import SWELLING, Lesion, Sign, map_output
from maculamap.training.data.augmentation import warped
from maculamap.training.data.cameras import through_another_camera
from maculamap.training.data.samples import Batch, Sample, batch_of
from maculamap.training.recipes.signs import SignsRecipe
from maculamap.training.signs import drawing

LABELS = (SWELLING, *Sign, CENTRAL_EXUDATES, *Lesion)
BALANCE = 0.45
"""A photo's weight is its kind's number of photos to minus this power, so rare kinds count more."""
VISIBLE_MM2 = 0.08
"""Drawn lesions that cover less than this are no certain sign."""
MAX_DONORS = 200


class SignsSampler:
    """Draws batches from the chosen photos, each through a camera of its own."""

    def __init__(self, data: GradedData, chosen: Array, recipe: SignsRecipe) -> None:
        self._data, self._recipe, self._grid = data, recipe, Grid(recipe.input_px)
        self._labels = {
            i: recipe.labels.labels_of(data.photos[i].findings) for i in chosen.tolist()
        }
        self.photos = [index for index, labels in self._labels.items() if labels]
        self._healthy = [
            i for i in self.photos if recipe.labels.spares_macula(data.photos[i].findings)
        ]
        kinds = [
            (data.photos[i].source, *(name for name, value in self._labels[i].items() if value))
            for i in self.photos
        ]
        counts = Counter(kinds)
        weights = np.array([counts[kind] ** -BALANCE for kind in kinds])
        self._chances = weights / weights.sum()
        marked = (data.crops[i] for i in self.photos if self._labels[i].get(Lesion.EXUDATES) != 0)
        self._donors = [
            Sample(drawing.contrast_of(crop.rgb, mask > 0.4), maps={"mask": mask})
            for crop, mask in marked
            if mask is not None
        ][:MAX_DONORS]

    def draw(self, places: range, rng: Generator) -> Batch:
        mask_shape = (self._grid.size_px // 2,) * 2
        shapes = dict.fromkeys(LABELS, ()) | {map_output(one): mask_shape for one in Lesion}
        return batch_of((self._sample(rng) for _ in places), {str(k): v for k, v in shapes.items()})

    def _sample(self, rng: Generator) -> Sample:
        is_drawn = bool(self._healthy) and rng.random() < self._recipe.drawn_share
        index = rng.choice(self._healthy) if is_drawn else rng.choice(self.photos, p=self._chances)
        sample = warped(self._real(int(index)), rng, mirrored=rng.random() < 0.5)
        sample = replace(sample, image=sample.image.astype(np.float32))
        if is_drawn:
            sample = self._with_disease(sample, rng)
        rgb = sample.image
        for _ in range(rng.poisson(0.3)):
            rgb = rgb * drawing.artefact(self._grid, rng)
        maps = {name: resize_square(mask, len(rgb) // 2) for name, mask in sample.maps.items()}
        return Sample(_photographed(to_uint8(rgb), rng), maps=maps, labels=sample.labels)

    def _real(self, index: int) -> Sample:
        (crop, exudates), labels = self._data.crops[index], self._labels[index]
        blank = np.zeros(crop.inside.shape, np.float32)
        maps = {map_output(lesion): blank for lesion in Lesion if labels.get(lesion) == 0}
        if exudates is not None:
            maps[map_output(Lesion.EXUDATES)] = exudates
        return Sample(fill_blanks(crop.rgb, crop.inside), maps=maps, labels=labels)

    def _with_disease(self, sample: Sample, rng: Generator) -> Sample:
        """A healthy sample with vascular lesions, a scar, a hole or a detachment drawn on it."""
        choice, grid = rng.random(), self._grid
        if choice < 0.68:
            lesions = {}
            if choice < 0.4:
                lesions[Lesion.EXUDATES] = self._exudates(rng)
            if choice > 0.28:
                lesions[Lesion.HAEMORRHAGE] = drawing.haemorrhage(grid, rng)
            return _with_lesions(sample, lesions, grid)
        if choice < 0.78:
            factors, labels = drawing.scar(grid, rng), {Sign.DEGENERATION: 1.0}
        else:
            factors = (drawing.hole if choice < 0.88 else drawing.detachment)(grid, rng)
            labels = dict.fromkeys((Sign.DEGENERATION, Sign.MEMBRANE), np.nan)
        known = {**sample.labels, SWELLING: np.nan, Sign.OTHER: 1.0}
        known.update(labels.items())
        return replace(sample, image=sample.image * factors, labels=known)

    def _exudates(self, rng: Generator) -> tuple[Array, Array]:
        """Drawn exudates, or a marked photo's own."""
        if not self._donors or rng.random() < 0.4:
            return drawing.exudates(self._grid, rng)
        turns, shift = int(rng.integers(4)), rng.normal(0, 0.1 * self._grid.size_px, 2).astype(int)
        donor = self._donors[rng.integers(len(self._donors))].moved(
            lambda values: np.roll(np.rot90(values, turns), shift, (0, 1)), mirrors=False
        )
        donor = warped(donor, rng, mirrored=False)
        return 1 + (donor.image - 1) * rng.uniform(0.7, 1.5), donor.maps["mask"]


def _with_lesions(sample: Sample, lesions: dict[Lesion, tuple[Array, Array]], grid: Grid) -> Sample:
    image, maps = sample.image, dict(sample.maps)
    unknown = [SWELLING, Sign.OTHER, Sign.VASCULAR, CENTRAL_EXUDATES, *lesions]
    labels = {**sample.labels, **dict.fromkeys(unknown, np.nan)}
    for lesion, (factors, mask) in lesions.items():
        image, maps[map_output(lesion)] = image * factors, mask.astype(np.float32)
        if mask.sum() * grid.mm_per_px**2 >= VISIBLE_MM2:
            labels[Sign.VASCULAR] = 1.0
    return Sample(image, maps=maps, labels=labels)


def _photographed(rgb: Array, rng: Generator) -> Array:
    """The network's input through another camera. Compression must not become a sign of disease."""
    size_px = len(rgb)
    if rng.random() < 0.65:
        rgb = through_another_camera(rgb, rng, strength=rng.uniform(0.05, 0.55))
    if rng.random() < 0.25:
        saved = resize_square(rgb, round(size_px * rng.uniform(1, 1.7)))
        rgb = resize_square(jpeg_round_trip(saved, int(rng.integers(50, 90))), size_px)
    elif rng.random() < 0.1:
        rgb = resize_square(resize_square(rgb, size_px * 2 // 3), size_px)
    return enhance(Patch(rgb, np.ones((size_px, size_px), bool)))
