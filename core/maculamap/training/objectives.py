"""What the generator and the discriminator each minimise, as named terms that are added up."""

from dataclasses import dataclass

import keras
from keras import ops

from maculamap.estimate.enhancement import CROP_PX
from maculamap.training import losses
from maculamap.training.data.samples import OCT, REACHES, TARGET, TYPICAL, Batch
from maculamap.training.engine.loop import Terms
from maculamap.training.networks.blocks import Tensor
from maculamap.training.recipes import ThicknessRecipe

PRETRAINING_SIDE_WEIGHT = 0.5
HINT_WEIGHT = 0.1
STYLE_CONTRAST = 5.0
"""Brings a dark heightmap to about the unit spread that the style network expects."""

Said = dict[str, Tensor]


def pretraining(said: Said, batch: Batch) -> Terms:
    """On crops without an OCT: the teacher's features, and which eye it is."""
    return {
        "hints": losses.hint_loss(said["hints"], batch.hints),
        "side": PRETRAINING_SIDE_WEIGHT * losses.side_loss(said["side"], batch.sides),
    }


@dataclass(frozen=True)
class Objectives:
    recipe: ThicknessRecipe
    critic: keras.Model
    stylist: keras.Model | None

    def supervised(self, said: Said, batch: Batch) -> Terms:
        kind = self.recipe.pixel_loss
        if self.recipe.target == "rgb":
            return {"pixel": losses.pixel_loss(said["result"] - batch.targets, kind)}
        # The result and each stage, so that each is a map in its own right.
        errors_um = [batch.targets[TARGET] - said[name] for name in ("result", "stages_um")]
        terms = {
            "pixel": sum(losses.pixel_loss(e / losses.HALF_SCALE_UM, kind) for e in errors_um) / 2,
            "side": self.recipe.side_weight * losses.side_loss(said["side"], batch.sides),
        }
        if self.recipe.teacher is None:
            return terms | {"reaches": losses.tail_loss(said["reaches_um"], errors_um[0])}
        return terms | {
            "reaches": losses.reach_loss(said["reaches_um"], batch.targets[REACHES]),
            "hints": HINT_WEIGHT * losses.hint_loss(said["hints"], batch.hints),
        }

    def generator(self, said: Said, batch: Batch) -> Terms:
        gan, terms = self.recipe.finish, self.supervised(said, batch)
        real, fake = self._pairs(said["result"], batch)
        on_fake, *fake_features = self.critic(fake, training=True)
        fooling = losses.adversarial_loss(on_fake, gan.adversarial_loss, as_real=True)
        terms["adversarial"] = gan.adversarial_weight * fooling
        if gan.perceptual_weight:
            _, *real_features = self.critic(real, training=True)
            distance = losses.perceptual_loss(real_features, fake_features)
            terms["perceptual"] = gan.perceptual_weight * distance
        if self.stylist:
            features = [self.stylist(_as_three_channels(pair[..., 3:])) for pair in (real, fake)]
            terms["style"] = gan.style_weight * losses.style_loss(*features)
            terms["content"] = gan.content_weight * losses.content_loss(*features)
        return terms

    def discriminator(self, result: Tensor, batch: Batch) -> Terms:
        gan, (real, fake) = self.recipe.finish, self._pairs(result, batch)
        on_real, *real_features = self.critic(real, training=True)
        on_fake, *fake_features = self.critic(fake, training=True)
        terms = {
            "on real": losses.adversarial_loss(on_real, gan.adversarial_loss, as_real=True),
            "on fake": losses.adversarial_loss(on_fake, gan.adversarial_loss, as_real=False),
        }
        if gan.perceptual_weight:
            terms["own perceptual"] = losses.perceptual_loss(real_features, fake_features)
        return terms

    def _pairs(self, result: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """What the discriminator sees: each crop that has an OCT with that, and with the result."""
        if self.recipe.target == "rgb":
            return _side_by_side(batch.inputs, batch.targets), _side_by_side(batch.inputs, result)
        paired = slice(None, None, 2 if self.recipe.teacher else 1)

        def pair(difference_um: Tensor) -> Tensor:
            scaled = (difference_um + batch.targets[TYPICAL])[paired] / losses.HALF_SCALE_UM - 1
            enlarged = ops.image.resize(scaled, (CROP_PX, CROP_PX))
            return _side_by_side(batch.inputs[paired] * 2 - 1, enlarged)

        return pair(batch.targets[OCT]), pair(result)


def _side_by_side(crops: Tensor, maps: Tensor) -> Tensor:
    return ops.concatenate([crops, maps], axis=-1)


def _as_three_channels(maps: Tensor) -> Tensor:
    return STYLE_CONTRAST * ops.tile(maps, (1, 1, 1, 3 // maps.shape[-1]))
