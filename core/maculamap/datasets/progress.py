"""Long passes over a dataset: on all cores, and with their progress shown."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

from tqdm import tqdm

from maculamap.parallel import in_order

Given = TypeVar("Given")
Thing = TypeVar("Thing")

MAX_THREADS = 16


class Track(Protocol):
    def __call__(self, things: Iterable[Thing], total: int, title: str, /) -> Iterable[Thing]: ...


def progress_bar(things: Iterable[Thing], total: int, title: str) -> Iterable[Thing]:
    return tqdm(things, title, total, leave=False, unit="file", disable=None)


def on_all_cores(job: Callable[[Given], Thing], inputs: Iterable[Given]) -> Iterator[Thing]:
    return in_order(job, inputs, min(os.cpu_count() or 1, MAX_THREADS))
