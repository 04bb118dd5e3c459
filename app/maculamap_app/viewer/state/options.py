"""How things are shown. Nothing here touches an estimate."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, Signal

from maculamap.thickness.colours import TOPCON, ColourScale
from maculamap.thickness.profiles import Place
from maculamap_app.exports.relief import DEFAULT_EXAGGERATION
from maculamap_app.scenes import ESTIMATE

Value = TypeVar("Value")


class State(QObject, Generic[Value]):
    """Holds a frozen dataclass, and signals when it is replaced by a different one."""

    changed = Signal()

    def __init__(self, value: Value, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.value = value

    def set(self, value: Value) -> None:
        if value != self.value:
            self.value = value
            self.changed.emit()

    def update(self, **changes: Any) -> None:
        current: Any = self.value
        self.set(replace(current, **changes))

    def is_on(self, field: str) -> bool:
        return bool(getattr(self.value, field))

    def toggle(self, field: str) -> None:
        self.update(**{field: not self.is_on(field)})


class Tool(StrEnum):
    """What a click or an arrow key on the photo acts on."""

    CROP = "Crop"
    FOVEA = "Fovea"
    DISC = "Disc"
    RULER = "Ruler"


@dataclass(frozen=True)
class Options:
    scale: ColourScale = TOPCON
    scene: str = ESTIMATE
    exaggeration: int = DEFAULT_EXAGGERATION
    draped: bool = False
    overlay: bool = False
    overlay_percent: int = 40
    grid: bool = False
    section: bool = False
    tool: Tool = Tool.CROP
    beside_oct: bool = False
    """Where a photo has an OCT map, show that and the estimate in place of the usual views."""


@dataclass(frozen=True)
class Adjustment:
    brightness: int = 0
    contrast: int = 0
    """Both from -100 to 100."""
    red_free: bool = False


@dataclass(frozen=True)
class Section:
    start: Place = (0.08, 0.5)
    end: Place = (0.92, 0.5)


@dataclass(frozen=True)
class Camera:
    """At an azimuth of 0 the view is from the inferior edge, so superior is up."""

    azimuth_degrees: float = -20
    elevation_degrees: float = 42
    zoom: float = 1.0

    def turned(self, right_degrees: float, up_degrees: float) -> "Camera":
        elevation = min(max(self.elevation_degrees + up_degrees, 2), 89.9)
        return Camera((self.azimuth_degrees + right_degrees) % 360, elevation, self.zoom)

    def zoomed(self, factor: float) -> "Camera":
        return replace(self, zoom=min(max(self.zoom * factor, 0.5), 6))


PRESET_VIEWS = {
    "Oblique": Camera(),
    "From above": Camera(0, 89.9),
    "From inferior": Camera(0, 12),
    "From the left": Camera(-90, 12),
    "From the right": Camera(90, 12),
}
