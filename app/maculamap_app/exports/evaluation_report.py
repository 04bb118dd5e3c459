"""An evaluation as a report to publish, with Bland and Altman's plot. It names no patient."""

from collections.abc import Iterator
from datetime import date
from importlib.metadata import version

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from maculamap.arrays import Array
from maculamap.evaluation.results import Evaluation
from maculamap.evaluation.tables import TOO_FEW
from maculamap.stats.agreement import BlandAltman
from maculamap.thickness.etdrs import Sector
from maculamap_app.drawing.canvas import ensure_application
from maculamap_app.drawing.figures import draw_caution
from maculamap_app.drawing.palette import PAPER, Palette
from maculamap_app.exports.documents import (
    Drawing,
    Part,
    heading,
    paragraph,
    picture,
    section,
    table,
)
from maculamap_app.exports.letterhead import Letterhead
from maculamap_app.exports.paper import Paper
from maculamap_app.exports.plots import plot_pixels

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
    if (plots := _centre_plots(evaluation, palette)) is not None:
        yield from (heading("The central subfield"), paragraph(PLOTS_NOTE), picture(plots))
    yield from map(section, evaluation.sections)
    yield from (heading("Method"), paragraph(f"{METHOD} {TOO_FEW}"))


def _centre_plots(evaluation: Evaluation, palette: Palette) -> Array | None:
    """The estimated centres against the OCT's, as RGB. None unless enough were measured."""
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

    return plot_pixels(draw, 3.7, palette)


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
