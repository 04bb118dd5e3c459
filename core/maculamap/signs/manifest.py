"""What a signs model's `model.json` holds beyond any model's."""

import msgspec

from maculamap.bundles.manifest import Manifest
from maculamap.signs.names import SCORES, Lesion, Sign
from maculamap.stats.figures import ValueWithInterval

Thresholds = dict[str, float]
"""The log odds above which each sign is reported, and those at which the swelling score is 0.5."""
HEALTHY = "healthy macula"
"""The group of photos that their dataset calls normal."""


class GroupFigures(msgspec.Struct, frozen=True):
    """The shares, from 0 to 1, of one group's photos in which something was seen."""

    photos: int
    any_sign: ValueWithInterval
    by_sign: dict[Sign, float]
    central_exudate: float


class SourceFigures(msgspec.Struct, frozen=True):
    """The figures within one dataset, so that no difference between cameras can help them."""

    auc: dict[str, ValueWithInterval]
    """Of the swelling score and of each sign, where the dataset has both kinds of photo."""
    groups: dict[str, GroupFigures]
    """By finding."""
    dice: dict[Lesion, float] = {}
    """Of the outlines against the dataset's masks, pooled over its photos."""


class SignsManifest(Manifest, frozen=True, kw_only=True, tag="signs"):
    thresholds: Thresholds
    figures: dict[str, SourceFigures]
    """By dataset, on patients whom neither the network nor the thresholds saw."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if set(self.thresholds) != set(SCORES):
            raise ValueError(
                "it lacks the threshold of a sign, as one from before version 0.5 does"
            )
