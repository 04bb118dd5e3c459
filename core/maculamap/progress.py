"""Show how far a long pass has come. A window has a `Track` of its own."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

from tqdm import tqdm

Thing = TypeVar("Thing")


class Track(Protocol):
    def __call__(self, things: Iterable[Thing], total: int, title: str, /) -> Iterable[Thing]: ...


def progress_bar(things: Iterable[Thing], total: int, title: str) -> Iterable[Thing]:
    return tqdm(things, title, total, leave=False, unit="file", disable=None)
