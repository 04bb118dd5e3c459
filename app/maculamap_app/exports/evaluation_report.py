"""An evaluation's files: a report to publish, a table of its photos, and a picture of examples."""

from collections.abc import Iterator, Mapping
from datetime import date
from importlib.metadata import version

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PySide6.QtCore import QRectF

from maculamap.arrays import Array
from maculamap.datasets.listing import SECTOR_COLUMNS
from maculamap.evaluation.cases import CENTRED_GRID, Case
from maculamap.evaluation.results import Evaluation
from maculamap.evaluation.tables import TOO_FEW
from maculamap.evaluation.thickening import EyeResult
from maculamap.geometry.grid import Grid
from maculamap.stats.agreement import BlandAltman
from maculamap.thickness.colours import OCT_COLOURS, diverging
from maculamap.thickness.etdrs import Sector, sector_weights
from maculamap_app.drawing.canvas import Canvas, ensure_application, new_picture, png_bytes
from maculamap_app.drawing.figures import BAR_HEIGHT, draw_caution, draw_colour_bar
from maculamap_app.drawing.palette import PAPER, Palette
from maculamap_app.exports.documents import (
    Drawing,
    Paper,
    Part,
    heading,
    paragraph,
    plot,
    section,
    table,
)
from maculamap_app.exports.letterhead import Letterhead
from maculamap_app.exports.tables import SECTOR_READING_COLUMNS, Cell, csv_of, sector_cells

TITLE = "Evaluation against OCT"
FEW_EYES = 200
"""More are drawn fainter, so that a crowd shows where it is thickest."""
PLOTS_NOTE = (
    "Each dot is one photo. On the left, the solid line is perfect agreement and the dotted lines "
    "are the threshold for thickening. On the right, the band is the 95% interval of the bias. A "
    "model that draws every macula much alike gives a falling line there."
)
METHOD = (
    "No photo is scored by a network that learned from its patient, as far as its photos show. "
    "Brackets hold 95% bootstrap intervals in which patients are resampled, since one patient's "
    "eyes and visits are not independent. The limits of agreement count every photo as its own. "
    "Flagging without the bias takes away that of the other patients. The figures hold for this "
    "mix of patients, cameras and disease, and say nothing of change between visits."
)
COLUMNS = [
    *("file", "patient", "eye"),
    *SECTOR_READING_COLUMNS,
    *SECTOR_COLUMNS.values(),
    *("oct_device", "error_um", "average_eye_error_um", "model", "caveat"),
    *("signs", "swelling_score"),
]
IF_NARROW = "Any narrow interval is for screening, and does not hold for a patient with symptoms."
ERROR = diverging(150, halfway_um=60)
TITLES = "Photo", "OCT, measured", "Estimate", "Average eye", "Estimate less OCT"
TILE, GAP, MARGIN, LEGEND = 224, 10, 24, 190
TOP = 122
WIDTH = 2 * MARGIN + LEGEND + len(TITLES) * (TILE + GAP) - GAP


def evaluation_pdf(evaluation: Evaluation, letterhead: Letterhead | None = None) -> bytes:
    ensure_application()
    caveat = Drawing(34, lambda canvas, box: draw_caution(canvas, box, evaluation.caveat, 13))
    issued = f"{date.today()} · MaculaMap {version('maculamap')}"
    paper = Paper(letterhead or Letterhead(), TITLE, issued, head=[Drawing(8)], foot=[caveat])
    return paper.pdf(_parts(evaluation))


def _parts(evaluation: Evaluation) -> Iterator[Part]:
    yield from (heading("Result"), paragraph(evaluation.summary, 14))
    compared = [
        ("Model", evaluation.model),
        ("The OCT that it learned from", evaluation.model_device),
        ("The OCT of this dataset", evaluation.oct_device or "not stated"),
    ]
    yield from (heading("What was compared"), table(compared, (27, 73), has_header=False))
    yield from figure_parts(evaluation, PAPER)


