"""Display options. Nothing here touches an estimate."""

from dataclasses import dataclass
from enum import StrEnum

from maculamap.geometry.shapes import Place
from maculamap.thickness.colours import OCT_COLOURS, ColourScale
from maculamap.thickness.surface import DEFAULT_EXAGGERATION
from maculamap_app.drawing.scenes import ESTIMATE
from maculamap_app.ui.state import State


class Tool(StrEnum):
    """What a click or an arrow key on the photo acts on."""

    CROP = "crop"
    FOVEA = "fovea"
    DISC = "disc"
    RULER = "ruler"


class Tab(StrEnum):
    """What stands beside the photo and the map."""

    SURFACE = "surface"
    SECTORS = "sectors"
    SECTION = "section"
    NOTES = "notes"
    ADJUSTMENTS = "adjustments"
    STAGES = "stages"
    """It takes their place too."""


@dataclass(frozen=True)
class Options:
    """The switches that all of a window's views follow."""

    scale: ColourScale = OCT_COLOURS
    scene: str = ESTIMATE
    exaggeration: int = DEFAULT_EXAGGERATION
    draped: bool = False
    signs: bool = True
    bare: bool = False
    """The photo has nothing drawn on it, whatever the other switches say."""
    overlay: bool = False
    overlay_percent: int = 40
    values: bool = True
    """The map has its grid, with the sectors' values."""
    grid: bool = False
    """The grid is on the photo too, and can be moved on the map."""
    section: bool = False
    sectors: bool = False
    """The sectors' values stand in their own tab, and so not on the map."""
    beside_oct: bool = False
    """Where a photo has an OCT map, show that and the estimate in place of the usual views."""
    anonymous: bool = False
    """Exports leave out every identifier."""


class OptionsState(State[Options]):
    def toggle(self, field: str) -> None:
        """Asking for a mark on the photo brings the marks back."""
        if field in ("signs", "overlay", "grid") and not self.is_on(field):
            self.update(bare=False)
        super().toggle(field)


@dataclass(frozen=True)
class SectionLine:
    start: Place = (0.08, 0.5)
    end: Place = (0.92, 0.5)
