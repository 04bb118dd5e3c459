"""The parts that every kind of recipe is made of."""

from typing import Annotated, Literal, Self

import msgspec
from msgspec.structs import replace

Count = Annotated[int, msgspec.Meta(ge=1)]
Folds = Annotated[int, msgspec.Meta(ge=2)]
Seed = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Weight = Annotated[float, msgspec.Meta(ge=0)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Schedule = Literal["cosine", "steps"]

HALVINGS = 7
"""A crop can be halved this often."""


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A table of a recipe. A misspelt key is an error, not a silent default."""


class UNetShape(Settings, frozen=True):
    widths: Annotated[tuple[Count, ...], msgspec.Meta(min_length=2, max_length=HALVINGS)]
    """Channels after each halving of the picture."""
    output_level: Annotated[int, msgspec.Meta(ge=0, le=2)] = 0
    """The output is this many halvings smaller than the input."""
    refine: bool = False
    """Add a 3x3 convolution at each level of the encoder, and one after the decoder."""
    dropout: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.0

    def scaled(self, factor: float) -> "UNetShape":
        return replace(self, widths=tuple(scaled_width(width, factor) for width in self.widths))


class Phase(Settings, frozen=True):
    epochs: Count
    learning_rate: Weight


class Common(Settings, frozen=True, kw_only=True, tag_field="kind"):
    """What every recipe has. A kind of recipe is a subclass with a `tag`."""

    name: str = ""
    """The model's name. Without one, it is named after its folder."""
    batch_size: Count = 16
    folds: Folds = 5
    seed: Seed = 0
    steps: Count | None = None
    """A budget for each fit, which the phases share in proportion to their epochs."""
    bfloat16: bool = False
    """Train with 16-bit activations. That is faster only where the processor has such numbers."""
    credits: tuple[str, ...] = ()

    def with_epochs(self, epochs: int) -> Self:
        """The same recipe with every phase set to this many epochs."""
        raise NotImplementedError

    def with_width(self, factor: float) -> Self:
        """The same recipe with this many times the channels in every layer."""
        raise NotImplementedError


def scaled_width(width: int, factor: float) -> int:
    return max(1, round(width * factor))
