"""What a fit shows of itself in TensorBoard. No patient's photo is among it."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from maculamap.arrays import Array, blur, filled
from maculamap.datasets.pairs import Pair
from maculamap.estimate.generator import Generator
from maculamap.estimate.maps import Templates, compose_maps
from maculamap.estimate.outputs import Output
from maculamap.evaluation.calibration import UNCALIBRATED
from maculamap.evaluation.cases import Case
from maculamap.macula.locate import find_macula
from maculamap.photos.photo import Patch
from maculamap.photos.reading import load_photo
from maculamap.signs.model import find_signs
from maculamap.signs.signs import Signs
from maculamap.thickness.colours import TOPCON
from maculamap.training.engine.logger import TensorBoardLogger
from maculamap_resources import SAMPLE_PHOTO

PREVIEW_CASES = 8
VESSEL_BLUR_PX = 3.0
"""Enough to wipe an OCT map of the vessels by which an eye could be recognised."""


def write_previews(
    logger: TensorBoardLogger,
    generator: Generator,
    stages: int,
    templates: Templates,
    watched: Sequence[Pair],
) -> None:
    """Log what the first `stages` U-Nets make of the sample photo, and of the watched pairs."""

    def run(crop: Patch, signs: Signs) -> Output:
        return generator.run(crop, signs)[1].up_to(stages)

    crop, signs = _sample()
    stages_um = compose_maps(run(crop, signs), templates, UNCALIBRATED, crop.inside, None).stages_um
    strip = np.hstack([crop.rgb, _painted(stages_um)])
    logger.picture("sample photo", strip, "The sample photo's macula, and each network stage.")
    if not watched:
        return
    cases = [Case(pair, run(pair.crop, pair.signs), templates, UNCALIBRATED) for pair in watched]
    errors_um = np.mean([(case.error.model_um, case.error.average_eye_um) for case in cases], 0)
    names = "few held-out eyes/error in µm", "few held-out eyes/average eye's"
    logger.curves(dict(zip(names, errors_um.tolist(), strict=True)))
    estimates = _painted([case.maps().thickness_um for case in cases])
    truths = _painted([blur(filled(pair.truth_um), VESSEL_BLUR_PX) for pair in watched])
    logger.picture("held out", np.vstack([estimates, truths]), "Estimates, above blurred OCT.")


def _painted(maps_um: Sequence[Array] | Array) -> Array:
    return np.hstack([TOPCON.paint(one)[..., :3] for one in maps_um])


@cache
def _sample() -> tuple[Patch, Signs]:
    macula = find_macula(load_photo(SAMPLE_PHOTO))
    return macula.patch, find_signs(macula)
