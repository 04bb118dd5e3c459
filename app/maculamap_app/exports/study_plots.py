"""The plots of a study's report, drawn with matplotlib."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage

from maculamap.studies.results import Interval, Results
from maculamap_app.drawing.canvas import Align, canvas_on, to_qimage
from maculamap_app.drawing.palette import Palette
from maculamap_app.exports.study_tables import UNDEFINED, Plot, summaries

WIDTH, LABEL_WIDTH, PLOT_WIDTH = 700, 270, 400
ROW, AXIS, ROWS_PER_PICTURE = 22, 30, 24
"""All in points."""
PX_PER_UNIT = 2
SCORE_COLOURS = ("#c9772b", "#ecd5a8", "#8fc4d9", "#1f6f94")

Value = TypeVar("Value")


def plot_images(plot: Plot, results: Results, palette: Palette) -> Iterator[QImage]:
    """The plot as pictures, none too tall for a page."""
    if plot == "scores":
        counts = [(f"{grader} · {arm}", one.counts) for grader, arm, one in summaries(results)]
        return _images(counts, _stacked_shares, palette)
    if plot == "differences":
        overall = (d for d in results.differences if d.grader is None)
        means = [(" − ".join(d.arms), (d.mean, d.interval)) for d in overall]
        return _images(means, partial(_forest, 3), palette)
    kappas = [
        (" and ".join(a.graders), (a.weighted_kappa, a.weighted_kappa_interval))
        for a in results.agreement
    ]
    return _images(kappas, partial(_forest, 1), palette)


def _images(
    rows: Sequence[tuple[str, Value]],
    draw: Callable[[Axes, list[Value], Palette], None],
    palette: Palette,
) -> Iterator[QImage]:
    for start in range(0, len(rows), ROWS_PER_PICTURE):
        some = rows[start : start + ROWS_PER_PICTURE]
        height = len(some) * ROW + AXIS
        figure = Figure((WIDTH / 72, height / 72), 72 * PX_PER_UNIT, facecolor=palette.ground)
        box = LABEL_WIDTH / WIDTH, AXIS / height, PLOT_WIDTH / WIDTH, 1 - AXIS / height
        axes = figure.add_axes(box, frameon=False, yticks=[], ylim=(len(some) - 0.5, -0.5))
        draw(axes, [value for _, value in some], palette)
        pixels, (width_px, height_px) = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
        image = to_qimage(np.frombuffer(pixels, np.uint8).reshape(height_px, width_px, 4))
        # Qt writes the names, since matplotlib has no font for many scripts.
        with canvas_on(image, WIDTH, height, palette) as canvas:
            for row, (name, _) in enumerate(some):
                place = QRectF(0, row * ROW, LABEL_WIDTH - 12, ROW)
                canvas.text(place, name, 12, align=Align.AlignRight | Align.AlignVCenter)
        yield image


def _stacked_shares(axes: Axes, counts: list[list[int]], palette: Palette) -> None:
    totals = np.sum(counts, axis=1)
    shares = np.transpose(counts) / np.maximum(totals, 1)
    for score, colour in enumerate(SCORE_COLOURS):
        left = shares[:score].sum(axis=0)
        axes.barh(
            range(len(counts)), shares[score], 0.72, left, color=colour, label=f"Score {score}"
        )
    for row in np.flatnonzero(totals == 0).tolist():
        axes.text(0.5, row, "no scores", color=palette.quiet, ha="center", va="center")
    axes.set(xlim=(0, 1), xticks=[])
    axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=4,
        frameon=False,
        labelcolor=palette.quiet,
    )


def _forest(
    limit: int, axes: Axes, values: list[tuple[float | None, Interval]], palette: Palette
) -> None:
    for row, (value, interval) in enumerate(values):
        if value is None:
            axes.text(0, row, UNDEFINED, color=palette.quiet, ha="center", va="center")
        else:
            axes.plot(interval or [value] * 2, [row, row], color=palette.accent, linewidth=2)
            axes.plot(value, row, "s", color=palette.accent, markersize=7, clip_on=False)
    axes.set(xlim=(-limit, limit), xticks=range(-limit, limit + 1))
    axes.tick_params(colors=palette.quiet, length=0)
    axes.grid(color=palette.rule)
    axes.axvline(0, color=palette.quiet, linewidth=1, zorder=1.9)
