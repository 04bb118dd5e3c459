"""Numbers read off an estimated map. None exists without its 90% interval."""

import math
from dataclasses import dataclass

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.manifest import Factors
from maculamap.estimate.lesion_rule import raised_interval
from maculamap.estimate.maps import Maps
from maculamap.geometry.laterality import Eye
from maculamap.thickness.colours import MAX_THICKNESS_UM
from maculamap.thickness.etdrs import EtdrsGrid, Sector, mean_over_grid, sector_means, volume_mm3

GRID = "grid"
"""The key, beside the rings and sectors, of the mean over all nine."""


def format_um(value_um: float) -> str:
    """Whole micrometres. The scale ends at 500, so that value stands for anything above it."""
    return "≥500" if round(value_um) >= MAX_THICKNESS_UM else str(round(value_um))


@dataclass(frozen=True)
class Reading:
    """A thickness with its 90% interval."""

    value_um: float
    low_um: float
    high_um: float
    range_only: bool = False
    """Whether views dim it: the model did not beat the average eye here, or a rule raised it."""

    @property
    def value_text(self) -> str:
        return format_um(self.value_um)

    @property
    def range_text(self) -> str:
        if round(self.high_um) >= MAX_THICKNESS_UM:
            return f"{round(self.low_um)} to {MAX_THICKNESS_UM:.0f}+"
        return f"{round(self.low_um)}–{round(self.high_um)}"

    @property
    def text(self) -> str:
        return f"{self.value_text} µm ({self.range_text})"

    @property
    def volume_text(self) -> str:
        """The volume that this amounts to, if it is the mean over the whole grid."""
        span = f"{volume_mm3(self.low_um):.1f}–{volume_mm3(self.high_um):.1f}"
        return f"{volume_mm3(self.value_um):.1f} mm³ ({span})"

    def holds(self, measured_um: float) -> bool:
        """Whether a measurement lies in the interval, as both are written. "≥500" has no top."""
        shown_um = min(round(measured_um), MAX_THICKNESS_UM)
        return round(self.low_um) <= shown_um <= round(self.high_um)

    def widened(self, factors: Factors) -> "Reading":
        return Reading(
            self.value_um,
            max(self.value_um - factors.below * (self.value_um - self.low_um), 0),
            min(self.value_um + factors.above * (self.high_um - self.value_um), MAX_THICKNESS_UM),
        )

    def raised(self, rise_um: float, typical_um: float) -> "Reading":
        """The reading with the wider interval that this rise by `lesion_rule` calls for."""
        if not rise_um > 0:
            return self
        values = np.array([self.value_um, self.low_um, self.high_um, rise_um, typical_um])
        low_um, high_um = raised_interval(*values)
        return Reading(self.value_um, float(low_um), float(high_um))


def reading_at(maps: Maps, across: float, down: float) -> Reading | None:
    """The pixel at these fractions of the map's side; None off the map or where it is blank."""
    if not (0 <= across < 1 and 0 <= down < 1):
        return None
    size_px = maps.grid.size_px
    pixel = int(down * size_px), int(across * size_px)
    values = (float(m[pixel]) for m in (maps.thickness_um, maps.low_um, maps.high_um))
    value, low, high = values
    return None if math.isnan(value) else Reading(value, low, high)


def region_means(values_um: Array, grid: EtdrsGrid) -> dict[str, float]:
    """The mean of each sector, and under GRID that of all nine."""
    means = sector_means(values_um, grid)
    return {**{sector.value: mean for sector, mean in means.items()}, GRID: mean_over_grid(means)}


def pooled_readings(maps: Maps, grid: EtdrsGrid) -> dict[str, Reading]:
    """Each region's mean, between the means of its pixels' bounds. Blank regions are left out."""
    value, low, high = (
        region_means(m, grid) for m in (maps.thickness_um, maps.low_um, maps.high_um)
    )
    return {
        region: Reading(mean, low[region], high[region])
        for region, mean in value.items()
        if not math.isnan(mean)
    }


def ring_of(region: str) -> str:
    return GRID if region == GRID else Sector(region).ring


def region_name(region: str, eye: Eye | None) -> str:
    return GRID if region == GRID else Sector(region).name_in(eye)


def calibrated_readings(
    maps: Maps, grid: EtdrsGrid, rings: dict[str, Factors]
) -> dict[str, Reading]:
    """Each region's reading. A mean errs less than its pixels, so each ring has its own factors."""
    pooled = pooled_readings(maps, grid)
    readings = {region: one.widened(rings[ring_of(region)]) for region, one in pooled.items()}
    if maps.rule_um is None:
        return readings
    rises_um, typical_um = (region_means(m, grid) for m in (maps.rule_um, maps.typical_eye_um))
    return {name: one.raised(rises_um[name], typical_um[name]) for name, one in readings.items()}
