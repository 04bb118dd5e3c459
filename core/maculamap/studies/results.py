"""A study's results. Whatever is undefined is None, never zero. Intervals are 95%, by patient."""

import msgspec

Interval = tuple[float, float] | None


class Moments(msgspec.Struct, frozen=True):
    n: int
    mean: float | None
    sd: float | None


class Summary(Moments, frozen=True):
    mean_interval: Interval
    counts: list[int]
    positive_percent: float | None
    positives: Moments
    ungradable: int


class GraderResult(Summary, frozen=True):
    """One grader's first showings of all arms. `assigned` and `answered` count the repeats too."""

    assigned: int
    answered: int
    finished: bool
    arms: dict[str, Summary]


class Agreement(msgspec.Struct, frozen=True):
    graders: list[str]
    n: int
    raw: float | None
    """The share, from 0 to 1, of identical scores."""
    raw_interval: Interval
    weighted_kappa: float | None
    weighted_kappa_interval: Interval


class Difference(msgspec.Struct, frozen=True):
    """The first arm's score less the second's, where one grader scored both for one case."""

    arms: list[str]
    grader: str | None
    """The grader; None for all graders together."""
    n: int
    mean: float | None
    interval: Interval


class Consensus(msgspec.Struct, frozen=True):
    """The adjudicated score, or else the one that all graders gave."""

    disagreements: int
    adjudicated: int
    arms: dict[str, Summary]


class Results(msgspec.Struct, frozen=True):
    title: str
    notes: list[str]
    cases: int
    patients: int
    graders: dict[str, GraderResult]
    agreement: list[Agreement]
    repeatability: list[Agreement]
    differences: list[Difference]
    consensus: Consensus | None
