"""Plots for reports and windows, which matplotlib draws in a palette's colours."""

from collections.abc import Callable

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from maculamap.arrays import Array
from maculamap_app.drawing.palette import Palette

WIDTH_INCHES, DOTS_PER_INCH, LABEL_POINTS = 8.9, 200, 9


def plot_pixels(draw: Callable[[Figure], None], height_inches: float, palette: Palette) -> Array:
    """What `draw` puts on a figure as wide as a report, as 8-bit RGB."""
    size = WIDTH_INCHES, height_inches
    figure = Figure(size, DOTS_PER_INCH, facecolor=palette.ground, layout="constrained")
    draw(figure)
    for axes in figure.axes:
        axes.set_facecolor(palette.ground)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(palette.quiet)
        axes.tick_params(color=palette.quiet, labelcolor=palette.text, labelsize=LABEL_POINTS)
        for label in (axes.xaxis.label, axes.yaxis.label, axes.title):
            label.set(color=palette.text, size=LABEL_POINTS + 1)
    pixels, (width, height) = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
    return np.frombuffer(pixels, np.uint8).reshape(height, width, 4)[..., :3]
