"""The samples of one fit, made from its training patients alone, and each when it is drawn."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from maculamap.arrays import Array, filled, resize_square
from maculamap.datasets.bscans import ring_pooling
from maculamap.datasets.pairs import Pair
from maculamap.estimate.cues import MAP_PX, PLACES, places
from maculamap.estimate.maps import Templates
from maculamap.thickness.colours import MAX_THICKNESS_UM
from maculamap.training.data.samples import Batch, Sample, batch_of
from maculamap.training.data.sector_maps import shortfalls_um, spread, spread_with_level
from maculamap.training.data.splitting import evenly
from maculamap.training.data.teacher import Measured, fit_teacher
from maculamap.training.data.templates import as_right_eye, fit_templates, resize_known
from maculamap.training.data.training_data import TrainingData
from maculamap.training.data.views import Views
from maculamap.training.engine.loop import Draw
from maculamap.training.losses import TRUSTED_DIFFERENCE_UM
from maculamap.training.recipes.thickness import ThicknessRecipe

MAX_MAPS_FOR_TEMPLATES = 1000
KEPT_SAMPLES = 3000
TEACHERS_PAIRS = 3000
"""With this many pairs, a pair's target lies half-way from the teacher's map to its own OCT."""


def visit_weights(eye_ids: Sequence[str]) -> Array:
    """Weights that sum to 1, such that an eye counts once however often it was seen."""
    visits = Counter(eye_ids)
    return np.array([1 / (visits[eye_id] * len(visits)) for eye_id in eye_ids])


def templates_of(data: TrainingData, chosen: Array) -> Templates:
    """The average and the typical eye of these pairs."""
    some = evenly(chosen.tolist(), MAX_MAPS_FOR_TEMPLATES)

    def map_um(index: int) -> Array:
        if (pair := data.dataset.pairs[index]).oct_map:
            return _on_scale(pair)
        typical_um = as_right_eye(data.reference.templates.typical_right_um, data.eyes[index])
        missing_um = shortfalls_um(pair.sectors_um, typical_um)
        return np.asarray(typical_um + spread_with_level(missing_um, len(typical_um)))

    return fit_templates(
        np.stack([map_um(index) for index in some]),
        [data.eyes[index] for index in some],
        data.start.templates if data.start else None,
    )


@dataclass(frozen=True)
class Chosen:
    """The indices of the pairs and of the eyes with B-scans that one fit may learn from."""

    pairs: Array
    scans: Sequence[int] = ()


@dataclass(frozen=True)
class Sampler:
    """An endless stream of samples, of which `epoch` count as one pass."""

    epoch: int
    draw: Draw


class TrainingSet:
    """The samples for a generator of µm: views of right eyes, each with the teacher's maps.

    Beside the generator's inputs, a sample has `typical`, the typical eye in µm, and as differences
    from that its `oct`, if it has a map, and its `target`. `below` and `above` are the offsets of
    the teacher's interval. Every view of a crop has the same target, which steadies the map.
    """

    def __init__(self, data: TrainingData, chosen: Chosen, recipe: ThicknessRecipe) -> None:
        self.templates = templates_of(data, chosen.pairs)
        self._data, self._pairs = data, len(data.dataset.pairs)
        self._typical_um = resize_square(self.templates.typical_right_um, MAP_PX)
        scans = [self._pairs + index for index in chosen.scans]
        unlabelled = self._pairs + len(data.scans) + np.arange(len(data.unlabelled))
        some = evenly(chosen.pairs.tolist(), MAX_MAPS_FOR_TEMPLATES)
        weights = visit_weights([data.dataset.index[index].eye_id for index in some])
        self.teacher = fit_teacher(
            [
                self._paired(index, len(some) * weight)
                for index, weight in zip(some, weights, strict=True)
            ],
            [self._scanned(index) for index in chosen.scans],
        )
        self._pools = [np.array(one) for one in (chosen.pairs, scans, unlabelled) if len(one)]
        self._truth_share = len(chosen.pairs) / (len(chosen.pairs) + TEACHERS_PAIRS)
        self._kept = lru_cache(KEPT_SAMPLES)(self._sample)

    def sampler(self) -> Sampler:
        """Pairs, eyes with B-scans and crops without an OCT come about as their square roots do."""
        chances = np.sqrt([len(pool) for pool in self._pools])

        def sample(rng: Generator) -> Sample:
            pool = self._pools[rng.choice(len(chances), p=chances / chances.sum())]
            views, maps = self._kept(rng.choice(pool))
            cues = views.cues(int(rng.integers(len(views.features))))
            return Sample(views.image, maps={**maps, **cues, PLACES: places()})

        def draw(numbers: range, rng: Generator) -> Batch:
            samples = [sample(rng) for _ in numbers]
            maps = samples[0].maps
            return batch_of(samples, {n: np.atleast_3d(one).shape for n, one in maps.items()})

        return Sampler(sum(map(len, self._pools)), draw)

    def _sample(self, index: int) -> tuple[Views, dict[str, Array]]:
        views, unscanned = self._data.views[index], 0 * self._typical_um
        # Where most scans did not reach, the teacher has learned nothing.
        maps = {name: one + unscanned for name, one in self.teacher(views.cues()).items()}
        maps |= {"typical": self._typical_um, "oct": np.nan * unscanned}
        if index < self._pairs:
            measured = self._difference_um(index)
            if self._data.dataset.index[index].has_map:
                maps["oct"] = measured
            shortfall = np.nan_to_num(measured - maps["target"])
            trusted = shortfall.clip(-TRUSTED_DIFFERENCE_UM, TRUSTED_DIFFERENCE_UM)
            maps["target"] = maps["target"] + self._truth_share * trusted
        return views, maps

    def _paired(self, index: int, weight: float) -> Measured:
        return Measured(self._data.views[index].cues(), self._difference_um(index), weight)

    def _scanned(self, index: int) -> Measured:
        rings_um = np.minimum(self._data.scans[index].rings_um, MAX_THICKNESS_UM)
        difference_um = rings_um - ring_pooling(MAP_PX) @ filled(self._typical_um).ravel()
        return Measured(self._data.views[self._pairs + index].cues(), difference_um, 1.0)

    def _difference_um(self, index: int) -> Array:
        """A pair's OCT less the typical eye, as a right eye. Sector means give a smooth map."""
        pair, eye = self._data.dataset.pairs[index], self._data.eyes[index]
        if pair.oct_map:
            truth_um = as_right_eye(resize_known(_on_scale(pair), MAP_PX), eye)
            return np.asarray(truth_um - self._typical_um)
        missing_um = shortfalls_um(pair.sectors_um, as_right_eye(self._typical_um, eye))
        return np.asarray(as_right_eye(spread(missing_um, MAP_PX), eye) + 0 * self._typical_um)


def _on_scale(pair: Pair) -> Array:
    """A pair's OCT as it is learned. A map's 500 µm stands for anything above it."""
    return np.minimum(pair.truth_um, MAX_THICKNESS_UM)
