"""Teaching shapes, drawn from formulas. They are no one's eye, and never an estimate."""

import numpy as np

from maculamap.arrays import Array
from maculamap.geometry.grid import Grid

GRID = Grid(128)
"""A grid that is fine enough for the steep wall of a macular hole."""
NOTICE = "Illustration: drawn for teaching. Not an estimate, and not a measurement."


def illustrations() -> dict[str, Array]:
    """Thickness in µm of a right eye's macula, by title."""
    x, y = np.meshgrid(GRID.steps_mm, GRID.steps_mm)
    radius = np.hypot(x, y)

    def bell(distance_mm: Array, sigma_mm: float) -> Array:
        height: Array = np.exp(-(distance_mm**2) / (2 * sigma_mm**2))
        return height

    without_pit = 245 + 5 * x + 80 * bell(radius, 1.7)
    healthy = without_pit - 135 * bell(radius, 0.42)
    swelling = 150 * bell(np.hypot(x + 0.3, y - 0.1), 0.85) + 50 * bell(np.hypot(x + 1.4, y), 0.6)
    cuff = without_pit + 125 * bell(radius - 0.45, 0.33)
    hole = cuff / (1 + np.exp((0.27 - radius) / 0.035))
    return {"Healthy pit": healthy, "Oedema": without_pit + swelling, "Macular hole": hole}
