"""What a signs model's `model.json` holds beyond any model's."""

import msgspec

from maculamap.bundles.figures import ValueWithInterval
from maculamap.bundles.manifest import Manifest
from maculamap.signs.names import Lesion, Sign

HEALTHY = "healthy macula"
"""The group of photos whose every finding leaves the macula healthy."""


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


class Thresholds(msgspec.Struct, frozen=True):
    """The log odds above which a sign is reported, and above which a faint speck is marked."""

    signs: dict[Sign, float]
    specks: dict[Lesion, float]


class SignsManifest(Manifest, frozen=True, kw_only=True, tag="signs"):
    thresholds: Thresholds
    figures: dict[str, SourceFigures]
    """By dataset, on patients whom neither the network nor the thresholds saw."""
