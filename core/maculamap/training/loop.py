"""The loop that every trainer shares: seeded epochs, a progress bar, and resuming after a kill."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from maculamap.arrays import Array
from maculamap.files import replacing

Batches = Callable[[np.random.Generator], Iterable[tuple[Array, ...]]]
Step = Callable[..., tf.Tensor]
WARM_UP_SHARE = 0.04


def annealed_adam(
    variables: Sequence[keras.Variable], learning_rate: float, steps: int
) -> keras.optimizers.Optimizer:
    """AdamW that warms up to `learning_rate`, then cools along a cosine to almost nothing."""
    warm_up = max(1, round(steps * WARM_UP_SHARE))
    schedule = keras.optimizers.schedules.CosineDecay(
        learning_rate / 20,
        max(1, steps - warm_up),
        alpha=0.01,
        warmup_target=learning_rate,
        warmup_steps=warm_up,
    )
    optimizer = keras.optimizers.AdamW(schedule, weight_decay=0.02)
    optimizer.build(variables)
    return optimizer


def descend(
    optimizer: keras.optimizers.Optimizer,
    tape: tf.GradientTape,
    loss: tf.Tensor,
    model: keras.Model,
) -> None:
    """One step of gradient descent. A head that the loss does not use stays as it is."""
    variables = model.trainable_variables
    gradients = zip(tape.gradient(loss, variables), variables, strict=True)
    optimizer.apply_gradients([pair for pair in gradients if pair[0] is not None])


def run_epochs(
    step: Step,
    batches: Batches,
    *,
    state: Sequence[keras.Variable],
    epochs: int,
    seed: int,
    checkpoint: Path,
    label: str,
) -> None:
    """Call `step` on every batch of every epoch that `checkpoint` has not been through yet."""
    done = _restore(state, checkpoint) if checkpoint.exists() else 0
    compiled = tf.function(step)
    with tqdm(range(done, epochs), label, initial=done, total=epochs, unit="epoch") as progress:
        for epoch in progress:
            rng = np.random.default_rng([seed, epoch])
            losses = [float(compiled(batch)) for batch in batches(rng)]
            progress.set_postfix(loss=f"{np.mean(losses):.4g}")
            with replacing(checkpoint) as scratch:
                np.savez(scratch, *(variable.numpy() for variable in state), epochs=epoch + 1)


def _restore(state: Sequence[keras.Variable], checkpoint: Path) -> int:
    with np.load(checkpoint) as saved:
        for index, variable in enumerate(state):
            variable.assign(saved[f"arr_{index}"])
        return int(saved["epochs"])
