"""The loop that every trainer shares: seeded steps, progress, and resuming after a kill."""

import math
import os
import time
import zlib
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
from tqdm import tqdm

from maculamap.errors import RecipeError
from maculamap.files import replacing
from maculamap.parallel import in_order
from maculamap.training.engine.cluster import Cluster, explaining_failures
from maculamap.training.engine.logger import TensorBoardLogger
from maculamap.training.networks.blocks import Tensor

Terms = dict[str, Tensor]
Draw = Callable[[range, np.random.Generator], Any]
"""Makes a batch of the cases at these places in an endless stream."""

REPORT_EVERY_STEPS = 10
CHECKPOINT_EVERY_S = 15.0
CHECKPOINT_SHARE = 0.03
"""A large network is saved less often, so that saving takes at most this share of the time."""


@dataclass(frozen=True)
class PhaseRun:
    """One phase of one fit."""

    name: str
    steps: int
    draw: Draw
    step: Callable[[int, Any], Terms]
    """From its number and a batch."""
    state: Sequence[keras.Variable]
    review: Callable[[], object] = lambda: None
    """Called at each checkpoint."""


@dataclass(frozen=True)
class Loop:
    cluster: Cluster
    batch_size: int
    seed: int
    checkpoints: Path
    journal: TensorBoardLogger

    def run(self, stint: PhaseRun) -> None:
        """Take every step that the stint's checkpoint has not been through yet."""
        done, first = self._restore(stint), self.journal.step
        self.journal.step = first + done
        due = time.monotonic() + CHECKPOINT_EVERY_S
        label = f"{self.journal.label}, {stint.name}"
        with (
            tqdm(desc=label, total=stint.steps, initial=done, unit="step", mininterval=1) as bar,
            closing(self.batches(stint, done)) as batches,
            explaining_failures(),
        ):
            for number, batch in enumerate(batches, start=done):
                terms = stint.step(number, batch)
                self.journal.step += 1
                bar.update()
                is_due = number + 1 == stint.steps or time.monotonic() > due
                if is_due or number % REPORT_EVERY_STEPS == 0:
                    bar.set_postfix(loss=f"{self._report(terms):.4g}", refresh=False)
                if is_due and self.cluster.is_chief:
                    began = time.monotonic()
                    self._save(stint, number + 1)
                    stint.review()
                    took = time.monotonic() - began
                    due = began + max(CHECKPOINT_EVERY_S, took / CHECKPOINT_SHARE)

    def batches(self, stint: PhaseRun, start: int) -> Generator[Any, None, None]:
        """Made ahead on other threads. Each depends on its number alone, so resuming is exact."""
        size = self.cluster.share_of(self.batch_size)
        key = self.seed, zlib.crc32(f"{self.journal.label}, {stint.name}".encode())

        def make(number: int) -> dict[int, Any]:
            starts = {r: number * self.batch_size + r * size for r in self.cluster.own_replicas}
            return {
                replica: stint.draw(range(at, at + size), np.random.default_rng([*key, at]))
                for replica, at in starts.items()
            }

        for parts in in_order(make, range(start, stint.steps), max(1, (os.cpu_count() or 1) // 2)):
            yield self.cluster.dealt(parts)

    def _report(self, terms: Terms) -> float:
        values = {name: float(term) for name, term in self.cluster.first(terms).items()}
        if not math.isfinite(total := sum(values.values())):
            raise RecipeError("Training diverged; lower the recipe's learning_rate.")
        self.journal.curves({f"loss/{name}": value for name, value in values.items()})
        return total

    def _file(self, stint: PhaseRun) -> Path:
        return self.checkpoints / f"{stint.name}.npz"

    def _save(self, stint: PhaseRun, steps: int) -> None:
        self.checkpoints.mkdir(exist_ok=True)
        with replacing(self._file(stint)) as scratch:
            np.savez(scratch, *(variable.numpy() for variable in stint.state), steps=steps)

    def _restore(self, stint: PhaseRun) -> int:
        """The chief's checkpoint, on every machine."""
        if not self.cluster.chiefs(np.array(self._file(stint).exists())):
            return 0
        done = np.array(0)
        if self.cluster.is_chief:
            with np.load(self._file(stint)) as saved:
                done = saved["steps"]
                for index, variable in enumerate(stint.state):
                    variable.assign(saved[f"arr_{index}"])
        for variable in stint.state:
            variable.assign(self.cluster.chiefs(np.asarray(variable.numpy())))
        return int(self.cluster.chiefs(done))
