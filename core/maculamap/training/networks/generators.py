"""The two kinds of generator: the paper's, which paints a heightmap, and one that gives µm."""

from typing import Protocol

import keras
from keras import layers

from maculamap.estimate.enhancement import CROP_PX
from maculamap.training.features import CELLS
from maculamap.training.networks.blocks import UNIT_UM, Tensor, head, u_net
from maculamap.training.recipes import GeneratorShape, ThicknessRecipe


class Generator(Protocol):
    map_px: int

    def learner(self, stages: int) -> keras.Model:
        """The first `stages` U-Nets, sharing this generator's weights, with outputs by name."""

    def shipped(self) -> keras.Model:
        """One output tensor, because LiteRT reorders several. `run_generator` reads it."""


def build_generator(recipe: ThicknessRecipe) -> Generator:
    if recipe.target == "rgb":
        return PictureGenerator(recipe.generator)
    return MapGenerator(recipe.generator, recipe.teacher.hints if recipe.teacher else 1)


class PictureGenerator:
    """U-Nets in a chain, each fed the picture of the one before, with levels from 0 to 1."""

    map_px = CROP_PX

    def __init__(self, shape: GeneratorShape) -> None:
        self._crop = picture = keras.Input((CROP_PX, CROP_PX, 3))
        pictures, self._results = [], []
        for unet in (shape.first, *[shape.later] * (shape.stages - 1)):
            picture = layers.Activation("tanh")(head(u_net(picture, unet), unet, 3))
            pictures.append(picture)
            is_mean = shape.combine == "mean" and len(pictures) > 1
            self._results.append(layers.Average()(list(pictures)) if is_mean else picture)

    def learner(self, stages: int) -> keras.Model:
        return keras.Model(self._crop, {"result": self._results[stages - 1]})

    def shipped(self) -> keras.Model:
        """Each stage is the result of the U-Nets up to it."""
        return keras.Model(self._crop, layers.Concatenate()(self._results), name="generator")


class MapGenerator:
    """Stacked U-Nets, each of which corrects the map of the one before.

    The maps are differences in µm from the typical eye. The first U-Net also says how far the
    truth may lie below and above, and on which side the disc is.
    """

    def __init__(self, shape: GeneratorShape, hints: int) -> None:
        self._shape = shape
        self._crop = keras.Input((CROP_PX, CROP_PX, 3))
        features = u_net(layers.Rescaling(4.0, -1.6)(self._crop), shape.first)
        maps = [self._smoothed(head(features, shape.first, 1))]
        for _ in range(shape.stages - 1):
            seen = layers.Concatenate()([maps[-1], features]) if shape.share_features else maps[-1]
            correction = head(u_net(seen, shape.later), shape.later, 1)
            maps.append(layers.Add()([maps[-1], self._smoothed(correction)]))
        self._stages = [layers.Rescaling(UNIT_UM)(stage) for stage in maps]
        reaches = layers.Activation("softplus")(head(features, shape.first, 2, bias=0.5))
        self._reaches = layers.Rescaling(UNIT_UM)(reaches)
        self._side = head(features, shape.first, 1)
        stride = features.shape[1] // CELLS
        self._hints = layers.Conv2D(hints, 2 * stride, stride, padding="same")(features)
        self.map_px: int = maps[0].shape[1]

    def learner(self, stages: int) -> keras.Model:
        supervised = self._stages[:stages][0 if self._shape.combine == "mean" else -1 :]
        outputs = {
            "result": layers.Average()(supervised),
            "stages_um": layers.Concatenate()(supervised),
            "reaches_um": self._reaches,
            "side": self._side,
            "hints": self._hints,
        }
        return keras.Model(self._crop, outputs)

    def shipped(self) -> keras.Model:
        stacked = layers.Concatenate()([*self._stages, self._reaches, self._side])
        return keras.Model(self._crop, stacked, name="generator")

    def _smoothed(self, values: Tensor) -> Tensor:
        for _ in range(self._shape.smoothing):
            values = layers.AveragePooling2D(3, strides=1, padding="same")(values)
        return values
