"""The generator of thickness in µm."""

from typing import Protocol

import keras
from keras import layers, ops

from maculamap.bundles.manifest import stage_names
from maculamap.estimate.generator import LESIONS
from maculamap.training.networks.blocks import UNIT_UM, Tensor, head, u_net
from maculamap.training.networks.lesion_cues import lesion_cues, weighted
from maculamap.training.recipes.thickness import CELLS, INPUT_PX, ThicknessRecipe


class Generator(Protocol):
    """Stacked U-Nets, as they ship and as they are trained."""

    network: keras.Model
    """The network that goes into the bundle."""
    units: dict[str, str]
    """The unit of each of its inputs and outputs."""

    def learner(self, stages: int) -> keras.Model:
        """The first `stages` U-Nets with this generator's weights, and the outputs to supervise."""


class MapGenerator:
    """Stacked U-Nets, each of which corrects the map of the one before.

    The maps are differences in µm from the typical eye. The first U-Net also says how far the
    truth may lie below and above, and which eye it is. Each may see the lesions, coarse to fine.
    """

    def __init__(self, recipe: ThicknessRecipe) -> None:
        self._shape = shape = recipe.generator
        self._inputs = {"image": keras.Input((INPUT_PX, INPUT_PX, 3), name="image")}
        features = u_net(layers.Rescaling(4.0, -1.6)(self._inputs["image"]), shape.first)
        own = first = self._smoothed(head(features, shape.first, 1))
        if shape.lesion_cells:
            cells = (shape.map_px, shape.map_px, 1)
            self._inputs |= {name: keras.Input(cells, name=name) for name in LESIONS}
        cues = [lesion_cues(self._inputs, count, first) for count in shape.lesion_cells]
        maps: list[Tensor] = []
        for stage in range(shape.stages):
            if stage:
                seen = [maps[-1], *[features] * shape.share_features, *cues[: stage + 1]]
                correction = head(u_net(layers.Concatenate()(seen), shape.later), shape.later, 1)
                own = layers.Add()([own, self._smoothed(correction)])
            maps.append(layers.Add()([own, weighted(cues[stage])]) if cues else own)
        self._stages = [layers.Rescaling(UNIT_UM)(stage) for stage in maps]
        offsets = layers.Activation("softplus")(head(features, shape.first, 2, bias=0.5))
        below, above = ops.split(layers.Rescaling(UNIT_UM)(offsets), 2, axis=-1)
        self._others = {"below": below, "above": above, "right_eye": head(features, shape.first, 1)}
        outputs = dict(zip(stage_names(shape.stages), self._stages, strict=True)) | self._others
        self.network = keras.Model(self._inputs, outputs, name="generator")
        self.units = dict.fromkeys(outputs, "µm") | {"image": "0 to 1", "right_eye": "log odds"}
        self.units |= dict.fromkeys(LESIONS, "share of the cell")
        if recipe.teacher:
            stride = shape.map_px // CELLS
            hints = layers.Conv2D(recipe.teacher.hints, 2 * stride, stride, padding="same")
            self._others["hints"] = hints(features)

    def learner(self, stages: int) -> keras.Model:
        supervised = self._stages[:stages][0 if self._shape.combine == "mean" else -1 :]
        maps = {"result": layers.Average()(supervised), "stages": layers.Concatenate()(supervised)}
        return keras.Model(self._inputs, maps | self._others)

    def _smoothed(self, values: Tensor) -> Tensor:
        for _ in range(self._shape.smoothing):
            values = layers.AveragePooling2D(3, strides=1, padding="same")(values)
        return values
