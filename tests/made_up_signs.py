"""What an encoder might say of a crop, so that tests need no network to see anything."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from maculamap import Eye
from maculamap.photos.photo import Patch
from maculamap.signs.encoding import Encoding
from maculamap.signs.model import find_signs
from maculamap.signs.names import SCORES, Lesion, Sign
from maculamap.signs.signs import read_signs

THRESHOLDS = dict.fromkeys(SCORES, 0.0)
INSIDE = np.ones((192, 192), bool)
SCREENING_UM = {"centre": (7.0, 9.0), "inner": (5.0, 6.0), "outer": (3.0, 4.0)}


def outputs(*seen, swelling=-4.0, exudates=(), haemorrhage=()):
    """Each seen sign lies in the upper left corner. A lesion is (row, column, log odds)."""
    said = {sign: np.float32(3 if sign in seen else -3) for sign in Sign}
    said["swelling"] = np.float32(swelling)
    for name in SCORES:
        said[f"{name}_map"] = np.full((12, 12), -3, "f4")
        said[f"{name}_map"][:4, :4] = said[name]
    for lesion, specks in zip(Lesion, (exudates, haemorrhage), strict=True):
        said[f"{lesion}_map"] = np.full((96, 96), -9, "f4")
        for row, column, log_odds in specks:
            said[f"{lesion}_map"][row, column] = log_odds
    return said


def signs_of(said, *place, inside=INSIDE, eye=Eye.OD):
    rgb = np.zeros((*inside.shape, 3), np.uint8)
    return read_signs(Encoding(Patch(rgb, inside), eye, rgb, said), THRESHOLDS, *place)


def seeing(monkeypatch, signs):
    """Make every estimate have these signs. Its generator still reads the real encoding."""
    monkeypatch.setattr(
        "maculamap.estimate.estimator.find_signs",
        lambda macula: replace(signs, encoding=find_signs(macula).encoding),
    )


def with_manifest(model, **changes):
    manifest = structs.replace(model.manifest, **changes)
    return replace(model, bundle=replace(model.bundle, manifest=manifest))


def for_screening(model):
    """The model with `SCREENING_UM` as its narrow interval. No photo is unfamiliar to it."""
    calibration = structs.replace(model.manifest.calibration, screening_um=SCREENING_UM)
    return with_manifest(model, calibration=calibration, familiar={})
