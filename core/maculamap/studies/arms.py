"""What each of a study's arms shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.manifest import Calibration
from maculamap.estimate.estimator import interval_note
from maculamap.estimate.maps import Maps, compose_maps
from maculamap.estimate.model import Model
from maculamap.estimate.readings import calibrated_readings
from maculamap.evaluation.unseen import Unseen
from maculamap.geometry.laterality import Eye
from maculamap.signs.model import find_signs
from maculamap.studies.candidates import Candidate, Content
from maculamap.studies.protocols import ALONE, CONTROL, WITH_ESTIMATE, Protocol
from maculamap.studies.showings import finding_arrays
from maculamap.thickness.etdrs import Sector

IS_NARROW = "is_narrow"
"""The array that says whether an estimate's interval is the narrow one, for screening."""
Shown = tuple[Array, dict[str, Array]] | None
"""An arm's map, with the arrays of any findings beside it; None for the photo alone."""


@dataclass(frozen=True)
class Control:
    """A case's estimate from the first model, without blank corners, to show for another case."""

    map_um: Array
    is_right_eye: bool


class Arms:
    """A study's arms. Every map comes from a network that never saw its patient."""

    def __init__(
        self, models: Sequence[Model], protocol: Protocol, candidates: Sequence[Candidate]
    ) -> None:
        photos = [(candidate.patient, candidate.augmented_hashes) for candidate in candidates]
        self._models, self._protocol = [Unseen(model, photos) for model in models], protocol
        names = [model.manifest.name for model in models]
        if protocol is Protocol.MASKED:
            names.append(CONTROL)
        elif protocol is Protocol.THICKENING:
            names = [ALONE, WITH_ESTIMATE]
        self.names = tuple(
            f"{name} ({number})" if names.count(name) > 1 else name
            for number, name in enumerate(names, start=1)
        )

    def allow(self, candidate: Candidate) -> bool:
        shows_signs = self._protocol is Protocol.THICKENING
        return (not shows_signs or self._models[0].allows_signs(candidate.patient)) and all(
            model.allows(candidate.patient, candidate.fingerprint) for model in self._models
        )

    def use_cross_validation(self, candidate: Candidate) -> bool:
        return any(model.is_cross_validated(candidate.fingerprint) for model in self._models)

    def control_from(self, candidate: Candidate) -> Control:
        content = candidate.read()
        everywhere = np.ones_like(content.crop.inside)
        maps, _, is_right_eye, _ = _estimate(self._models[0], candidate, content, everywhere)
        return Control(maps.thickness_um.astype(np.float16), is_right_eye)

    def shown(self, candidate: Candidate, content: Content, control: Control | None) -> list[Shown]:
        """What each arm shows, in the order of `names`."""
        inside = content.crop.inside
        estimates = [_estimate(model, candidate, content, inside) for model in self._models]
        maps, calibration, is_right_eye, note = estimates[0]
        if self._protocol is Protocol.THICKENING:
            centre = calibrated_readings(maps, candidate.grid, calibration.rings).get(Sector.CENTRE)
            findings = finding_arrays(maps, find_signs(content.fine_crop), centre)
            return [None, (maps.thickness_um, findings | {IS_NARROW: np.array(bool(note))})]
        maps_um = [own.thickness_um for own, *_ in estimates]
        if control:
            maps_um.append(control.map_um[:, :: 1 if control.is_right_eye == is_right_eye else -1])
            # All arms get the same blank corners, or those would tell whose photo a map came from.
            is_blank = np.isnan(maps_um).any(axis=0)
            maps_um = [np.where(is_blank, np.nan, map_um) for map_um in maps_um]
        return [(map_um, {}) for map_um in maps_um]


def _estimate(
    model: Unseen, candidate: Candidate, content: Content, inside: Array
) -> tuple[Maps, Calibration, bool, str]:
    """A case's maps, their calibration, whether they are of a right eye, and `interval_note`."""
    output, templates, calibration = model.output(
        content.crop, content.fine_crop, candidate.fingerprint
    )
    eye, output = (
        candidate.pictured_eye,
        replace(output, doubt=1.0) if candidate.warnings else output,
    )
    maps = compose_maps(output, templates, calibration, inside, eye, candidate.grid.field_mm)
    return maps, calibration, (eye or output.eye) is Eye.OD, interval_note(output, calibration)
