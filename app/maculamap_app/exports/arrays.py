"""The maps as NumPy arrays, for programs."""

from maculamap.arrays import pack_arrays
from maculamap_app.exports.handout import Handout

MAPS = "thickness_um", "stages_um", "low_um", "high_um"


def maps_npz(handout: Handout) -> bytes:
    return pack_arrays({name: getattr(handout.estimate, name) for name in MAPS})
