"""Time a training step against a plain eager loop, and the wait for its input. Run it when quiet.

python tests/benchmarks/training_speed.py PAIRS
"""

import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import tensorflow as tf

from maculamap.datasets.cache import cache_dataset
from maculamap.datasets.pairs import open_dataset
from maculamap.evaluation.tables import table
from maculamap.training.data.training_data import TrainingData
from maculamap.training.data.training_set import Chosen
from maculamap.training.engine.cluster import find_cluster
from maculamap.training.engine.logger import TensorBoardLogger
from maculamap.training.engine.loop import Loop
from maculamap.training.recipes.loading import load_recipe, resized
from maculamap.training.thickness_trainer import Trainer

WARM_UP, STEPS, EAGER_STEPS = 3, 90, 9


def timed(phase, batches, steps):
    """Milliseconds for each step, and of those, for its input."""
    for number in range(WARM_UP):
        phase.step(number, next(batches))
    start, waited = time.perf_counter(), 0
    for number in range(steps):
        asked = time.perf_counter()
        batch = next(batches)
        waited += time.perf_counter() - asked
        phase.step(number, batch)
    return 1000 * (time.perf_counter() - start) / steps, 1000 * waited / steps


def rows_of(label, recipe, phases, data, scratch):
    trainer = Trainer(recipe, find_cluster(), None)
    chosen = Chosen(np.arange(len(data.dataset.pairs)))
    samples = trainer.task.samples(data, chosen, recipe)
    loop = Loop(find_cluster(), recipe.batch_size, 0, scratch, TensorBoardLogger(scratch, "speed"))
    for name, plan in ((name, trainer.plans[index]) for name, index in phases.items()):
        phase = replace(trainer.phase_run(plan, samples.sampler(), None), steps=1000)
        with closing(loop.batches(phase, 0)) as batches:
            step_ms, wait_ms = timed(phase, batches, STEPS)
        rng, places = np.random.default_rng(0), range(recipe.batch_size)
        in_turn = (find_cluster().dealt({0: phase.draw(places, rng)}) for _ in range(1000))
        tf.config.run_functions_eagerly(True)
        eager_ms, _ = timed(phase, in_turn, EAGER_STEPS)
        tf.config.run_functions_eagerly(False)
        figures = f"{step_ms:.0f}", f"{eager_ms:.0f}", f"{eager_ms / step_ms:.1f}"
        yield f"{label}, {name}", *figures, f"{100 * wait_ms / step_ms:.1f}%"


def main(pairs):
    data = TrainingData(cache_dataset(open_dataset(pairs).pairs()))
    slim, paper = load_recipe("slim"), resized(load_recipe("paper"), width=1 / 8)
    with tempfile.TemporaryDirectory() as scratch:
        rows = [
            *rows_of("`slim`", slim, {"one U-Net": 0, "GAN": -1}, data, Path(scratch)),
            *rows_of("`paper` at 1/8 width", paper, {"GAN": -1}, data, Path(scratch)),
        ]
    print(table([("Step", "ms", "Eager loop, ms", "Times faster", "Waiting for input"), *rows]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
