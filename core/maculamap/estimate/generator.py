"""Run a generator on a crop, or on what the encoder made of it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from maculamap.arrays import Array, resize_square
from maculamap.bundles.manifest import Method, stage_names
from maculamap.bundles.runners import Network, Tensors, mirror
from maculamap.estimate.adaptation import Adaptation
from maculamap.estimate.cues import cues_of
from maculamap.estimate.lesion_rule import lesion_density, lesion_inputs
from maculamap.estimate.outputs import Output, read_pictures
from maculamap.estimate.photo_features import photo_features
from maculamap.geometry.laterality import Eye
from maculamap.photos.enhancement import TO_UNIT, enhance
from maculamap.photos.photo import Patch
from maculamap.signs.encoding import Encoding, encode
from maculamap.signs.signs import Signs

CERTAIN_LOG_ODDS = 30.0
DOUBT_FROM_LOG_ODDS = -2.0
"""From this far below a sign's threshold, the narrow interval opens into the wide one."""


@dataclass(frozen=True)
class Generator:
    """A network of stacked U-Nets, with what it takes to feed it and to read it.

    One that `is_encoded` reads the encoder's outputs. The paper's, and those from before
    version 0.5, read the crop itself.
    """

    network: Network
    method: Method
    stages: int
    input_px: int
    is_encoded: bool = False
    own_encoder: Network | None = None
    """The encoder that it was trained on, unless that is the one which finds the signs."""
    lesions_px: int | None = None
    """The side of the lesion maps that it takes, if it follows `lesion_rule`."""
    adaptation: Adaptation | None = None

    def run(self, crop: Patch, signs: Signs) -> tuple[Array, Output]:
        """The enhanced crop, and what the network made of it. `signs` are the same crop's."""
        if self.is_encoded:
            enhanced, output = self._from_encoding(self.encoding(signs))
        else:
            enhanced, output = self._from_crop(crop, signs)
        doubt = float(np.interp(signs.suspicion, (DOUBT_FROM_LOG_ODDS, 0), (0, 1)))
        if not self.adaptation:
            return enhanced, replace(output, doubt=doubt)
        planes = self.adaptation.planes(self.features(crop, signs), output.right_eye_chance)
        return enhanced, replace(output, doubt=doubt, adaptation=planes)

    def encoding(self, signs: Signs) -> Encoding:
        """The encoding that this generator reads, of the crop in which these signs were found."""
        assert signs.encoding, "Stored signs cannot be estimated from."
        if not self.own_encoder:
            return signs.encoding
        return encode(self.own_encoder, self.input_px, signs.encoding.crop, signs.encoding.eye)

    def features(self, crop: Patch, signs: Signs) -> Array:
        """What fine-tuning corrects this generator's map from, as (features, rows, columns)."""
        return photo_features(crop, self.encoding(signs) if self.is_encoded else None)

    def from_cues(self, cues: Tensors, eye: Eye = Eye.OD) -> Output:
        """The output for the `cues_of` a right eye, mirrored if the photo is of a left one."""
        if eye is Eye.OD:
            return self._output(self.network(cues), CERTAIN_LOG_ODDS)
        return self._output(mirror(self.network(cues)), -CERTAIN_LOG_ODDS)

    def _from_encoding(self, encoding: Encoding) -> tuple[Array, Output]:
        enhanced = encoding.enhanced if encoding.eye is Eye.OD else cv2.flip(encoding.enhanced, 1)
        return enhanced, self.from_cues(cues_of(encoding.outputs), encoding.eye)

    def _from_crop(self, crop: Patch, signs: Signs) -> tuple[Array, Output]:
        enhanced = self._enhanced(crop)
        lesions = lesion_inputs(signs, self.lesions_px) if self.lesions_px else {}
        direct = self.network({"image": enhanced * TO_UNIT, **lesions})
        if self.method.paints:
            pictures = [direct[name] for name in stage_names(self.stages)]
            return enhanced, read_pictures(pictures, self.method)
        # Averaging with the mirror image's output makes a mirrored photo give the mirrored map.
        mirrored = self._enhanced(Patch(cv2.flip(crop.rgb, 1), crop.inside[:, ::-1]))
        other = mirror(self.network({"image": mirrored * TO_UNIT, **mirror(lesions)}))
        mean = {name: (direct[name] + other[name]) / 2 for name in direct}
        output = self._output(mean, float(np.mean(direct["right_eye"] - other["right_eye"])) / 2)
        return enhanced, replace(
            output, lesion_density=lesion_density(lesions) if lesions else None
        )

    def _output(self, maps: Tensors, right_eye_log_odds: float) -> Output:
        stages_um = np.stack([maps[name] for name in stage_names(self.stages)])
        return Output(stages_um, maps["below"], maps["above"], right_eye_log_odds, self.method)

    def _enhanced(self, crop: Patch) -> Array:
        return resize_square(enhance(crop, self.method.preprocessing), self.input_px)
