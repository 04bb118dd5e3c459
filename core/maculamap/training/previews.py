"""What a fit shows of itself in TensorBoard. No patient's photo is among it."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from maculamap.arrays import Array, blur, filled
from maculamap.datasets.pairs import Pair
from maculamap.estimate.estimator import find_macula
from maculamap.estimate.maps import Templates, compose_maps
from maculamap.estimate.outputs import Output
from maculamap.evaluation.calibration import UNCALIBRATED
from maculamap.evaluation.cases import Case
from maculamap.photos.photo import Patch
from maculamap.photos.reading import load_photo
from maculamap.thickness.colours import TOPCON
from maculamap.training.engine.logger import TensorBoardLogger
from maculamap_resources import SAMPLE_PHOTO

SAMPLE_CASES = 8
VESSEL_BLUR_PX = 3.0
"""Enough to wipe an OCT map of the vessels by which an eye could be recognised."""


def write_samples(
    journal: TensorBoardLogger,
    say: Callable[[Patch], Output],
    eyes: Templates,
    watched: Sequence[Pair],
) -> None:
    crop = _sample_crop()
    stages_um = compose_maps(say(crop), eyes, UNCALIBRATED, crop.inside, None).stages_um
    strip = np.hstack([crop.rgb, _painted(stages_um)])
    journal.picture("sample photo", strip, "The sample photo's macula, and each network stage.")
    if not watched:
        return
    cases = [Case(pair, say(pair.crop), eyes, UNCALIBRATED) for pair in watched]
    errors_um = np.mean([case.errors_um() for case in cases], axis=0)
    names = "few held-out eyes/error in µm", "few held-out eyes/average eye's"
    journal.curves(dict(zip(names, errors_um.tolist(), strict=True)))
    estimates = _painted([case.maps().thickness_um for case in cases])
    truths = _painted([blur(filled(pair.truth_um), VESSEL_BLUR_PX) for pair in watched])
    journal.picture("held out", np.vstack([estimates, truths]), "Estimates, above blurred OCT.")


def _painted(maps_um: Sequence[Array] | Array) -> Array:
    return np.hstack([TOPCON.paint(one)[..., :3] for one in maps_um])


@cache
def _sample_crop() -> Patch:
    return find_macula(load_photo(SAMPLE_PHOTO)).patch
