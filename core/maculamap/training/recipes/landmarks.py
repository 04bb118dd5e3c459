"""The recipe of a network that finds fovea and disc."""

from typing import Self

from msgspec.structs import replace

from maculamap.training.recipes.common import Common, Count, UNetShape, Weight


class LandmarkRecipe(Common, frozen=True, kw_only=True, tag="landmarks"):
    """How to train a landmark network. The first fold is left out, to measure it on."""

    network: UNetShape
    epochs: Count
    learning_rate: Weight

    def with_epochs(self, epochs: int) -> Self:
        return replace(self, epochs=epochs)

    def with_width(self, factor: float) -> Self:
        return replace(self, network=self.network.scaled(factor))
