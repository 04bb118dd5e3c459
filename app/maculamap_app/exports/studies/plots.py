"""The plots of a study's report. They load no matplotlib, since the terminal shows none."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from maculamap.stats.figures import UNDEFINED, ValueWithInterval
from maculamap_app.drawing.palette import Palette

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ROWS_PER_PLOT = 24
MAX_LABEL = 44
ANSWER_COLOURS = np.array([(201, 119, 43), (236, 213, 168), (143, 196, 217), (31, 111, 148)]) / 255
"""From the lowest answer to the highest. Other numbers of answers are spread over them."""
HEBREW = 0x590
"""The first script that matplotlib's own font lacks, or cannot set."""


@dataclass(frozen=True)
class Forest:
    """Values with their intervals, on an axis from `-limit` to `limit`."""

    rows: list[tuple[str, ValueWithInterval]]
    limit: float
    axis: str

    def draw(self, axes: "Axes", palette: Palette) -> None:
        axes.axvline(0, color=palette.quiet, linewidth=0.8)
        for row, (_, figure) in enumerate(self.rows):
            if math.isnan(figure.value):
                axes.text(0, row, f" {UNDEFINED}", va="center", color=palette.quiet, size=9)
            axes.plot([figure.low, figure.high], [row, row], color=palette.accent)
            axes.plot(figure.value, row, "s", color=palette.accent, clip_on=False)
        axes.set(xlim=(-self.limit, self.limit), xlabel=self.axis)
        _name_rows(axes, [name for name, _ in self.rows])


@dataclass(frozen=True)
class Shares:
    """How often each answer was given, as stacked bars."""

    rows: list[tuple[str, list[int]]]
    answers: list[str]

    def draw(self, axes: "Axes", palette: Palette) -> None:
        counts = np.array([own for _, own in self.rows])
        shares = 100 * counts / counts.sum(axis=1, keepdims=True).clip(1)
        places, stops = np.linspace(0, 1, len(self.answers)), np.linspace(0, 1, len(ANSWER_COLOURS))
        for at, name in enumerate(_labels(self.answers, "Answer")):
            colour = tuple(np.interp(places[at], stops, channel) for channel in ANSWER_COLOURS.T)
            left = shares[:, :at].sum(axis=1)
            bars = axes.barh(
                range(len(counts)), shares[:, at], 0.75, left, color=colour, label=name
            )
            texts = np.where(shares[:, at] > 5, counts[:, at].astype(str), "")
            ink = "black" if sum(colour) > 1.3 else "white"
            axes.bar_label(bars, texts, label_type="center", color=ink, size=9)
        axes.set(xlim=(0, 100), xticks=[])
        axes.figure.legend(
            loc="outside lower right", ncols=5, frameon=False, fontsize=8, labelcolor=palette.text
        )
        _name_rows(axes, [name for name, _ in self.rows])


Plot = Forest | Shares


def shares_plots(rows: list[tuple[str, list[int]]], answers: list[str]) -> Iterator[Shares]:
    """As many plots as it takes for each to fit on a page."""
    for start in range(0, len(rows), ROWS_PER_PLOT):
        yield Shares(rows[start : start + ROWS_PER_PLOT], answers)


def _name_rows(axes: "Axes", names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), list(_labels(names, "Row")))
    axes.set_ylim(len(names) - 0.5, -0.5)


def _labels(names: Sequence[str], kind: str) -> Iterator[str]:
    """Users' words as plain text. Those that cannot be drawn go by their place in the table."""
    for number, name in enumerate(names, start=1):
        if any(ord(letter) >= HEBREW and letter.isalpha() for letter in name):
            yield f"{kind} {number}"
        else:
            cut = f"{name[: MAX_LABEL // 2]}…{name[-MAX_LABEL // 2 :]}"
            yield f" {min(name, cut, key=len)}".replace("$", r"\$")
