"""An estimate and an OCT map as scenes and words. It names no one."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from maculamap.arrays import filled
from maculamap.clinic.examination import Examination
from maculamap.clinic.review import Attachment
from maculamap.errors import RefusalError
from maculamap.estimate.model import Model
from maculamap.estimate.readings import Reading, format_um, region_name
from maculamap.evaluation.agreement import Agreement, SectorError, agreement_of, is_training_photo
from maculamap.oct.maps import resampled
from maculamap.thickness.colours import MAX_THICKNESS_UM, ColourScale, diverging
from maculamap.thickness.etdrs import EtdrsGrid, Sector
from maculamap_app.drawing.scenes import Scene
from maculamap_app.drawing.summary import DIM_NOTE, HATCHED_MARK, HATCHED_NOTE, hatched_regions

ESTIMATED, MEASURED, DIFFERENCE = "Estimate from the photo", "OCT, as measured", "Estimate − OCT"
ERROR_SCALE = diverging(100, halfway_um=50)
FLATTERED = "The model learned from this very photo, so these errors flatter it."
NO_SECTORS = "No sectors to compare: the crop is misplaced, or too much of a map is blank."
TOO_BLANK = "Sectors over a tenth blank are left out."
PRINTED = "The OCT's values are those that its report prints."
READ_OFF = "≈ Read off the report's map; the other OCT values are those that it prints."
FAR_OFF_UM = 50
ANONYMOUS_MAP_PX, WRITING_PX = 128, 5
"""At this size a median this wide, a quarter of a millimetre, wipes out the strokes of letters."""
ESTIMATE_COLUMN = "Estimate (90%)"
COLUMNS = "µm", ESTIMATE_COLUMN, "OCT", "Off\nby", "A guess\nis off by"


class SectorRow(NamedTuple):
    """A sector's errors, under COLUMNS."""

    cells: tuple[str, ...]
    is_dim: bool
    is_outside: bool
    """The OCT lies outside the estimate's interval."""


@dataclass(frozen=True, eq=False)
class OctComparison:
    estimated: Scene | None
    measured: Scene
    grid: EtdrsGrid
    """On the measured scene."""
    is_confirmed: bool
    mismatches: tuple[str, ...] = ()
    """Where the scan is not of the photo's patient, eye or visit."""
    difference: Scene | None = None
    agreement: Agreement | None = None
    why_no_difference: str = ""
    summary: str = ""
    is_training_photo: bool = False
    hatched: frozenset[str] = frozenset()
    """The names of the sectors that lie in a hatched part of the estimate."""
    interval_note: str = ""
    title: str = "The estimate beside the OCT"

    def anonymous(self) -> "OctComparison":
        """A copy that is smoothed, since an OCT map may still hold a written name once read."""
        return replace(
            self,
            estimated=self.estimated and self.estimated.anonymous(),
            measured=_without_writing(self.measured),
            difference=self.difference and _without_writing(self.difference.anonymous()),
        )

    @property
    def caution(self) -> str:
        own = FLATTERED if self.is_training_photo else self.why_no_difference
        return " ".join([*self.mismatches, own]).strip()

    @property
    def verdict(self) -> str:
        """The error at the centre, and in the worst sector; empty without any sector."""
        sectors = self.agreement.sectors if self.agreement else {}
        errors_um = {name: _error_um(sector) for name, sector in sectors.items()}
        worst = max(errors_um, key=lambda name: abs(errors_um[name]), default="")
        return " ".join(
            f"The {'centre' if name == 'centre' else name.replace('_', ' ') + ' sector'} is "
            f"estimated {_too_thick_or_thin(errors_um[name])}."
            for name in dict.fromkeys(("centre", worst))
            if name in errors_um
        )

    @property
    def is_far_off(self) -> bool:
        sectors = self.agreement.sectors.values() if self.agreement else ()
        return any(abs(_error_um(sector)) >= FAR_OFF_UM for sector in sectors)

    @property
    def note(self) -> str:
        """What must be said under the table of sectors."""
        sectors = self.agreement.sectors.values() if self.agreement else ()
        if not sectors:
            return NO_SECTORS
        printed = [sector.is_printed for sector in sectors]
        notes = {
            PRINTED if all(printed) else READ_OFF: any(printed),
            HATCHED_NOTE: bool(self.hatched),
            DIM_NOTE: any(sector.estimate.range_only for sector in sectors),
            TOO_BLANK: len(sectors) < len(Sector),
            self.interval_note: bool(self.interval_note),
        }
        return " ".join(note for note, applies in notes.items() if applies)

    @property
    def rows(self) -> list[SectorRow]:
        sectors = self.agreement.sectors if self.agreement else {}
        has_printed = any(sector.is_printed for sector in sectors.values())
        rows = []
        for name, sector in sectors.items():
            reading, oct_um, is_hatched = (
                sector.estimate,
                round(sector.oct_um),
                name in self.hatched,
            )
            cells = (
                name.replace("_", " ").capitalize(),
                reading.text.replace(" µm", "") + HATCHED_MARK * is_hatched,
                str(oct_um) if sector.is_printed else "≈" * has_printed + measured_text(oct_um),
                signed(_error_um(sector)),
                signed(sector.average_eye_um - oct_um),
            )
            rows.append(
                SectorRow(cells, reading.range_only or is_hatched, not reading.holds(oct_um))
            )
        return rows


