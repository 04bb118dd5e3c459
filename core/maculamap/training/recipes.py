"""A recipe is a TOML file that says what to train and how."""

from pathlib import Path
from typing import Annotated

import msgspec

from maculamap.errors import RecipeError
from maculamap_resources import RECIPES

Count = Annotated[int, msgspec.Meta(ge=1)]
Folds = Annotated[int, msgspec.Meta(ge=2)]
Weight = Annotated[float, msgspec.Meta(ge=0)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error, not a silent default."""


class UNetShape(Settings, frozen=True):
    widths: Annotated[tuple[Count, ...], msgspec.Meta(min_length=2, max_length=7)]
    """Channels after each halving of the picture."""
    output_level: Annotated[int, msgspec.Meta(ge=0, le=2)] = 0
    """The output is this many halvings smaller than the input."""
    refine: bool = False
    """Add a 3x3 convolution at each level of the encoder, and one after the decoder."""
    dropout: Share = 0.0


class GeneratorShape(Settings, frozen=True):
    first: UNetShape
    later: UNetShape
    stages: Count = 3
    share_features: bool = False
    """Later U-Nets see the first one's features, as well as the map of the one before."""
    smoothing: Annotated[int, msgspec.Meta(ge=0)] = 0
    """Passes of a 3x3 mean over each map, so that it cannot hold detail that is only invented."""


class Phase(Settings, frozen=True):
    epochs: Count
    learning_rate: Weight


class Adversarial(Phase, frozen=True):
    """The finish, with the paper's objective. The weights are relative to an L2 weight of 100."""

    discriminator_width: Count
    adversarial_weight: Weight
    perceptual_weight: Weight


class Teacher(Settings, frozen=True):
    """A pretrained vision transformer, whose features and estimates the generator copies."""

    model: str
    blocks: tuple[Count, ...]
    pretraining: Phase
    components: Count = 192
    """Principal components of the features that the teacher's heads read."""
    hints: Count = 64
    """How many of those the first U-Net is taught to reproduce."""
    heads: Count = 3
    steps: Count = 300


class ThicknessRecipe(Settings, frozen=True, tag_field="kind", tag="thickness"):
    name: str
    oct_device: str
    generator: GeneratorShape
    growth: Phase
    """Repeated as each U-Net is added."""
    finish: Adversarial
    teacher: Teacher | None = None
    truth_share: Share = 1.0
    """How far a pair's target lies from the teacher's map towards the OCT's."""
    upper_stretch: Weight = 0.0
    """Widens the interval upwards where it is wide already, which is where thickening hides."""
    batch_size: Count = 16
    folds: Folds = 5
    seed: int = 0
    credits: tuple[str, ...] = ()


class LandmarkRecipe(Settings, frozen=True, tag_field="kind", tag="landmarks"):
    name: str
    network: UNetShape
    epochs: Count
    batch_size: Count
    learning_rate: Weight
    folds: Folds
    """One of this many parts of the photos is left out, to measure the network on."""
    seed: int = 0
    credits: tuple[str, ...] = ()


Recipe = ThicknessRecipe | LandmarkRecipe


def load_recipe(name_or_file: str) -> Recipe:
    shipped = {path.stem: path for path in sorted(RECIPES.glob("*.toml"))}
    try:
        text = shipped.get(name_or_file, Path(name_or_file)).read_text("utf-8-sig")
        recipe: Recipe = msgspec.toml.decode(text, type=Recipe)
    except OSError as error:
        raise RecipeError(
            f"There is no recipe {name_or_file}: name a file, or one of {', '.join(shipped)}."
        ) from error
    except (msgspec.DecodeError, UnicodeError) as error:
        raise RecipeError(f"The recipe {name_or_file} is not valid: {error}.") from error
    return recipe


def with_epochs(recipe: Recipe, epochs: int) -> Recipe:
    """The same recipe with every phase set to this many epochs."""
    replace = msgspec.structs.replace
    if isinstance(recipe, LandmarkRecipe):
        return replace(recipe, epochs=epochs)
    teacher = recipe.teacher
    return replace(
        recipe,
        growth=replace(recipe.growth, epochs=epochs),
        finish=replace(recipe.finish, epochs=epochs),
        teacher=teacher
        and replace(teacher, pretraining=replace(teacher.pretraining, epochs=epochs)),
    )
