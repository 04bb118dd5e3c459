"""Run a generator on a crop."""

from dataclasses import dataclass

import cv2
import numpy as np

from maculamap.arrays import Array, resize_square
from maculamap.bundles.manifest import Method, stage_names
from maculamap.bundles.runners import Network, run_both
from maculamap.estimate.outputs import Output
from maculamap.estimate.paper import read_pictures
from maculamap.photos.enhancement import TO_UNIT, enhance
from maculamap.photos.photo import Patch


@dataclass(frozen=True)
class Generator:
    """A network of stacked U-Nets, with what it takes to feed it and to read it."""

    network: Network
    method: Method
    stages: int
    input_px: int

    def run(self, crop: Patch) -> tuple[Array, Output]:
        """The enhanced crop, and what the network made of it."""
        enhanced, names = self._enhanced(crop), stage_names(self.stages)
        inputs = {"image": enhanced * TO_UNIT}
        if self.method.paints:
            painted = self.network(inputs)
            return enhanced, read_pictures([painted[name] for name in names], self.method)
        # Averaging with the mirror image's output makes a mirrored photo give the mirrored map.
        mirrored = self._enhanced(Patch(cv2.flip(crop.rgb, 1), crop.inside[:, ::-1]))
        direct, from_mirror = run_both(self.network, inputs, {"image": mirrored * TO_UNIT})
        mean = {name: (direct[name] + from_mirror[name]) / 2 for name in direct}
        return enhanced, Output(
            np.stack([mean[name] for name in names]),
            mean["below"],
            mean["above"],
            float(np.mean(direct["right_eye"] - from_mirror["right_eye"])) / 2,
            self.method,
        )

    def _enhanced(self, crop: Patch) -> Array:
        return resize_square(enhance(crop, self.method.preprocessing), self.input_px)
