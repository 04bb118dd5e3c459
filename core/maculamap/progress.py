"""Report a long job's progress: as a bar in a terminal, or through a window's own `Track`."""

import sys
from collections.abc import Iterable
from typing import Protocol, TypeVar

Thing = TypeVar("Thing")


class Track(Protocol):
    def __call__(self, things: Iterable[Thing], total: int, title: str, /) -> Iterable[Thing]: ...


def progress_bar(things: Iterable[Thing], total: int, title: str) -> Iterable[Thing]:
    if not (sys.stderr and sys.stderr.isatty()):
        return things
    from tqdm import tqdm  # It takes 50 ms to start, which a script or a window can be spared.

    return tqdm(things, title, total, leave=False, unit="file")
