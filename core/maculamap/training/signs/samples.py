"""The stream of samples that the encoder learns from, through many cameras."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from maculamap.arrays import Array, fill_blanks, jpeg_round_trip, resize_square, to_uint8
from maculamap.datasets.graded import GradedCrop, GradedPhoto
from maculamap.disk_list import DiskList
from maculamap.geometry.grid import Grid
from maculamap.photos.enhancement import enhance
from maculamap.photos.photo import Patch
from maculamap.signs.labels import CENTRAL_EXUDATES, LabelRules
from maculamap.signs.names import FEATURES, RIGHT_EYE, SCORES, SWELLING, Lesion, Sign, map_output
from maculamap.training.data.cameras import through_another_camera
from maculamap.training.data.samples import Batch, Sample, batch_of, warped
from maculamap.training.recipes.signs import SignsRecipe
from maculamap.training.signs import drawing
from maculamap.training.signs.network import CELL_PX

LABELS = (*SCORES, CENTRAL_EXUDATES, *Lesion, RIGHT_EYE)
EVIDENCE = "evidence"
"""The teacher's map of each of the `SCORES`, as channels."""
BALANCE = 0.45
"""A photo's weight is its kind's number of photos to minus this power, so rare kinds count more."""
MARKED_WEIGHT = 3.5
"""How much a photo counts for each kind of lesion that is outlined in it, since so few are."""
MASK_GAIN = 1.5
"""A pixel is marked from a third of lesion on, or small lesions would never be."""
VISIBLE_MM2 = 0.08
"""Drawn lesions that cover less than this are no certain sign."""
MAX_DONORS = 200
GRAFT_RADII_MM = {Sign.HOLE: (0.9, 1.6), Sign.FLUID: (2.4, 3.2)}


def graded_sample(photo: GradedPhoto, graded: GradedCrop, rules: LabelRules) -> Sample:
    """A photo with what its graders said. Its masks have half its size."""
    labels, half_px = rules.labels_of(photo.findings), len(graded.crop.rgb) // 2
    blank = np.zeros((half_px, half_px), np.float32)
    maps = {map_output(lesion): blank for lesion in Lesion if labels.get(lesion) == 0}
    for lesion, shares in graded.lesions.items():
        maps[map_output(lesion)] = np.minimum(MASK_GAIN * resize_square(shares, half_px), 1)
    return Sample(fill_blanks(graded.crop.rgb, graded.crop.inside), graded.eye, maps, labels)


def balanced(photos: Sequence[GradedPhoto], rules: LabelRules) -> Array:
    """The weight of each photo, by how rare its labels are in its source."""
    labels = (rules.labels_of(photo.findings) for photo in photos)
    kinds = [(one.source, *filter(own.get, own)) for one, own in zip(photos, labels, strict=True)]
    counts = Counter(kinds)
    return np.array([counts[kind] ** -BALANCE for kind in kinds])


