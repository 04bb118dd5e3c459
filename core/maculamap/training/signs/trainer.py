"""Fit the teacher's heads to the graders' labels, and distil the teacher into the encoder."""

import math
from collections.abc import Callable, Sequence

import keras

from maculamap.datasets.graded import GradedData
from maculamap.disk_list import DiskList
from maculamap.signs.names import FEATURES
from maculamap.training.data.samples import Batch
from maculamap.training.engine.loop import Draw, Loop, Terms
from maculamap.training.engine.optimizer import minimise
from maculamap.training.engine.precision import precision
from maculamap.training.networks.mobilenet import load_pretrained
from maculamap.training.recipes.common import Phase
from maculamap.training.recipes.signs import SignsRecipe
from maculamap.training.signs import teacher
from maculamap.training.signs.network import encoder, teacher_heads
from maculamap.training.signs.objective import objective, sign_terms
from maculamap.training.signs.samples import SignsSampler, balanced, graded_sample


def fit_encoder(
    data: GradedData, chosen: Sequence[int], recipe: SignsRecipe, loop: Loop
) -> keras.Model:
    """The encoder, trained on the chosen photos, in float32."""
    keras.utils.set_random_seed(recipe.seed)
    photos, near = [data.photos[index] for index in chosen], loop.checkpoints
    graded = (graded_sample(data.photos[i], data.crops[i], recipe.labels) for i in chosen)
    samples = labelled = DiskList(graded, near)

    def fit(
        network: keras.Model, phase: Phase, draw: Draw, terms: Callable[[Batch], Terms]
    ) -> None:
        steps = recipe.steps or phase.epochs * math.ceil(len(photos) / recipe.batch_size)
        minimise(network, terms, draw, steps, phase.learning_rate, loop)

    if recipe.teacher:
        features = teacher.dino_features(labelled, recipe.teacher, near)
        components = teacher.principal_components(features, recipe.teacher.components, near)
        with loop.cluster.strategy.scope():
            heads = teacher_heads(teacher.CELLS, recipe.teacher.components)
        draw = teacher.feature_batches(components, labelled, balanced(photos, recipe.labels))
        fit(
            heads,
            recipe.teacher,
            draw,
            lambda batch: sign_terms(
                heads(batch[FEATURES], training=True), batch, are_trusted=False
            ),
        )
        samples = DiskList(teacher.taught_samples(heads, components, labelled, recipe), near)
    with loop.cluster.strategy.scope(), precision(bfloat16=recipe.bfloat16):
        network = encoder(recipe)
    if recipe.pretrained and recipe.width == 1:
        load_pretrained(network, recipe.pretrained)

    def encoder_terms(batch: Batch) -> Terms:
        outputs = network({"image": batch["image"]}, training=True)
        return objective(outputs, batch, is_taught=bool(recipe.teacher))

    phase = Phase(epochs=recipe.epochs, learning_rate=recipe.learning_rate)
    fit(network, phase, SignsSampler(photos, labelled, samples, recipe).draw, encoder_terms)
    shipped = encoder(recipe)
    shipped.set_weights(network.get_weights())
    return shipped
