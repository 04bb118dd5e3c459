"""The maps as NumPy arrays, for programs."""

import io

import numpy as np

from maculamap_app.exports.handout import Handout


def maps_npz(handout: Handout) -> bytes:
    estimate, buffer = handout.estimate, io.BytesIO()
    np.savez(
        buffer,
        thickness_um=estimate.thickness_um,
        stages_um=estimate.stages_um,
        low_um=estimate.low_um,
        high_um=estimate.high_um,
    )
    return buffer.getvalue()
