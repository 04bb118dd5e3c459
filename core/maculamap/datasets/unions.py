"""Disjoint sets of indices."""

from collections.abc import Hashable, Iterable


class Unions:
    """A set's root is its lowest index, so it does not depend on the order of joining."""

    def __init__(self, count: int) -> None:
        self._parents = list(range(count))

    def root(self, index: int) -> int:
        parents = self._parents
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    def join(self, one: int, other: int) -> int:
        low, high = sorted((self.root(one), self.root(other)))
        self._parents[high] = low
        return low

    def join_alike(self, labels: Iterable[Hashable]) -> None:
        """Join the indices that share a label. An empty label is none."""
        firsts: dict[Hashable, int] = {}
        for index, label in enumerate(labels):
            if label:
                self.join(firsts.setdefault(label, index), index)
