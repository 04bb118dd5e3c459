"""Read a colour map that lies, translucent, on a grey picture.

A pixel is `opacity * colour(thickness) + (1 - opacity) * grey`, with an unknown grey of its own.
The grey has no chroma, so the chroma alone gives the thickness, but for a scale's own greys.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from maculamap.arrays import Array, blur, fill_blanks
from maculamap.oct.colour_maps import STEPS, nearest_colours, stroke_px
from maculamap.oct.maps import broad_parts, grown, ringed_by, to_weighted
from maculamap.thickness.colours import ColourScale

TO_CHROMA = np.array([[-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]], np.float32).T
TO_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
"""As JPEG splits colour, which keeps chroma more coarsely than luma."""
FAINT_CHROMA = 20.0
"""The chroma of an opaque colour, below which JPEG's blur and noise outweigh it."""
MIN_LINE_CHROMA = 3.0
"""How far most of a drawn line stands out from its two sides."""
MIN_WEIGHT = 0.002
MAX_MISFIT = 0.3
"""How far a pixel's chroma may lie off the scale's, as a share of the scale's strongest."""
MAX_USUAL_MISFIT = 0.15
"""The misfit from `likeliest_opacity` up to which a picture is in the scale's colours."""
OPACITIES = tuple(percent / 100 for percent in range(15, 101))
NEAR_SHARE = 0.2
"""How close to a run of greys the colours around it are, as a share of the scale's range."""


def read_translucent(
    rgb: Array,
    scale: ColourScale,
    opacity: float,
    covered: Array | None = None,
    faint_chroma: float = FAINT_CHROMA,
) -> Array:
    """Thickness at the square picture's size. Lines are filled in, and surroundings are NaN.

    `covered` marks the lines and frames on the map, where the caller knows them.
    """
    values_um = np.linspace(*scale.limits_um, STEPS, dtype=np.float32)
    tints = opacity * scale.colours_at(values_um)
    chroma = rgb @ TO_CHROMA
    misfits, steps = nearest_colours(chroma, tints @ TO_CHROMA)
    is_drawn = misfits > MAX_MISFIT * np.linalg.norm(tints @ TO_CHROMA, axis=1).max()
    stroke = stroke_px(rgb)
    if covered is None:
        is_drawn, covered = grown(is_drawn, 1), grown(_straight_lines(chroma, stroke), 1)
    is_drawn |= covered
    is_faint = np.linalg.norm(chroma, axis=2) < faint_chroma * opacity
    coloured, thickness_um = ~is_drawn & ~is_faint, values_um[steps]
    # Where there is little chroma, what is left of the luma without the picture beneath decides.
    luma, tint_luma = rgb @ TO_LUMA, tints @ TO_LUMA
    own_luma = luma - fill_blanks(
        cv2.medianBlur((luma - tint_luma[steps]).astype(np.float32), 5), coloured
    )
    pixels, colours = np.dstack([chroma, own_luma]), np.column_stack([tints @ TO_CHROMA, tint_luma])
    patches, known = is_faint & ~is_drawn, coloured.copy()
    for run in _faint_runs(scale.colours_at(values_um), faint_chroma):
        is_near = np.abs(steps - run.mean()) < NEAR_SHARE * STEPS + len(run) / 2
        ringed = ringed_by(grown(patches, 1) & ~coloured, is_near, coloured) & patches
        thickness_um[ringed] = values_um[run[nearest_colours(pixels[ringed], colours[run])[1]]]
        known |= ringed
    blank = grown(broad_parts(~known & ~covered, 2 * stroke), 2 * stroke) & ~known
    return np.where(blank, np.nan, _bridged(thickness_um, known))


def _straight_lines(chroma: Array, stroke: int) -> Array:
    """The rows and columns that mark a B-scan. Blended with the map, they may lie on its scale."""
    from scipy.ndimage import median_filter  # It is slow to load, and most maps do without.

    rows, columns = (
        np.median(np.linalg.norm(one - median_filter(one, (4 * stroke + 1, 1, 1)), axis=2), axis=1)
        for one in (chroma[:, ::stroke], chroma[::stroke].swapaxes(0, 1))
    )
    lines: Array = (rows > MIN_LINE_CHROMA)[:, None] | (columns > MIN_LINE_CHROMA)
    return lines


def _bridged(thickness_um: Array, known: Array) -> Array:
    """Fill lines in from the pixels right beside them, which keeps a pit as deep as it is."""
    total, weight = np.moveaxis(blur(to_weighted(np.where(known, thickness_um, np.nan)), 1), 2, 0)
    bridged_um = np.where(known, thickness_um, total / np.maximum(weight, MIN_WEIGHT))
    return cv2.medianBlur(fill_blanks(bridged_um, known | (weight > MIN_WEIGHT)), 3)


def likeliest_opacity(
    rgb: Array, scale: ColourScale, opacities: Sequence[float] = OPACITIES
) -> tuple[float, float]:
    """The opacity at which the scale explains the picture's chroma best, and the usual misfit.

    The misfit is a share of the usual chroma, and 1 for a picture without colour.
    """
    step = max(1, len(rgb) // 32)
    chroma = blur(rgb, 0.5)[::step, ::step].reshape(-1, 3) @ TO_CHROMA
    strengths = np.linalg.norm(chroma, axis=1)
    if np.mean(is_coloured := strengths > FAINT_CHROMA / 2) < 0.2:
        return 1.0, 1.0
    palette = scale.colours_at(np.linspace(*scale.limits_um, STEPS)) @ TO_CHROMA
    misfits = [
        opacity * np.percentile(nearest_colours(chroma[is_coloured] / opacity, palette)[0], 75)
        for opacity in opacities
    ]
    return opacities[int(np.argmin(misfits))], float(
        min(misfits) / np.median(strengths[is_coloured])
    )


def _faint_runs(colours: Array, faint_chroma: float) -> list[Array]:
    """The steps of each stretch of the scale that has little chroma."""
    steps = np.flatnonzero(np.linalg.norm(colours @ TO_CHROMA, axis=1) < faint_chroma)
    return np.split(steps, np.flatnonzero(np.diff(steps) > 1) + 1) if len(steps) else []
