"""The processors that share each step: one, several GPUs, or several machines."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from maculamap.arrays import Array, unpack_arrays
from maculamap.errors import RecipeError

SENT_BYTES = 2**24
"""A file goes to the other machines in parts of this size."""


@dataclass(frozen=True)
class Cluster:
    """A distribution strategy, and this machine's part in it."""

    strategy: tf.distribute.Strategy
    own_replicas: tuple[int, ...]
    """The replicas on this machine."""

    @property
    def replicas(self) -> int:
        return int(self.strategy.num_replicas_in_sync)

    @property
    def is_chief(self) -> bool:
        """Whether this is the machine that keeps checkpoints and writes the model."""
        return 0 in self.own_replicas

    def __str__(self) -> str:
        kind = "GPU" if tf.config.get_visible_devices("GPU") else "CPU"
        return f"{self.replicas} {kind}s" if self.replicas > 1 else f"the {kind}"

    def share_of(self, batch_size: int) -> int:
        """The cases in each replica's part of a batch."""
        if batch_size % self.replicas:
            raise RecipeError(
                f"A batch of {batch_size} cannot be shared evenly by {self}; "
                f"set the recipe's batch_size to a multiple of {self.replicas}."
            )
        return batch_size // self.replicas

    def compiled(self, step: Callable[..., Any]) -> Callable[..., Any]:
        """One graph that runs `step` on every replica."""
        graph: Callable[..., Any] = tf.function(
            lambda *arguments: self.strategy.run(step, arguments), autograph=False
        )
        return graph

    def dealt(self, by_replica: Mapping[int, Any]) -> Any:
        """One argument for a compiled step, of which each replica gets its own value."""
        return self.strategy.experimental_distribute_values_from_function(
            lambda context: tf.nest.map_structure(
                tf.constant, by_replica[context.replica_id_in_sync_group]
            )
        )

    def first(self, by_replica: Any) -> Any:
        """The results of a compiled step on this machine's first replica."""
        return self.strategy.experimental_local_results(by_replica)[0]

    def chiefs(self, values: Array) -> Array:
        """The chief's values, on every machine. Each waits here for all the others."""
        if len(self.own_replicas) == self.replicas:
            return values
        exact = values.astype(np.float64)
        parts = {replica: exact * (replica == 0) for replica in self.own_replicas}
        total = self.strategy.reduce("SUM", self.dealt(parts), axis=None)
        return np.asarray(total).astype(values.dtype)

    def chiefs_arrays(self, path: Path) -> dict[str, Array] | None:
        """The arrays in the chief's file, on every machine. None if it has no such file."""
        if not self.chiefs(np.array(path.exists())):
            return None
        content = np.frombuffer(path.read_bytes() if self.is_chief else b"", np.uint8)
        size = int(self.chiefs(np.array(len(content))))
        own = content if self.is_chief else np.zeros(size, np.uint8)
        parts = [self.chiefs(own[at : at + SENT_BYTES]) for at in range(0, size, SENT_BYTES)]
        return unpack_arrays(b"".join(part.tobytes() for part in parts))

    def check_all_agree(self, digest: str) -> None:
        own = np.frombuffer(digest.encode(), np.uint8)
        if (self.chiefs(own) != own).any():
            raise RecipeError("This machine's recipe or dataset differs from the first machine's.")

    def wait_for_all(self) -> None:
        """Wait for every machine, since one that ends early would be taken for one that failed."""
        self.chiefs(np.array(0))


@contextmanager
def explaining_failures() -> Iterator[None]:
    try:
        yield
    except tf.errors.ResourceExhaustedError as error:
        raise RecipeError("Memory ran out; lower the recipe's batch_size, or --width.") from error
    except (tf.errors.UnavailableError, tf.errors.AbortedError) as error:
        raise RecipeError("Another machine stopped; start them all again to resume.") from error


@cache
def find_cluster() -> Cluster:
    """The cluster that this process is part of. Call it before TensorFlow does anything else."""
    for gpu in tf.config.list_physical_devices("GPU"):
        tf.config.experimental.set_memory_growth(gpu, True)
    if os.environ.get("TF_CONFIG"):
        try:
            return cluster_of(tf.distribute.MultiWorkerMirroredStrategy())
        except (ValueError, KeyError, AttributeError, tf.errors.OpError) as error:
            raise RecipeError(f"TF_CONFIG does not lead to a cluster: {error}") from error
    has_several = len(tf.config.get_visible_devices("GPU")) > 1
    return cluster_of(
        tf.distribute.MirroredStrategy() if has_several else tf.distribute.get_strategy()
    )


def cluster_of(strategy: tf.distribute.Strategy) -> Cluster:
    numbers = strategy.experimental_distribute_values_from_function(
        lambda context: tf.constant(context.replica_id_in_sync_group)
    )
    return Cluster(strategy, tuple(int(n) for n in strategy.experimental_local_results(numbers)))
