"""The correction by which a fine-tuned model follows one clinic's OCT, on top of its network."""

from dataclasses import dataclass

import numpy as np

from maculamap.arrays import Array
from maculamap.estimate.photo_features import WINDOWS

SLIGHT_LESIONS_UM = 40.0
"""A rise is scaled by one share up to this height, and by another beyond it."""
PROTECTED_FROM_UM = 20.0
"""Where the map is raised this much, nothing else in the photo may thin it."""


@dataclass(frozen=True)
class Adaptation:
    """The arrays of `adaptation.npz`: a linear correction, whose weights vary around the fovea."""

    feature_weights: Array
    """The µm for each of the `photo_features`, under each of the `WINDOWS`."""
    feature_ranges: Array
    """Each feature's lowest and highest value in training. Nothing is extrapolated beyond them."""
    offset_right_um: Array
    """What makes the correction zero on average, in a right eye."""
    own_gains: Array
    """Under each window, what is added to the share of 1 that the network's own map has."""
    rise_gains: Array
    """The same for the rise: for its first `SLIGHT_LESIONS_UM`, and for the rest."""

    @property
    def arrays(self) -> dict[str, Array]:
        return vars(self)

    def planes(self, features: Array, right_eye_chance: float) -> Array:
        """The correction for one photo, as `corrections_um` takes it."""
        low, high = self.feature_ranges[..., None, None]
        by_window = np.einsum("wf,fyx->wyx", self.feature_weights, features.clip(low, high))
        offset_um = self.offset_right_um
        added_um = right_eye_chance * offset_um + (1 - right_eye_chance) * offset_um[:, ::-1]
        added_um = added_um + (WINDOWS * by_window).sum(axis=0)
        own_gain = np.einsum("w,wyx->yx", self.own_gains, WINDOWS)
        rise_gains = (np.full_like(own_gain, gain) for gain in self.rise_gains)
        return np.stack([added_um, own_gain, *rise_gains], dtype=np.float32)


def rise_parts_um(rise_um: Array) -> Array:
    """The slight part of a rise, and the rest."""
    slight_um = np.minimum(rise_um, SLIGHT_LESIONS_UM)
    return np.stack([slight_um, rise_um - slight_um])


def corrections_um(planes: Array, own_um: Array, rise_um: Array) -> tuple[Array, Array]:
    """What an adaptation adds to a map apart from its rise, and what it adds to that.

    `own_um` is the map less the typical eye and the rise.
    """
    added_um, own_gain, rise_gains = planes[0], planes[1], planes[2:]
    change_um = added_um + own_gain * own_um
    further_um = (rise_gains * rise_parts_um(rise_um)).sum(axis=0)
    protected = np.minimum((rise_um + further_um) / PROTECTED_FROM_UM, 1)
    return change_um - protected * np.minimum(change_um, 0), further_um
