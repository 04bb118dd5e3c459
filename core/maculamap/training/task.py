"""A task: the parts of a thickness run that depend on what its generator gives."""

from collections.abc import Callable
from dataclasses import dataclass

import keras

from maculamap.training.data.training_set import TrainingSet
from maculamap.training.networks.generators import Generator, MapGenerator
from maculamap.training.objectives import Objectives
from maculamap.training.recipes.thickness import ThicknessRecipe


@dataclass(frozen=True)
class Task:
    """A kind of generator, with its samples and its objectives."""

    generator: Callable[[ThicknessRecipe], Generator]
    training_set: type[TrainingSet]
    objectives: type[Objectives]
    description: str
    """The model card's sentence about it. `{}` stands for how the stages are combined."""
    files: Callable[[keras.Model], dict[str, bytes]] = lambda _discriminator: {}
    """What else goes into the bundle."""


MICROMETRES = Task(
    MapGenerator,
    TrainingSet,
    Objectives,
    "Each estimates how the macula differs from the typical right or left eye, and the map is {}.",
)