def figure_parts(evaluation: Evaluation, palette: Palette) -> Iterator[Part]:
    """What follows the summary, on paper and in the guided window."""
    yield paragraph(" ".join(evaluation.all_notes))
    if plots := _centre_plots(evaluation, palette):
        yield from (heading("The central subfield"), paragraph(PLOTS_NOTE), plots)
    yield from map(section, evaluation.sections)
    yield from (heading("Method"), paragraph(f"{METHOD} {TOO_FEW}"))


def _centre_plots(evaluation: Evaluation, palette: Palette) -> Drawing | None:
    """The estimated centres against the OCT's. None unless enough were measured."""
    centre, thickening = Sector.CENTRE, evaluation.thickening
    if not thickening or not evaluation.agreement[centre].has_enough_eyes:
        return None
    estimates_um, oct_um = np.transpose(
        [
            (eye.sectors[centre].value_um, eye.oct_um[centre])
            for eye in evaluation.eyes
            if centre in eye.sectors and centre in eye.oct_um
        ]
    )

    def draw(figure: Figure) -> None:
        left, right = figure.subplots(1, 2, width_ratios=(2, 3))
        thresholds_um = [one.um for one in thickening.thresholds]
        _against_each_other(left, estimates_um, oct_um, thresholds_um, palette)
        _differences(right, estimates_um, oct_um, evaluation.agreement[centre], palette)

    return plot(draw, 3.7, palette)


def _against_each_other(
    axes: Axes, estimates_um: Array, oct_um: Array, thresholds_um: list[float], palette: Palette
) -> None:
    values_um = [*estimates_um, *oct_um, *thresholds_um]
    ends_um = min(values_um) - 15, max(values_um) + 15
    axes.plot(ends_um, ends_um, color=palette.quiet, linewidth=0.8)
    for threshold_um in thresholds_um:
        for line in (axes.axhline, axes.axvline):
            line(threshold_um, color=palette.signs, linewidth=0.8, linestyle=":")
    _dots(axes, oct_um, estimates_um, palette)
    axes.set(xlim=ends_um, ylim=ends_um, aspect="equal", title="Central thickness")
    axes.set(xlabel="OCT, µm", ylabel="Estimate, µm")


def _differences(
    axes: Axes, estimates_um: Array, oct_um: Array, agreement: BlandAltman, palette: Palette
) -> None:
    bias, (low_um, high_um) = agreement.bias_um, agreement.limits_um
    axes.axhspan(bias.low, bias.high, color=palette.accent, alpha=0.12, linewidth=0)
    axes.axhline(0, color=palette.quiet, linewidth=0.8)
    lines = {"+1.96 SD": high_um, "Bias": bias.value, "−1.96 SD": low_um}
    for name, value_um in lines.items():
        axes.axhline(
            value_um, color=palette.accent, linewidth=1, ls="-" if name == "Bias" else "--"
        )
        label = f" {name}\n {value_um:+.0f} µm".replace("-", "−")
        beside = axes.get_yaxis_transform()
        axes.text(1, value_um, label, transform=beside, va="center", color=palette.accent, size=9)
    _dots(axes, (estimates_um + oct_um) / 2, estimates_um - oct_um, palette)
    axes.margins(y=0.1)
    axes.set(xlabel="Mean of estimate and OCT, µm", ylabel="Estimate less OCT, µm")
    axes.set_title("Bland–Altman plot")


def _dots(axes: Axes, x: Array, y: Array, palette: Palette) -> None:
    alpha = max(0.6 * min(FEW_EYES / len(x), 1) ** 0.5, 0.1)
    axes.scatter(x, y, s=14, color=palette.text, alpha=alpha, linewidths=0, zorder=3)


def evaluation_csv(evaluation: Evaluation) -> bytes:
    """A row for each scored photo."""
    return csv_of(COLUMNS, (_cells(eye, evaluation) for eye in evaluation.eyes)).encode()


