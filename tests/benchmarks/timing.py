"""Time work beside its baseline, and set the figures as a table."""

import statistics
import subprocess
import sys
import time
from dataclasses import dataclass

from maculamap.evaluation.tables import table


@dataclass(frozen=True)
class Figure:
    work: str
    value: float
    unit: str = "ms"
    baseline: "Figure | None" = None
    at_most: float | None = None
    """The target: a multiple of the baseline, or without one, a value."""

    @property
    def text(self):
        decimals = 2 if self.value < 1 else 1 if self.value < 20 else 0
        return f"{self.value:,.{decimals}f} {self.unit}"

    @property
    def measure(self):
        return self.value / self.baseline.value if self.baseline else self.value

    @property
    def is_missed(self):
        return self.at_most is not None and self.measure > self.at_most

    @property
    def cells(self):
        cells = {"Work": self.work, "Figure": self.text}
        if self.baseline:
            cells |= {"Baseline": self.baseline.work, "Its figure": self.baseline.text}
            cells["Ratio"] = f"{self.measure:.{3 if self.measure < 0.2 else 2}f}"
        if self.at_most:
            cells["Target"] = f"≤ {self.at_most:g}" + ("" if self.baseline else f" {self.unit}")
            cells["Met"] = "**no**" if self.is_missed else "yes"
        return cells


def figure_table(figures):
    """Without the columns that none of these figures has."""
    rows = [figure.cells for figure in figures]
    names = "Work", "Figure", "Baseline", "Its figure", "Ratio", "Target", "Met"
    columns = [name for name in names if any(name in row for row in rows)]
    return table([columns, *([row.get(name, "") for name in columns] for row in rows)])


def timed_ms(job):
    start = time.perf_counter()
    job()
    return 1000 * (time.perf_counter() - start)


def median_ms(job, repeats):
    """After a first run that is not counted."""
    job()
    return statistics.median(timed_ms(job) for _ in range(repeats))


def in_turn_ms(jobs, rounds):
    """Each job's median. They take turns, so that a busy spell slows them all alike."""
    times = [[timed_ms(job) for job in jobs] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def python(*arguments):
    return [sys.executable, *map(str, arguments)]


def maculamap(*arguments):
    return python("-m", "maculamap_app", *arguments)


def running(command):
    """A job that runs this command. Exit code 1 is for a refused photo, which is work done too."""

    def run():
        outcome = subprocess.run(command, capture_output=True, text=True, check=False)
        assert outcome.returncode in (0, 1), outcome.stderr
        assert "Traceback" not in outcome.stderr, outcome.stderr

    return run


def reading_each(folder):
    """The baseline of work on many files. Each picture is dropped before the next is read."""
    loop = (
        "import cv2, pathlib, sys\n"
        "for path in pathlib.Path(sys.argv[1]).rglob('*.*'): cv2.imread(path)"
    )
    return running(python("-c", loop, folder))
