"""The maps that a study's arms show."""

from collections.abc import Sequence

import numpy as np

from maculamap.arrays import Array, blur
from maculamap.estimate.average_eye import smooth_average_eye
from maculamap.estimate.maps import compose_maps
from maculamap.estimate.model import Model
from maculamap.evaluation.unseen import Unseen
from maculamap.studies.candidates import Candidate, Content
from maculamap.studies.design import Protocol

AVERAGE_EYE = "Average eye"
DISGUISE_UM = 1.0
DISGUISE_SIGMA_PX = 12


class Arms:
    def __init__(
        self, models: Sequence[Model], protocol: Protocol, candidates: Sequence[Candidate]
    ) -> None:
        photos = [(candidate.patient, candidate.augmented_hashes) for candidate in candidates]
        self._models = [Unseen(model, photos) for model in models]
        self._is_masked = protocol is Protocol.MASKED
        names = [model.manifest.name for model in models] + [AVERAGE_EYE] * self._is_masked
        self.names = tuple(
            f"{name} ({number})" if names.count(name) > 1 else name
            for number, name in enumerate(names, start=1)
        )

    def allow(self, candidate: Candidate) -> bool:
        return all(model.allows(candidate.patient, candidate.fingerprint) for model in self._models)

    def use_cross_validation(self, candidate: Candidate) -> bool:
        return any(model.is_cross_validated(candidate.fingerprint) for model in self._models)

    def maps_um(self, candidate: Candidate, content: Content) -> list[Array]:
        """Each arm's map, in the order of `names`.

        The average eye is the first model's, and never saw the case.
        """
        inside = content.crop.inside
        made = [
            compose_maps(
                *model.output(content.crop, content.fine_crop, candidate.fingerprint),
                inside,
                content.pictured_eye,
            )
            for model in self._models
        ]
        maps = [one.thickness_um for one in made]
        if self._is_masked:
            maps.append(smooth_average_eye(made[0]))
        return maps

    def shown(self, map_um: Array, rng: np.random.Generator) -> Array:
        """A map as it is stored.

        In a masked study a faint ripple makes every file differ, or the average eye would stand
        out.
        """
        if self._is_masked:
            ripple = blur(rng.standard_normal(map_um.shape), DISGUISE_SIGMA_PX)
            map_um = map_um + ripple * DISGUISE_UM / np.sqrt(np.mean(ripple**2))
        return map_um.astype(np.float16)
