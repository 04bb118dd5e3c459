"""Draw the 3D view without showing it. A driver may pass the probe, and still draw nothing."""

import numpy as np

from maculamap.thickness.colours import TOPCON
from maculamap.thickness.illustrations import illustrations
from maculamap.thickness.surface import DEFAULT_EXAGGERATION
from maculamap_app.drawing.canvas import to_array
from maculamap_app.drawing.scenes import illustration_scene
from maculamap_app.drawing.surface import Camera
from maculamap_app.runtime.faults import reporting_faults
from maculamap_app.ui.application import start_application
from maculamap_app.ui.state import State
from maculamap_app.ui.views.surface_view import SurfaceView

SIZE_PX = 320
MIN_COLOURED_SHARE = 0.05
MIN_CHROMA = 40


def why_no_surface() -> str:
    """What kept a surface from being drawn, or nothing."""
    _application = start_application()
    view = SurfaceView(None, State(Camera()), State(None))
    view.use_opengl()
    view.resize(SIZE_PX, SIZE_PX)
    view.show_scene(illustration_scene(next(iter(illustrations())), TOPCON), DEFAULT_EXAGGERATION)
    problems: list[str] = []
    with reporting_faults(problems.append):
        rgb = to_array(view.grab().toImage())
    if np.mean(np.ptp(rgb, axis=-1) > MIN_CHROMA) <= MIN_COLOURED_SHARE:
        problems.append("The OpenGL driver drew an empty picture.")
    return next(iter(problems), "")
