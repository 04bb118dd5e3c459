"""The recipe of a network that finds signs of disease."""

from typing import Annotated, Self

import msgspec
from msgspec.structs import replace

from maculamap.signs.labels import LabelRules
from maculamap.training.recipes.common import Common, Count, Phase, Share, Weight


class SignsTeacher(Phase, frozen=True):
    """Small heads on a frozen DINOv2. They learn the labels, and then label every photo."""

    model: str
    """DINOv2 small, base or large, as a Hugging Face name or a folder."""
    blocks: Annotated[tuple[Count, ...], msgspec.Meta(min_length=1)]
    """The blocks whose features the heads read, and the encoder copies."""
    components: Count = 384
    """The principal components of those features that the heads read."""
    bfloat16: bool = False
    """Run DINOv2 with 16-bit numbers. That is faster only where the processor has them."""


class SignsRecipe(Common, frozen=True, kw_only=True, tag="signs"):
    """How to train a signs network. One fold is left out to measure it, and one sets thresholds."""

    labels: LabelRules
    epochs: Count
    learning_rate: Weight
    teacher: SignsTeacher | None = None
    """Without one, the encoder learns the labels itself, and its features learn nothing."""
    input_px: Annotated[int, msgspec.Meta(ge=64, le=512, multiple_of=32)] = 192
    features: Annotated[int, msgspec.Meta(ge=1, le=128)] = 96
    """The principal components of the teacher's features that the encoder gives the generator."""
    pretrained: str = ""
    """The Hugging Face repository of the MobileNetV4-Conv-Small to start from, in timm's layout."""
    width: Annotated[float, msgspec.Meta(gt=0)] = 1.0
    """A multiple of MobileNet's channels. With any but 1, training starts from random weights."""
    drawn_share: Share = 0.18
    """The share of samples that are healthy maculae with something drawn on them."""
    false_alarms: Share = 0.05
    """The share of normal photos, as taken and through other cameras, that may get a sign."""

    def __post_init__(self) -> None:
        if self.folds < 3:
            raise ValueError("a signs recipe needs at least 3 folds")

    def with_epochs(self, epochs: int) -> Self:
        teacher = self.teacher and replace(self.teacher, epochs=epochs)
        return replace(self, epochs=epochs, teacher=teacher)

    def with_width(self, factor: float) -> Self:
        return replace(self, width=self.width * factor)