class SignsSampler:
    """Draws batches from `samples`, which hold the graders' or the teacher's view of `photos`."""

    def __init__(
        self,
        photos: Sequence[GradedPhoto],
        graded: DiskList[Sample],
        samples: DiskList[Sample],
        recipe: SignsRecipe,
    ) -> None:
        self._samples, self._recipe, self._grid = samples, recipe, Grid(recipe.input_px)
        self._healthy = [i for i, p in enumerate(photos) if recipe.labels.spares_macula(p.findings)]
        self._grafts: dict[Sign, list[int]] = {sign: [] for sign in GRAFT_RADII_MM}
        self._donors: dict[Lesion, list[Sample]] = {lesion: [] for lesion in Lesion}
        weights = []
        for index, own in enumerate(graded):
            for sign in filter(own.labels.get, self._grafts):
                self._grafts[sign].append(index)
            marked = sum(self._add_donor(own, lesion) for lesion in Lesion)
            weights.append(MARKED_WEIGHT * marked or float(bool(samples[index].labels)))
        chances = balanced(photos, recipe.labels) * weights
        self._chances = chances / chances.sum()

    def __len__(self) -> int:
        return len(self._samples)

    def draw(self, places: range, rng: Generator) -> Batch:
        mask, cells = (self._grid.size_px // 2,) * 2, (self._grid.size_px // CELL_PX,) * 2
        shapes: dict[str, tuple[int, ...]] = dict.fromkeys(map(str, LABELS), ())
        shapes |= {map_output(one): mask for one in Lesion}
        shapes |= {EVIDENCE: (*cells, len(SCORES)), FEATURES: (*cells, self._recipe.features)}
        return batch_of((self._sample(rng) for _ in places), shapes)

    def _add_donor(self, sample: Sample, lesion: Lesion) -> bool:
        """Keep the sample's outlined lesions for transplanting, and say whether it has any."""
        mask = sample.maps.get(map_output(lesion))
        if mask is None or not mask.max() > 0.5:
            return False
        if len(self._donors[lesion]) < MAX_DONORS:
            mask = resize_square(mask, self._grid.size_px)
            contrast = drawing.contrast_of(sample.image, mask > 0.3)
            self._donors[lesion].append(Sample(contrast, maps={"mask": mask}))
        return True

    def _sample(self, rng: Generator) -> Sample:
        is_drawn = bool(self._healthy) and rng.random() < self._recipe.drawn_share
        index = rng.choice(self._healthy) if is_drawn else rng.choice(len(self), p=self._chances)
        sample = self._warped(index, rng)
        if is_drawn:
            sample = self._with_disease(sample, rng)
        rgb = sample.image
        for _ in range(rng.poisson(0.25)):
            rgb = rgb * drawing.artefact(self._grid, rng)
        return replace(
            sample, image=_photographed(rgb if rgb.itemsize == 1 else to_uint8(rgb), rng)
        )

    def _warped(self, index: int, rng: Generator) -> Sample:
        return warped(self._samples[index], rng, mirrored=rng.random() < 0.5)

    def _with_disease(self, sample: Sample, rng: Generator) -> Sample:
        """A healthy sample with vascular lesions, a scar, a hole or a detachment put into it."""
        choice, grid = rng.random(), self._grid
        masks = {name: one for name, one in sample.maps.items() if name not in (EVIDENCE, FEATURES)}
        sample = replace(sample, image=sample.image.astype(np.float32), maps=masks)
        if choice < 0.5:
            kinds = [Lesion.EXUDATES] * (choice < 0.3) + [Lesion.HAEMORRHAGE] * (choice > 0.2)
            return _with_lesions(sample, {kind: self._lesions(kind, rng) for kind in kinds}, grid)
        if choice < 0.56:
            return _with_sign(sample, drawing.scar(grid, rng), Sign.DEGENERATION)
        sign = Sign.HOLE if choice < 0.76 else Sign.FLUID
        if not self._grafts[sign] or rng.random() < 0.3:
            draw = drawing.hole if sign is Sign.HOLE else drawing.detachment
            return _with_sign(sample, draw(grid, rng), sign)
        # Each of these signs comes from one camera. So it is grafted into other cameras' eyes,
        # and healthy maculae into that camera's, and neither camera nor seam tells anything.
        sick = self._warped(rng.choice(self._grafts[sign]), rng)
        sick_rgb, radius_mm = sick.image.astype(np.float32), rng.uniform(*GRAFT_RADII_MM[sign])
        if rng.random() < 0.6:
            return _with_sign(sample, drawing.graft(sample.image, sick_rgb, radius_mm), sign)
        host = sick_rgb if sign is Sign.HOLE else self._warped(rng.choice(self._healthy), rng).image
        healed = host * drawing.graft(host.astype(np.float32), sample.image, radius_mm)
        return Sample(healed, labels=dict.fromkeys(GRAFT_RADII_MM, 0.0))

    def _lesions(self, lesion: Lesion, rng: Generator) -> tuple[Array, Array]:
        """The factors and the mask of drawn lesions, or of a marked photo's own."""
        if not (donors := self._donors[lesion]) or rng.random() < 0.3:
            draw = drawing.exudates if lesion is Lesion.EXUDATES else drawing.haemorrhage
            return draw(self._grid, rng)
        turns, shift = int(rng.integers(4)), rng.normal(0, 0.2 * self._grid.size_px, 2).astype(int)
        donor = donors[rng.integers(len(donors))].moved(
            lambda values: np.roll(np.rot90(values, turns), shift, (0, 1)), mirrors=False
        )
        donor = warped(donor, rng, mirrored=False)
        return 1 + (donor.image - 1) * rng.uniform(0.7, 1.4), donor.maps["mask"]


def _with_sign(sample: Sample, factors: Array, sign: Sign) -> Sample:
    unknown = dict.fromkeys((SWELLING, Sign.DEGENERATION, Sign.MEMBRANE), np.nan)
    labels = {**sample.labels, **unknown, Sign.OTHER: 1.0, sign: 1.0}
    return replace(sample, image=sample.image * factors, labels=labels)


def _with_lesions(sample: Sample, lesions: dict[Lesion, tuple[Array, Array]], grid: Grid) -> Sample:
    image, maps = sample.image, dict(sample.maps)
    unknown = [SWELLING, Sign.OTHER, Sign.VASCULAR, CENTRAL_EXUDATES, *lesions]
    labels = {**sample.labels, **dict.fromkeys(unknown, np.nan)}
    for lesion, (factors, mask) in lesions.items():
        image = image * factors
        maps[map_output(lesion)] = resize_square(mask.astype(np.float32), grid.size_px // 2)
        if mask.sum() * grid.mm_per_px**2 >= VISIBLE_MM2:
            labels[Sign.VASCULAR] = 1.0
    return replace(sample, image=image, maps=maps, labels=labels)


def _photographed(rgb: Array, rng: Generator) -> Array:
    """The network's input through another camera. Compression must not become a sign of disease."""
    size_px = len(rgb)
    if rng.random() < 0.65:
        rgb = through_another_camera(rgb, rng, strength=rng.uniform(0.05, 0.55))
    if rng.random() < 0.2:
        rgb = resize_square(rgb, round(size_px * rng.uniform(0.62, 0.85)))
    elif rng.random() < 0.15:
        rgb = resize_square(rgb, round(size_px * rng.uniform(1, 1.7)))
    if rng.random() < 0.35:
        rgb = jpeg_round_trip(rgb, int(rng.integers(55, 96)))
    return enhance(Patch(resize_square(rgb, size_px), np.ones((size_px, size_px), bool)))
