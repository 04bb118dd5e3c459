"""A recipe is a TOML file that says what to train and how. It may be `based_on` another."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from maculamap.bundles.manifest import Combination, Method, Preprocessing, Target
from maculamap.errors import RecipeError
from maculamap_resources import RECIPES

Count = Annotated[int, msgspec.Meta(ge=1)]
Folds = Annotated[int, msgspec.Meta(ge=2)]
Seed = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Weight = Annotated[float, msgspec.Meta(ge=0)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Schedule = Literal["cosine", "steps"]

HALVINGS = 7
"""A crop can be halved this often."""


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A misspelt key is an error, not a silent default."""


class UNetShape(Settings, frozen=True):
    widths: Annotated[tuple[Count, ...], msgspec.Meta(min_length=2, max_length=HALVINGS)]
    """Channels after each halving of the picture."""
    output_level: Annotated[int, msgspec.Meta(ge=0, le=2)] = 0
    """The output is this many halvings smaller than the input."""
    refine: bool = False
    """Add a 3x3 convolution at each level of the encoder, and one after the decoder."""
    dropout: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.0

    def scaled(self, factor: float) -> "UNetShape":
        return replace(self, widths=tuple(_scaled(width, factor) for width in self.widths))


class GeneratorShape(Settings, frozen=True):
    first: UNetShape
    later: UNetShape
    stages: Count = 3
    combine: Combination = "mean"
    """The mean of all U-Nets' outputs is the paper's deep supervision."""
    share_features: bool = False
    """Later U-Nets see the first one's features, as well as the map of the one before."""
    smoothing: Annotated[int, msgspec.Meta(ge=0)] = 0
    """Passes of a 3x3 mean over each map, so that it cannot hold detail that is only invented."""

    def __post_init__(self) -> None:
        if self.later.output_level:
            raise ValueError("later U-Nets keep their input's size, so their output_level is 0")
        if self.first.output_level + len(self.later.widths) > HALVINGS:
            raise ValueError("later U-Nets have more widths than their input can be halved")


class Phase(Settings, frozen=True):
    epochs: Count
    learning_rate: Weight


class Growth(Phase, frozen=True):
    step_by_step: bool = True
    """Repeat the phase as each U-Net is added. Otherwise all U-Nets start together."""
    adversarial: bool = False
    """Grow with the finish's objective. The finish then trains the last U-Net."""


class Adversarial(Phase, frozen=True):
    """The finish, as a GAN. The weights are relative to a pixel loss's weight of 100."""

    discriminator_width: Count
    adversarial_weight: Weight
    perceptual_weight: Weight
    discriminator: Literal["image", "patch"] = "image"
    discriminator_learning_rate: Weight = 3e-4
    adversarial_loss: Literal["least squares", "cross-entropy"] = "least squares"
    style_weight: Weight = 0.0
    content_weight: Weight = 0.0
    """MedGAN's two losses, on the features of a pretrained network."""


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


class Common(Settings, frozen=True, kw_only=True, tag_field="kind"):
    name: str = ""
    """Of the model. Without one, it is named after its folder."""
    batch_size: Count = 16
    folds: Folds = 5
    seed: Seed = 0
    steps: Count | None = None
    """A budget for each fit, which the phases share in proportion to their epochs."""
    credits: tuple[str, ...] = ()


