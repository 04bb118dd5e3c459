"""The encoder that ships, and its teacher's heads. Both pool their evidence alike."""

from collections.abc import Sequence

import keras
from keras import layers

from maculamap.signs.names import FEATURES, RIGHT_EYE, SCORES, SWELLING, Lesion, map_output
from maculamap.training.networks.blocks import Tensor, normalised
from maculamap.training.networks.mobilenet import mobilenet
from maculamap.training.recipes.common import scaled_width
from maculamap.training.recipes.signs import SignsRecipe

IMAGENET_LEVEL, IMAGENET_SPREAD = 0.45, 0.226
CELL_PX = 16
"""The side of the square for which there is one vector of features, and evidence of each sign."""
NECK_WIDTH, TEACHER_WIDTH = 256, 96
DECODER_WIDTHS = (40, 24, 12)
RARE_LOGIT = -6.0
"""Where a lesion's log odds start, since nearly all pixels have none."""


def encoder(recipe: SignsRecipe) -> keras.Model:
    """From an enhanced crop to the log odds and maps of signs and lesions, and to features."""
    image = keras.Input((recipe.input_px, recipe.input_px, 3), name="image")
    scaled = layers.Rescaling(1 / IMAGENET_SPREAD, -IMAGENET_LEVEL / IMAGENET_SPREAD)(image)
    *fine, middle, deep = mobilenet(scaled, recipe.width)
    whole = layers.AveragePooling2D(deep.shape[1])(deep)
    seen = [middle, *(_enlarged(one, middle) for one in (deep, whole))]
    neck = _neck(layers.Concatenate()(seen), scaled_width(NECK_WIDTH, recipe.width))
    detail = _decoder(neck, fine, [scaled_width(one, recipe.width) for one in DECODER_WIDTHS])
    outputs = _sign_heads(neck) | {map_output(one): _logits(detail, RARE_LOGIT) for one in Lesion}
    outputs[RIGHT_EYE] = layers.AveragePooling2D(neck.shape[1], dtype="float32")(_logits(neck, 0.0))
    outputs[FEATURES] = layers.Conv2D(recipe.features, 1, dtype="float32")(neck)
    return keras.Model({"image": image}, outputs, name="encoder")


def teacher_heads(cells: int, components: int) -> keras.Model:
    """From the components of DINOv2's features to the log odds and the evidence of each sign."""
    features = keras.Input((cells, cells, components), name=FEATURES)
    neck = _neck(layers.SpatialDropout2D(0.25)(features), TEACHER_WIDTH)
    return keras.Model(features, _sign_heads(layers.SpatialDropout2D(0.2)(neck)), name="teacher")


def _neck(x: Tensor, width: int) -> Tensor:
    x = normalised(layers.Conv2D(width, 1), x)
    around = normalised(layers.DepthwiseConv2D(5, padding="same"), x)
    return layers.Add()([x, normalised(layers.Conv2D(width, 1), around)])


def _sign_heads(neck: Tensor) -> dict[str, Tensor]:
    outputs = {}
    for name in SCORES:
        outputs[map_output(name)] = evidence = _logits(neck, -1.0)
        outputs[str(name)] = _pooled(evidence, favours_centre=name == SWELLING)
    return outputs


def _decoder(x: Tensor, fine: Sequence[Tensor], widths: Sequence[int]) -> Tensor:
    """Features at half the image's size."""
    for skip, width in zip(reversed(fine), widths, strict=True):
        coarse = _enlarged(normalised(layers.Conv2D(width, 1), x), skip)
        x = layers.Add()([coarse, normalised(layers.Conv2D(width, 1), skip)])
        x = normalised(layers.Conv2D(width, 3, padding="same"), x)
    return x


def _enlarged(x: Tensor, like: Tensor) -> Tensor:
    # UpSampling2D would be exported with five axes, which LiteRT cannot run on a GPU.
    return layers.Resizing(*like.shape[1:3], "bilinear")(x)


def _logits(features: Tensor, bias: float) -> Tensor:
    return layers.Conv2D(
        1,
        1,
        kernel_initializer=keras.initializers.RandomNormal(stddev=0.01),
        bias_initializer=keras.initializers.Constant(bias),
        dtype="float32",
    )(features)


def _pooled(evidence: Tensor, *, favours_centre: bool) -> Tensor:
    """One log odds from a map of them: the sum of its strongest place and its mean."""
    cells = evidence.shape[1]
    nearby = layers.AveragePooling2D(2, 1, dtype="float32")(evidence)
    parts = [
        layers.MaxPooling2D(cells - 1, dtype="float32")(nearby),
        layers.AveragePooling2D(cells, dtype="float32")(evidence),
    ]
    if favours_centre:
        centre = layers.Cropping2D(cells // 4, dtype="float32")(evidence)
        parts.append(layers.AveragePooling2D(centre.shape[1], dtype="float32")(centre))
    return layers.Add(dtype="float32")(parts)
