"""The plots of a study's report."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage

from maculamap.studies.results import Interval, Results
from maculamap_app.drawing.canvas import Align, Canvas, blank_image, canvas_on
from maculamap_app.drawing.palette import Palette
from maculamap_app.exports.study_tables import UNDEFINED, summaries

WIDTH, LABEL_WIDTH, PLOT_WIDTH = 700, 270, 400
ROW, AXIS, ROWS_PER_PICTURE = 22, 30, 24
PX_PER_UNIT = 2
SCORE_COLOURS = ("#c9772b", "#ecd5a8", "#8fc4d9", "#1f6f94")

Value = TypeVar("Value")
ValueWithInterval = tuple[float | None, Interval]


def plots(results: Results, palette: Palette) -> dict[str, list[QImage]]:
    """By the title of the section that they belong to."""
    shares = [(f"{grader} · {arm}", s.counts) for grader, arm, s in summaries(results)]
    differences = [
        (" − ".join(d.arms), (d.mean, d.interval)) for d in results.differences if d.grader is None
    ]
    kappas = [
        (" and ".join(a.graders), (a.weighted_kappa, a.weighted_kappa_interval))
        for a in results.agreement
    ]
    return {
        "Scores": list(_pictures(shares, _draw_shares, _draw_legend, palette)),
        "Differences between arms": _forest(differences, 3, palette),
        "Agreement between graders": _forest(kappas, 1, palette),
    }


def _forest(
    rows: Sequence[tuple[str, ValueWithInterval]], limit: int, palette: Palette
) -> list[QImage]:
    return list(
        _pictures(rows, partial(_draw_interval, limit), partial(_draw_axis, limit), palette)
    )


def _pictures(
    rows: Sequence[tuple[str, Value]],
    draw_row: Callable[[Canvas, QRectF, Value], None],
    draw_foot: Callable[[Canvas, QRectF], None],
    palette: Palette,
) -> Iterator[QImage]:
    for start in range(0, len(rows), ROWS_PER_PICTURE):
        some = rows[start : start + ROWS_PER_PICTURE]
        height = len(some) * ROW + AXIS
        image = blank_image(WIDTH * PX_PER_UNIT, height * PX_PER_UNIT, palette)
        with canvas_on(image, WIDTH, height, palette) as canvas:
            draw_foot(canvas, QRectF(LABEL_WIDTH, height - AXIS, PLOT_WIDTH, AXIS))
            for number, (name, value) in enumerate(some):
                beside = Align.AlignRight | Align.AlignVCenter
                canvas.text(QRectF(0, number * ROW, LABEL_WIDTH - 12, ROW), name, 12, align=beside)
                draw_row(canvas, QRectF(LABEL_WIDTH, number * ROW + 3, PLOT_WIDTH, ROW - 6), value)
        yield image


def _draw_shares(canvas: Canvas, box: QRectF, counts: list[int]) -> None:
    if not any(counts):
        canvas.label(box.center(), "no scores", 11, canvas.palette.quiet)
        return
    left = box.left()
    for count, colour in zip(counts, SCORE_COLOURS, strict=True):
        width = box.width() * count / sum(counts)
        canvas.fill(QRectF(left, box.top(), width, box.height()), colour)
        left += width


def _draw_legend(canvas: Canvas, box: QRectF) -> None:
    for score, colour in enumerate(SCORE_COLOURS):
        swatch = QRectF(box.left() + 100 * score, box.top() + 9, 12, 12)
        canvas.fill(swatch, colour)
        canvas.label(swatch.center() + QPointF(34, 0), f"Score {score}", 11, canvas.palette.quiet)


def _across(box: QRectF, value: float, limit: int) -> float:
    return box.center().x() + box.width() * value / (2 * limit)


def _draw_interval(limit: int, canvas: Canvas, box: QRectF, figure: ValueWithInterval) -> None:
    (value, interval), middle = figure, box.center().y()
    if value is None:
        canvas.label(box.center(), UNDEFINED, 11, canvas.palette.quiet)
        return
    if interval:
        low, high = (_across(box, end, limit) for end in interval)
        canvas.fill(QRectF(low, middle - 1, high - low, 2), canvas.palette.accent)
    canvas.fill(QRectF(_across(box, value, limit) - 4, middle - 4, 8, 8), canvas.palette.accent)


def _draw_axis(limit: int, canvas: Canvas, box: QRectF) -> None:
    for value in range(-limit, limit + 1):
        x = _across(box, value, limit)
        canvas.fill(
            QRectF(x - 0.5, 0, 1, box.top() + 3),
            canvas.palette.rule if value else canvas.palette.quiet,
        )
        canvas.label(QPointF(x, box.top() + 13), str(value), 11, canvas.palette.quiet)
