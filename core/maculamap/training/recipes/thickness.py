"""The recipe of a thickness model."""

from typing import Annotated, Literal, Self

import msgspec
from msgspec.structs import replace

from maculamap.bundles.manifest import Combination, Method, Preprocessing, Target
from maculamap.estimate.cues import MAP_PX
from maculamap.training.recipes.common import (
    Common,
    Count,
    Phase,
    Schedule,
    Settings,
    UNetShape,
    Weight,
    scaled_width,
)

INPUT_PX = 128
"""The side of the crop that the paper's generator and the discriminator see."""


class GeneratorShape(Settings, frozen=True):
    """The stack of U-Nets: the first, and each later one."""

    first: UNetShape
    later: UNetShape
    stages: Count = 3
    combine: Combination = "mean"
    """The mean of all U-Nets' outputs is the paper's deep supervision."""
    smoothing: Annotated[int, msgspec.Meta(ge=0)] = 0
    """Passes of a 3x3 mean over each map, so that it cannot hold detail that is only invented."""
    lesion_cells: tuple[Count, ...] = ()
    """For each U-Net of µm, in how many cells across it sees the lesions. By default, in all."""

    def __post_init__(self) -> None:
        cells = self.lesion_cells
        if cells and (len(cells) != self.stages or any(MAP_PX % count for count in cells)):
            raise ValueError(f"lesion_cells needs a divisor of {MAP_PX} for each stage")
        if self.first.output_level or self.later.output_level:
            raise ValueError("each U-Net keeps its input's size, so its output_level is 0")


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


class ThicknessRecipe(Common, frozen=True, kw_only=True, tag="thickness"):
    """How to train a generator, and how to measure it."""

    oct_device: str = ""
    """The OCT device, for a dataset that does not name its own."""
    generator: GeneratorShape
    growth: Growth
    finish: Adversarial
    target: Target = "um"
    """Micrometres, or the heightmap as an RGB picture."""
    preprocessing: Preprocessing = "balance+clahe"
    """Of the crop that a heightmap is painted from. The encoder has its own."""
    pixel_loss: Literal["huber", "l2", "l1"] = "huber"
    schedule: Schedule = "cosine"
    """AdamW that warms up and cools along a cosine; or Adam, times 0.9 every 25 epochs."""
    upper_stretch: Weight = 0.0
    """Widens the interval upwards where it is wide already, which is where thickening hides."""
    upper_tail: Annotated[float, msgspec.Meta(ge=0.01, le=0.09)] = 0.05
    """The share of truths that the 90% interval leaves above it. The rest of the 10% lie below."""
    cross_validate: bool = True
    """Hold out each fold in turn, then fit on all. Otherwise fit once, without the first fold."""
    split: Literal["patients", "flips"] = "patients"
    """Splitting flips at random leaks, and is only for measuring that leak with `compare`."""

    def __post_init__(self) -> None:
        shape = self.generator
        if (
            not self.method.paints
            and 2 ** max(map(len, (shape.first.widths, shape.later.widths))) > MAP_PX
        ):
            raise ValueError(f"a U-Net has more widths than a map of {MAP_PX} cells can be halved")
        if self.split == "flips" and not self.method.paints:
            raise ValueError("splitting flips needs rgb as the target")

    @property
    def method(self) -> Method:
        return Method(self.preprocessing, self.generator.combine, self.target)

    def with_epochs(self, epochs: int) -> Self:
        growth, finish = replace(self.growth, epochs=epochs), replace(self.finish, epochs=epochs)
        return replace(self, growth=growth, finish=finish)

    def with_width(self, factor: float) -> Self:
        shape, width = self.generator, scaled_width(self.finish.discriminator_width, factor)
        shape = replace(shape, first=shape.first.scaled(factor), later=shape.later.scaled(factor))
        return replace(
            self, generator=shape, finish=replace(self.finish, discriminator_width=width)
        )
