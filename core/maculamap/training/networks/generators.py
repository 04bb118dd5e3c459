"""The generator of thickness in µm."""

from itertools import pairwise
from typing import Protocol

import keras
from keras import layers, ops

from maculamap.bundles.manifest import stage_names
from maculamap.estimate.cues import LESIONS, MAP_PX, PLACES, places
from maculamap.signs.model import bundled_signs_model
from maculamap.signs.names import FEATURES, SCORES, Lesion
from maculamap.training.networks.blocks import UNIT_UM, Tensor, head, u_net
from maculamap.training.recipes.thickness import ThicknessRecipe

LESION_GAIN = 6.0


class TrainableGenerator(Protocol):
    """Stacked U-Nets, as they ship and as they are trained."""

    network: keras.Model
    """The network that goes into the bundle."""
    units: dict[str, str]
    """The unit of each of its inputs and outputs."""

    def learner(self, stages: int) -> keras.Model:
        """The first `stages` U-Nets with this generator's weights, and the outputs to supervise."""


class MapGenerator:
    """Stacked U-Nets on the encoder's cues, each of which corrects the map of the one before.

    The maps are a right eye's differences in µm from the typical eye. The U-Nets see the lesions
    coarse to fine. The first also says how far the truth may lie below and above.
    """

    def __init__(self, recipe: ThicknessRecipe) -> None:
        self._shape = shape = recipe.generator
        cells, _, components = bundled_signs_model().manifest.outputs[FEATURES].shape
        self._inputs = {
            FEATURES: keras.Input((cells, cells, 2 * len(SCORES) + components), name=FEATURES),
            LESIONS: keras.Input((MAP_PX, MAP_PX, len(Lesion)), name=LESIONS),
            PLACES: keras.Input(places().shape, name=PLACES),
        }
        mixed = layers.Conv2D(shape.first.widths[0], 1)(self._inputs[FEATURES])
        cues = [layers.Resizing(MAP_PX, MAP_PX)(mixed), self._inputs[PLACES]]
        views = [self._lesions(count) for count in shape.lesion_cells or [MAP_PX] * shape.stages]
        features = u_net(layers.Concatenate()([*cues, views[0]]), shape.first)
        maps = [self._smoothed(head(features, shape.first, 1))]
        for coarser, view in pairwise(views):
            new_detail = layers.Subtract()([view, coarser])
            seen = layers.Concatenate()([maps[-1], *cues, view, new_detail])
            correction = head(u_net(seen, shape.later), shape.later, 1)
            maps.append(layers.Add()([maps[-1], self._smoothed(correction)]))
        self._stages = [layers.Rescaling(UNIT_UM)(stage) for stage in maps]
        offsets = self._smoothed(head(features, shape.first, 2, bias=0.5))
        offsets_um = layers.Rescaling(UNIT_UM)(layers.Activation("softplus")(offsets))
        self._others = dict(zip(("below", "above"), ops.split(offsets_um, 2, axis=-1), strict=True))
        outputs = dict(zip(stage_names(shape.stages), self._stages, strict=True)) | self._others
        self.network = keras.Model(self._inputs, outputs, name="generator")
        self.units = dict.fromkeys(outputs, "µm") | dict.fromkeys(self._inputs, "see cues_of")

    def _lesions(self, cells: int) -> Tensor:
        """The lesions as their means in `cells` by `cells` squares. Heavy ones level off."""
        cover = self._inputs[LESIONS]
        if cells < MAP_PX:
            cover = layers.Resizing(MAP_PX, MAP_PX)(layers.AveragePooling2D(MAP_PX // cells)(cover))
        return layers.Activation("tanh")(layers.Rescaling(LESION_GAIN)(cover))

    def learner(self, stages: int) -> keras.Model:
        supervised = self._stages[:stages][0 if self._shape.combine == "mean" else -1 :]
        maps = {"result": layers.Average()(supervised), "stages": layers.Concatenate()(supervised)}
        return keras.Model(self._inputs, maps | self._others)

    def _smoothed(self, values: Tensor) -> Tensor:
        for _ in range(self._shape.smoothing):
            values = layers.AveragePooling2D(3, strides=1, padding="same")(values)
        return values
