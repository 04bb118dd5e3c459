"""What the generator and the discriminator each minimise, as named terms that are added up."""

from dataclasses import dataclass

import keras
from keras import ops

from maculamap.training import losses
from maculamap.training.data.samples import Batch, mask_of
from maculamap.training.engine.loop import Terms
from maculamap.training.networks.blocks import Tensor
from maculamap.training.recipes.thickness import ThicknessRecipe

STYLE_CONTRAST = 5.0
"""Brings a dark heightmap to about the unit spread that the style network expects."""

Outputs = dict[str, Tensor]


@dataclass(frozen=True)
class Objectives:
    """The objectives of a generator of µm and of its discriminator."""

    recipe: ThicknessRecipe
    critic: keras.Model
    style_network: keras.Model | None

    def supervised(self, outputs: Outputs, batch: Batch) -> Terms:
        """The generator's terms that need no discriminator."""
        recipe, known = self.recipe, batch[mask_of("target")]
        # The result and each stage, so that each is a map in its own right.
        errors_um = [batch["target"] - outputs[name] for name in ("result", "stages")]
        pixel = [
            losses.pixel_loss(errors / losses.HALF_SCALE_UM, known, recipe.pixel_loss)
            for errors in errors_um
        ]
        offsets = sum(_squared_error(outputs, batch, name) for name in ("below", "above")) / 2
        return {"pixel": sum(pixel) / 2, "interval": offsets / losses.OFFSET_SCALE_UM**2}

    def generator(self, outputs: Outputs, batch: Batch) -> Terms:
        gan, terms = self.recipe.finish, self.supervised(outputs, batch)
        image, real, fake = self.judged(outputs["result"], batch)
        on_fake, *fake_features = self._verdict(image, fake)
        fooling = losses.adversarial_loss(on_fake, gan.adversarial_loss, as_real=True)
        terms["adversarial"] = gan.adversarial_weight * fooling
        if gan.perceptual_weight:
            _, *real_features = self._verdict(image, real)
            distance = losses.perceptual_loss(real_features, fake_features)
            terms["perceptual"] = gan.perceptual_weight * distance
        if self.style_network:
            features = [self.style_network(_as_three_channels(maps)) for maps in (real, fake)]
            terms["style"] = gan.style_weight * losses.style_loss(*features)
            terms["content"] = gan.content_weight * losses.content_loss(*features)
        return terms

    def discriminator(self, result: Tensor, batch: Batch) -> Terms:
        gan, (image, real, fake) = self.recipe.finish, self.judged(result, batch)
        on_real, *real_features = self._verdict(image, real)
        on_fake, *fake_features = self._verdict(image, fake)
        terms = {
            "on real": losses.adversarial_loss(on_real, gan.adversarial_loss, as_real=True),
            "on fake": losses.adversarial_loss(on_fake, gan.adversarial_loss, as_real=False),
        }
        if gan.perceptual_weight:
            terms["own perceptual"] = losses.perceptual_loss(real_features, fake_features)
        return terms

    def judged(self, result: Tensor, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """What the discriminator sees: the image, and the OCT and the result where both exist."""

        def seen(difference_um: Tensor) -> Tensor:
            scaled = (difference_um + batch["typical"]) / losses.HALF_SCALE_UM - 1
            return ops.image.resize(scaled * batch[mask_of("oct")], batch["image"].shape[1:3])

        return batch["image"] * 2 - 1, seen(batch["oct"]), seen(result)

    def _verdict(self, image: Tensor, maps: Tensor) -> list[Tensor]:
        return list(self.critic(ops.concatenate([image, maps], axis=-1), training=True))


def _squared_error(outputs: Outputs, batch: Batch, name: str) -> Tensor:
    return losses.masked_mean(ops.square(outputs[name] - batch[name]), batch[mask_of(name)])


def _as_three_channels(maps: Tensor) -> Tensor:
    return STYLE_CONTRAST * ops.tile(maps, (1, 1, 1, 3 // maps.shape[-1]))
