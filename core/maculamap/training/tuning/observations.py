"""What a model made of each pair beside what the OCT measured, on the grid of the features.

Maps and sector values are handled alike, as rows: one for each cell, and then one for each sector.
A map fills the first kind and a spreadsheet the second. All other rows are NaN.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from maculamap.arrays import Array, filled, resize_square
from maculamap.datasets.pairs import Pair
from maculamap.estimate.adaptation import Adaptation, corrections_um
from maculamap.estimate.hatching import VISIBLE_RISE_UM
from maculamap.estimate.maps import compose_maps, smooth_template
from maculamap.estimate.model import Model
from maculamap.estimate.photo_features import FEATURE_GRID
from maculamap.evaluation.calibration import UNCALIBRATED
from maculamap.evaluation.cases import run_on_pair
from maculamap.geometry.laterality import Eye
from maculamap.oct.maps import flipped_sectors
from maculamap.thickness.colours import MAX_THICKNESS_UM
from maculamap.thickness.etdrs import Sector
from maculamap.training.data.sector_maps import in_order, pooling, spread, spread_with_level
from maculamap.training.data.templates import as_right_eye, resize_known
from maculamap.training.tuning.choosing import MIN_PATIENTS

SIZE_PX = FEATURE_GRID.size_px
CELLS = SIZE_PX**2
PRIOR_PATIENTS = 5
"""With this many patients, half of the offset's shape is believed. Its level always is."""


@dataclass(frozen=True)
class Observation:
    """One pair and a model's map of it before any adaptation, mirrored to a right eye."""

    patient: str
    eye: Eye
    """The eye that the network took it for."""
    features: Array
    own_um: Array
    """The map less the typical eye and the rise."""
    rise_um: Array
    shortfall_um: Array
    """The rows of the OCT less the map."""

    def residual_um(self, adaptation: Adaptation | None) -> Array:
        """The rows of the OCT less the adapted map."""
        if adaptation is None:
            return self.shortfall_um
        planes = adaptation.planes(self.features.astype(np.float32), 1)
        added_um = np.add(*corrections_um(planes, self.own_um, self.rise_um))
        return np.asarray(self.shortfall_um - rows_of(added_um))


def observe(pair: Pair, model: Model) -> Observation:
    output = replace(run_on_pair(model.generator, pair), adaptation=None)
    eye, everywhere = output.eye, np.ones(model.templates.average_um.shape, bool)
    maps = compose_maps(output, model.templates.without_blanks(), UNCALIBRATED, everywhere, None)
    raised_um = maps.rise_um if maps.rule_um is None else maps.rule_um
    map_um, typical_um, rise_um = (
        as_right_eye(resize_square(one.astype(np.float32), SIZE_PX), eye)
        for one in (maps.thickness_um, maps.typical_eye_um, raised_um)
    )
    features = model.generator.features(pair.crop, pair.signs)[..., :: 1 if eye is Eye.OD else -1]
    own_um, shortfall_um = map_um - typical_um - rise_um, truth_rows_um(pair, eye) - rows_of(map_um)
    return Observation(pair.patient, eye, features.astype("float16"), own_um, rise_um, shortfall_um)


def truth_rows_um(pair: Pair, eye: Eye) -> Array:
    """The rows of a pair's OCT, as a right eye, and on the scale that a map can reach."""
    on_retina_um = np.where(pair.crop.inside, pair.truth_um, np.nan).astype(np.float32)
    cells_um = as_right_eye(resize_known(on_retina_um, SIZE_PX), eye)
    sectors_um = flipped_sectors(pair.sectors_um, () if eye is Eye.OD else (1,))
    rows_um = np.concatenate([cells_um.ravel(), in_order({} if pair.oct_map else sectors_um)])
    return np.asarray(np.minimum(rows_um, MAX_THICKNESS_UM))


def rows_of(maps: Array) -> Array:
    """The rows of a map, or of each in a stack."""
    cells = maps.reshape(*maps.shape[:-2], CELLS)
    return np.concatenate([cells, cells @ pooling(SIZE_PX).T], axis=-1)


def has_map(rows: Array) -> bool:
    return bool(np.isnan(rows[CELLS:]).all())


def reaches_beyond_centre(rows: Array) -> bool:
    return has_map(rows) or bool(np.isfinite(rows[-len(Sector) + 1 :]).any())


def as_map(rows: Array) -> Array:
    """The map that has these rows. That of sector values fades to zero away from them."""
    return rows[:CELLS].reshape(SIZE_PX, -1) if has_map(rows) else spread(rows[CELLS:], SIZE_PX)


def device_offset_um(
    seen: Sequence[Observation], adaptation: Adaptation | None, size_px: int
) -> Array:
    """What the OCT reads above the adapted model, as a smooth map of a right eye.

    Eyes that are not raised tell it where there are enough, since swelling is the least certain.
    """
    plain = [one for one in seen if one.rise_um.max() < VISIBLE_RISE_UM]
    seen = plain if len({one.patient for one in plain}) >= MIN_PATIENTS else seen
    patients = len({one.patient for one in seen})
    maps_um = np.stack(
        [
            as_map(rows) if has_map(rows) else spread_with_level(rows[CELLS:], SIZE_PX)
            for rows in (one.residual_um(adaptation) for one in seen)
        ]
    )
    known = np.isfinite(maps_um).mean(axis=0) >= 0.5
    median_um = np.full(known.shape, np.nan, np.float32)
    median_um[known] = np.nanmedian(maps_um[:, known], axis=0)
    level_um = np.median(median_um[known])
    shape_um = smooth_template(resize_square(filled(median_um - level_um), size_px))
    return np.asarray(level_um + shape_um * patients / (patients + PRIOR_PATIENTS), np.float32)
