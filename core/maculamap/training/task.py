"""A task: the parts of a thickness run that depend on what its generator gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import keras

from maculamap.bundles.manifest import ENCODER_FILE, LITERT_FILE
from maculamap.estimate.maps import Templates
from maculamap.signs.model import bundled_signs_model
from maculamap.training.data.training_data import TrainingData
from maculamap.training.data.training_set import Chosen, Sampler, TrainingSet
from maculamap.training.networks.generators import MapGenerator, TrainableGenerator
from maculamap.training.objectives import Objectives
from maculamap.training.recipes.thickness import ThicknessRecipe


class Samples(Protocol):
    """What one fit learns from."""

    templates: Templates

    def sampler(self) -> Sampler: ...


@dataclass(frozen=True)
class Task:
    """A kind of generator, with its samples and its objectives."""

    generator: Callable[[ThicknessRecipe], TrainableGenerator]
    samples: Callable[[TrainingData, Chosen, ThicknessRecipe], Samples]
    objectives: type[Objectives]
    description: str
    """The model card's sentence about it. `{}` stands for how the stages are combined."""
    files: Callable[[keras.Model], dict[str, bytes]]
    """What else goes into the bundle."""


MICROMETRES = Task(
    MapGenerator,
    TrainingSet,
    Objectives,
    "Each reads the frozen encoder's features, and estimates how the macula differs from the "
    "typical right or left eye. The map is {}. They learned from a teacher: a robust ridge "
    "regression of the OCT on those features, applied to every photo through several cameras.",
    lambda _discriminator: {ENCODER_FILE: bundled_signs_model().bundle.read(LITERT_FILE)},
)