class ThicknessRecipe(Common, frozen=True, kw_only=True, tag="thickness"):
    oct_device: str = ""
    """For a dataset that does not name its own."""
    generator: GeneratorShape
    growth: Growth
    finish: Adversarial
    target: Target = "um"
    """Micrometres, or the heightmap as an RGB picture."""
    preprocessing: Preprocessing = "balance+clahe"
    augmentation: Literal["cameras", "flips"] = "cameras"
    """Warps, blends and other cameras' looks; or the four flips and nothing else."""
    pixel_loss: Literal["huber", "l2", "l1"] = "huber"
    side_weight: Weight = 0.1
    """Of telling a right eye from a left, which a bare crop does not say. Only for µm."""
    schedule: Schedule = "cosine"
    """AdamW that warms up and cools along a cosine; or Adam, times 0.9 every 25 epochs."""
    teacher: Teacher | None = None
    truth_share: Share = 1.0
    """With a teacher: how far a pair's target lies from the teacher's map towards the OCT's."""
    upper_stretch: Weight = 0.0
    """Widens the interval upwards where it is wide already, which is where thickening hides."""
    cross_validate: bool = True
    """Hold out each fold in turn, then fit on all. Otherwise fit once, without the first fold."""
    split: Literal["patients", "flips"] = "patients"
    """Splitting flips at random leaks, and is only for measuring that leak with `compare`."""

    def __post_init__(self) -> None:
        if self.target == "rgb" and (self.teacher or self.generator.first.output_level):
            raise ValueError("an rgb target has no teacher, and an output_level of 0")
        if self.split == "flips" and (self.teacher or self.augmentation != "flips"):
            raise ValueError("splitting flips needs flips as the augmentation, and no teacher")

    @property
    def method(self) -> Method:
        return Method(self.preprocessing, self.generator.combine, self.target)


class LandmarkRecipe(Common, frozen=True, kw_only=True, tag="landmarks"):
    """The first fold is left out, to measure the network on."""

    network: UNetShape
    epochs: Count
    learning_rate: Weight


Recipe = ThicknessRecipe | LandmarkRecipe


def shipped_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(RECIPES.glob("*.toml"))}


def load_recipe(name_or_file: str) -> Recipe:
    try:
        recipe: Recipe = msgspec.convert(_settings(name_or_file, Path(), ()), Recipe)
    except (msgspec.ValidationError, tomllib.TOMLDecodeError, UnicodeError) as error:
        raise RecipeError(f"The recipe {name_or_file} is not valid: {error}.") from error
    return recipe


def resized(
    recipe: Recipe, *, epochs: int | None = None, steps: int | None = None, width: float = 1.0
) -> Recipe:
    """The same recipe, for another length or with another number of channels."""
    if epochs and steps:
        raise RecipeError("Give either a number of epochs or a number of steps.")
    recipe = _with_width(_with_epochs(recipe, epochs) if epochs else recipe, width)
    return replace(recipe, steps=steps) if steps else recipe


def _with_epochs(recipe: Recipe, epochs: int) -> Recipe:
    """The same recipe with every phase set to this many epochs."""
    if isinstance(recipe, LandmarkRecipe):
        return replace(recipe, epochs=epochs, steps=None)
    teacher = recipe.teacher
    return replace(
        recipe,
        steps=None,
        growth=replace(recipe.growth, epochs=epochs),
        finish=replace(recipe.finish, epochs=epochs),
        teacher=teacher
        and replace(teacher, pretraining=replace(teacher.pretraining, epochs=epochs)),
    )


def _with_width(recipe: Recipe, factor: float) -> Recipe:
    """The same recipe with this many times the channels in every layer."""
    if isinstance(recipe, LandmarkRecipe):
        return replace(recipe, network=recipe.network.scaled(factor))
    shape, finish = recipe.generator, recipe.finish
    return replace(
        recipe,
        generator=replace(
            shape, first=shape.first.scaled(factor), later=shape.later.scaled(factor)
        ),
        finish=replace(finish, discriminator_width=_scaled(finish.discriminator_width, factor)),
    )


def _scaled(width: int, factor: float) -> int:
    return max(1, round(width * factor))


def _settings(name_or_file: str, folder: Path, descendants: tuple[Path, ...]) -> dict[str, Any]:
    shipped = shipped_recipes()
    path = shipped.get(name_or_file, folder / name_or_file).resolve()
    if path in descendants:
        raise RecipeError(f"The recipe {name_or_file} is based on itself.")
    try:
        own = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise RecipeError(
            f"There is no recipe {name_or_file}: name a file, or one of {', '.join(shipped)}."
        ) from error
    if "based_on" not in own:
        return own
    inherited = _settings(str(own.pop("based_on")), path.parent, (*descendants, path))
    return _merged(inherited | {"name": ""}, own)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merged(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }
