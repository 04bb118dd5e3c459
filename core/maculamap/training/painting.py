"""The task of painting a heightmap: its generator, its samples and its objectives."""

from dataclasses import dataclass
from functools import lru_cache

import keras
import numpy as np
from keras import layers

from maculamap.arrays import FLIPS, Array, fill_blanks
from maculamap.bundles.manifest import DISCRIMINATOR_FILE, stage_names
from maculamap.photos.enhancement import TO_UNIT
from maculamap.thickness.overlay import heightmap_of
from maculamap.training.data.samples import Batch, Sample, batch_of, enhanced, flipped, mask_of
from maculamap.training.data.training_data import TrainingData
from maculamap.training.data.training_set import KEPT_SAMPLES, Chosen, Sampler, templates_of
from maculamap.training.engine.export import to_litert
from maculamap.training.engine.loop import Terms
from maculamap.training.losses import pixel_loss
from maculamap.training.networks.blocks import Tensor, head, u_net
from maculamap.training.networks.discriminators import feature_meter
from maculamap.training.objectives import Objectives, Outputs
from maculamap.training.recipes.thickness import INPUT_PX, ThicknessRecipe
from maculamap.training.task import Task


class PictureGenerator:
    """U-Nets in a chain, each fed the picture of the one before, with levels from 0 to 1."""

    def __init__(self, recipe: ThicknessRecipe) -> None:
        shape, picture = recipe.generator, keras.Input((INPUT_PX, INPUT_PX, 3), name="image")
        self._inputs = {"image": picture}
        pictures, self._results = [], []
        for unet in (shape.first, *[shape.later] * (shape.stages - 1)):
            picture = layers.Activation("tanh")(head(u_net(picture, unet), unet, 3))
            pictures.append(picture)
            is_mean = shape.combine == "mean" and len(pictures) > 1
            self._results.append(layers.Average()(list(pictures)) if is_mean else picture)
        # Each stage is the result of the U-Nets up to it.
        stages = dict(zip(stage_names(shape.stages), self._results, strict=True))
        self.network = keras.Model(self._inputs, stages, name="generator")
        self.units = dict.fromkeys(["image", *stages], "0 to 1")

    def learner(self, stages: int) -> keras.Model:
        return keras.Model(self._inputs, {"result": self._results[stages - 1]})


class HeightmapSet:
    """The pairs as samples whose one target is the `heightmap`, with levels from 0 to 1."""

    def __init__(self, data: TrainingData, chosen: Chosen, recipe: ThicknessRecipe) -> None:
        self.templates = templates_of(data, chosen.pairs)
        self._pairs, self._chosen, self._recipe = data.dataset.pairs, chosen.pairs, recipe
        self._kept = lru_cache(KEPT_SAMPLES)(self._sample)

    def sampler(self) -> Sampler:
        """Each flip of each pair once an epoch. Where flips are split, they are pairs already."""
        recipe, shapes = self._recipe, {"heightmap": (INPUT_PX, INPUT_PX, 3)}
        flips = FLIPS if recipe.split == "patients" else FLIPS[:1]
        epoch = len(self._chosen) * len(flips)

        @lru_cache(maxsize=2)
        def order(number: int) -> Array:
            return np.random.default_rng([recipe.seed, number]).permutation(epoch)

        def sample_at(place: int) -> Sample:
            pair, flip = divmod(order(place // epoch)[place % epoch], len(flips))
            sample = flipped(self._kept(self._chosen[pair]), flips[flip])
            return enhanced(sample, recipe.preprocessing)

        return Sampler(epoch, lambda places, _rng: batch_of(map(sample_at, places), shapes))

    def _sample(self, index: int) -> Sample:
        pair = self._pairs[index]
        levels = heightmap_of(pair.truth_um, pair.overlay) * TO_UNIT
        heightmap = np.where(np.isfinite(pair.truth_um)[..., None], levels, np.nan)
        return Sample(fill_blanks(pair.crop.rgb, pair.crop.inside), maps={"heightmap": heightmap})


@dataclass(frozen=True)
class PictureObjectives(Objectives):
    def supervised(self, outputs: Outputs, batch: Batch) -> Terms:
        errors, known = outputs["result"] - batch["heightmap"], batch[mask_of("heightmap")]
        return {"pixel": pixel_loss(errors, known, self.recipe.pixel_loss)}

    def judged(self, result: Tensor, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        return batch["image"], batch["heightmap"], result * batch[mask_of("heightmap")]


HEIGHTMAPS = Task(
    PictureGenerator,
    HeightmapSet,
    PictureObjectives,
    "Each paints a heightmap, and {} is read coarsely as µm. Its interval is equally wide for "
    "every photo, and a mirrored photo may not give the mirrored map.",
    lambda discriminator: {DISCRIMINATOR_FILE: to_litert(feature_meter(discriminator))},
)