def _cells(eye: EyeResult, evaluation: Evaluation) -> dict[str, Cell]:
    return {
        "file": eye.file,
        "patient": eye.patient,
        "eye": eye.eye,
        **sector_cells(eye.sectors),
        **{SECTOR_COLUMNS[name]: round(value_um) for name, value_um in eye.oct_um.items()},
        "oct_device": eye.oct_device,
        "model": evaluation.model,
        "caveat": evaluation.caveat if eye.signs else f"{evaluation.caveat} {IF_NARROW}",
        "error_um": round(eye.error_um, 1),
        "average_eye_error_um": round(eye.average_eye_error_um, 1),
        "signs": ";".join(eye.signs),
        "swelling_score": None if eye.swelling_score is None else round(eye.swelling_score, 2),
    }


def examples_png(evaluation: Evaluation, examples: Mapping[str, Case]) -> bytes:
    ensure_application()
    bottom = TOP + len(examples) * (TILE + GAP)
    with new_picture(WIDTH, bottom + 110, PAPER) as canvas:
        figures, across = evaluation.figures, WIDTH - 2 * MARGIN
        canvas.text(QRectF(MARGIN, 18, across, 32), evaluation.model, 22, bold=True)
        summary = (
            f"{figures.photos} photos of {figures.patients} patients that the scored network never "
            f"saw, ranked by error. {evaluation.verdict}"
        )
        canvas.text(QRectF(MARGIN, 54, across, 24), summary, 15, PAPER.quiet)
        for column, title in enumerate(TITLES):
            canvas.text(_tile(column, TOP - 26, 22), title, 15, bold=True)
        for row, (title, case) in enumerate(examples.items()):
            _draw_case(canvas, TOP + row * (TILE + GAP), title, case)
        bars = _tile(1, bottom, BAR_HEIGHT), _tile(3, bottom, BAR_HEIGHT)
        draw_colour_bar(canvas, bars[0].united(bars[1]), OCT_COLOURS)
        draw_colour_bar(canvas, _tile(4, bottom, BAR_HEIGHT), ERROR)
        draw_caution(canvas, QRectF(MARGIN, bottom + 48, across, 42), evaluation.caveat, 15)
        return png_bytes(canvas.pixels())


def _draw_case(canvas: Canvas, top: float, title: str, case: Case) -> None:
    maps, truth_um, error = case.maps(), case.pair.truth_um, case.error
    estimate_um = maps.thickness_um
    if not case.pair.oct_map:
        regions = case.regions
        truth_um = _in_sectors({name: one.oct_um for name, one in regions.items()}, maps.grid)
        means_um = {name: one.reading.value_um for name, one in regions.items()}
        estimate_um = _in_sectors(means_um, maps.grid)
    canvas.text(QRectF(MARGIN, top, LEGEND - GAP, 26), title, 18, bold=True)
    legend = f"Error: {error.model_um:.0f} µm\nAverage eye's: {error.average_eye_um:.0f} µm"
    canvas.text(QRectF(MARGIN, top + 30, LEGEND - GAP, 60), legend, 15)
    tiles: list[Array] = [
        case.pair.crop.retina,
        *(OCT_COLOURS.paint(one) for one in (truth_um, maps.thickness_um, maps.average_eye_um)),
        ERROR.paint(estimate_um - truth_um),
    ]
    for column, pixels in enumerate(tiles):
        canvas.fill(_tile(column, top), canvas.palette.quiet)
        canvas.picture(_tile(column, top), pixels)


def _in_sectors(means_um: Mapping[str, float], grid: Grid) -> Array:
    """A map that has each of these means all over its sector, and is blank elsewhere."""
    weights = sector_weights(CENTRED_GRID, grid.size_px)
    values_um = np.array([means_um.get(sector, np.nan) for sector in Sector])[weights.argmax(0)]
    return np.where(weights.sum(0) > 0.5, values_um, np.nan).reshape(grid.size_px, -1)


def _tile(column: int, top: float, height: float = TILE) -> QRectF:
    return QRectF(MARGIN + LEGEND + column * (TILE + GAP), top, TILE, height)
