"""The recipe of a network that finds signs of disease."""

from typing import Annotated, Self

import msgspec
from msgspec.structs import replace

from maculamap.signs.labels import LabelRules
from maculamap.training.recipes.common import Common, Count, Share, Weight


class SignsRecipe(Common, frozen=True, kw_only=True, tag="signs"):
    """How to train a signs network. One fold is left out to measure it, and one sets thresholds."""

    labels: LabelRules
    epochs: Count
    learning_rate: Weight
    input_px: Annotated[int, msgspec.Meta(ge=64, le=512, multiple_of=32)] = 192
    pretrained: str = ""
    """The Hugging Face repository of the ResNet-18 to start from, in timm's layout."""
    width: Annotated[float, msgspec.Meta(gt=0)] = 1.0
    """A multiple of ResNet-18's channels. With any but 1, training starts from random weights."""
    drawn_share: Share = 0.18
    """The share of samples that are healthy maculae with something drawn on them."""
    false_alarms: Share = 0.05
    """The share of normal photos, as taken and through other cameras, that may get a sign."""

    def __post_init__(self) -> None:
        if self.folds < 3:
            raise ValueError("a signs recipe needs at least 3 folds")

    def with_epochs(self, epochs: int) -> Self:
        return replace(self, epochs=epochs)

    def with_width(self, factor: float) -> Self:
        return replace(self, width=self.width * factor)