def compare_with_oct(
    examination: Examination, attached: Attachment, estimated: Scene | None, scale: ColourScale
) -> OctComparison:
    estimate, oct_map = examination.estimate, attached.oct_map
    own_um, grid, eye = oct_map.thickness_um, oct_map.etdrs_grid, attached.eye
    measured = Scene(MEASURED, "OCT", own_um, own_um, scale, attached.field_mm, eye, (), grid=grid)
    estimated = estimated and replace(estimated, title=ESTIMATED)
    mismatch = attached.mismatch_with(examination.details)
    if attached.is_confirmed:  # The comparison itself then refuses the other eye.
        mismatch = mismatch._replace(is_other_eye=False)
    both = OctComparison(
        estimated, measured, grid, attached.is_confirmed, tuple(mismatch.sentences)
    )
    try:
        agreement = agreement_of(estimate, attached.confirmed_map())
    except RefusalError as error:
        return replace(both, why_no_difference=str(error))
    assert estimate
    assert estimated, "There is no agreement without an estimate."
    laid_um, errors_um, grid = agreement.oct_um, agreement.difference_um, agreement.grid
    laid = replace(measured, heights_um=laid_um, values=laid_um, grid=grid)
    difference = replace(estimated, title=DIFFERENCE, values=errors_um, scale=ERROR_SCALE)
    return replace(
        both,
        measured=replace(laid, field_mm=estimated.field_mm),
        grid=grid,
        difference=replace(difference, bullseye=None),
        agreement=agreement,
        hatched=frozenset(region_name(one, eye) for one in hatched_regions(estimate)),
        interval_note=estimate.interval_note,
        summary=_summary(agreement, estimate.model),
        is_training_photo=is_training_photo(
            examination.photo, examination.detection, estimate.macula.crop, estimate.model
        ),
    )


def signed(value_um: float) -> str:
    return f"{round(value_um):+d}".replace("-", "−") if round(value_um) else "0"


def measured_text(value_um: float) -> str:
    """An OCT value as text. A file of numbers may go past the top of the colour scale."""
    return str(round(value_um)) if round(value_um) > MAX_THICKNESS_UM else format_um(value_um)


def error_range(reading: Reading, oct_um: float) -> str:
    or_more = "≥" if round(reading.high_um) >= MAX_THICKNESS_UM else ""
    return f"{signed(reading.low_um - oct_um)} to {or_more}{signed(reading.high_um - oct_um)}"


def _without_writing(scene: Scene) -> Scene:
    values = resampled(scene.values.astype(np.float32), ANONYMOUS_MAP_PX)
    smooth = cv2.medianBlur(filled(values), WRITING_PX)
    values = np.where(np.isfinite(values), smooth, np.nan)
    return replace(scene, heights_um=values, values=values)


def _error_um(sector: SectorError) -> int:
    """The estimate minus the OCT, as both are written."""
    return round(sector.estimate.value_um) - round(sector.oct_um)


def _too_thick_or_thin(error_um: int) -> str:
    way = "thick" if error_um > 0 else "thin"
    return f"{abs(error_um)} µm too {way}" if error_um else "as measured"


def _summary(agreement: Agreement, model: Model) -> str:
    error, sectors = agreement.error, agreement.sectors.values()
    held = sum(sector.estimate.holds(sector.oct_um) for sector in sectors)
    intervals = f"The 90% interval holds the OCT in {held} of {len(sectors)} sectors. "
    return (
        f"The map is off by {error.model_um:.0f} µm on average. A guess that ignores the photo is "
        f"off by {error.average_eye_um:.0f} µm. {intervals * bool(sectors)}{model.learned_from} "
        "Other makes can differ from that by 30 µm and more."
    )
