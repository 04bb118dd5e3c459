"""The loop that every trainer shares: seeded steps, progress, and resuming after a kill."""

import math
import os
import time
import zlib
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import keras
import numpy as np
from tqdm import tqdm

from maculamap.arrays import Array
from maculamap.errors import RecipeError
from maculamap.files import replacing
from maculamap.parallel import in_order
from maculamap.training.engine.cluster import Cluster, explaining_failures
from maculamap.training.engine.logger import TensorBoardLogger
from maculamap.training.events import Monitor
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
    """Takes one step, from its number and a batch."""
    state: Sequence[keras.Variable]
    """Every variable that a checkpoint must hold."""
    review: Callable[[], object] = lambda: None
    """Called at each checkpoint."""


@dataclass(frozen=True)
class Loop:
    """Runs the phases of one fit."""

    cluster: Cluster
    batch_size: int
    seed: int
    checkpoints: Path
    logger: TensorBoardLogger
    monitor: Monitor = field(default_factory=Monitor)

    def run(self, phase: PhaseRun) -> None:
        """Take every step that the phase's checkpoint has not been through yet."""
        done, first = self._restore(phase), self.logger.step
        self.logger.step = first + done
        due = time.monotonic() + CHECKPOINT_EVERY_S
        label = f"{self.logger.label}, {phase.name}"
        with (
            tqdm(desc=label, total=phase.steps, initial=done, unit="step", mininterval=1) as bar,
            closing(self.batches(phase, done)) as batches,
            explaining_failures(),
        ):
            for number, batch in enumerate(batches, start=done):
                terms = phase.step(number, batch)
                self.logger.step += 1
                bar.update()
                self.monitor.advance(label, number + 1, phase.steps)
                taken = number + 1
                is_due = taken == phase.steps or time.monotonic() > due
                if is_due or number % REPORT_EVERY_STEPS == 0:
                    bar.set_postfix(loss=f"{self._report(terms):.4g}", refresh=False)
                if is_due and self.cluster.is_chief:
                    began = time.monotonic()
                    save_variables(self._file(phase), phase.state, steps=taken)
                    phase.review()
                    took = time.monotonic() - began
                    due = began + max(CHECKPOINT_EVERY_S, took / CHECKPOINT_SHARE)

    def batches(self, phase: PhaseRun, start: int) -> Generator[Any, None, None]:
        """The batches, made ahead on threads. Each depends on its number alone, for resuming."""
        size = self.cluster.share_of(self.batch_size)
        key = self.seed, zlib.crc32(f"{self.logger.label}, {phase.name}".encode())

        def make(number: int) -> dict[int, Any]:
            starts = {r: number * self.batch_size + r * size for r in self.cluster.own_replicas}
            return {
                replica: phase.draw(range(at, at + size), np.random.default_rng([*key, at]))
                for replica, at in starts.items()
            }

        for parts in in_order(make, range(start, phase.steps), max(1, (os.cpu_count() or 1) // 2)):
            yield self.cluster.dealt(parts)

    def _report(self, terms: Terms) -> float:
        values = {name: float(term) for name, term in self.cluster.first(terms).items()}
        if not math.isfinite(total := sum(values.values())):
            raise RecipeError("Training diverged; lower the recipe's learning_rate.")
        self.logger.curves({f"loss/{name}": value for name, value in values.items()})
        return total

    def _file(self, phase: PhaseRun) -> Path:
        return self.checkpoints / f"{phase.name}.npz"

    def _restore(self, phase: PhaseRun) -> int:
        """Load the chief's checkpoint on every machine, and give the steps that it had taken."""
        saved = self.cluster.chiefs_arrays(self._file(phase))
        if saved is None:
            return 0
        restore_variables(phase.state, saved)
        return int(saved["steps"])


def save_variables(path: Path, variables: Sequence[keras.Variable], **extra: Any) -> None:
    """Write these variables, and any further arrays by name, as an npz file."""
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as scratch:
        np.savez(scratch, *(variable.numpy() for variable in variables), **extra)


def restore_variables(variables: Sequence[keras.Variable], saved: Mapping[str, Array]) -> None:
    for index, variable in enumerate(variables):
        variable.assign(saved[f"arr_{index}"])
