"""What `model.json` records about a model, as measured on cases that it did not learn from."""

import msgspec

from maculamap.stats.figures import (
    Coverage,
    ErrorSummary,
    PixelAuc,
    RegionFigures,
    ValueWithInterval,
)
from maculamap.stats.oct_error import Skill

THICK_UM = 350.0
THIN_UM = 200.0
THICKENED_CENTRE_UM = 300.0


class ThicknessFigures(msgspec.Struct, frozen=True, kw_only=True):
    """The errors of a thickness model, and how well its intervals held."""

    photos: int
    patients: int
    error: ErrorSummary
    coverage: Coverage
    coverage_where_thick: Coverage | None
    thick: PixelAuc | None
    thin: PixelAuc | None
    sectors: dict[str, RegionFigures]
    """Each sector's figures, by its name in the eye that the network saw; `grid` is all nine."""
    by_width: tuple[RegionFigures, ...] = ()
    """Thirds of the photos, from the narrowest intervals to the widest: does width mean error?"""
    thickened_maculae: int
    thickened_maculae_missed: int
    thickened_maculae_covered: int
    hatched_percent: float | None = None
    """The share of the scored pixels that views show hatched. They count in every figure."""
    photos_without_map: int = 0
    """For these the OCT gave only sector means, over which their error is taken."""
    skill: Skill | None = None
    """Models from before version 0.5 lack it."""

    @property
    def has_skill(self) -> bool:
        """Whether it clearly beat the dataset's median, or without `skill` the average eye."""
        return self.skill.is_clear if self.skill else self.error.beats_average_eye


class ScanFigures(msgspec.Struct, frozen=True):
    """One group of eyes against their B-scans. Tuples hold the centre, the inner and outer ring."""

    photos: int
    patients: int
    error_um: tuple[float, ...]
    constant_um: tuple[float, ...]
    """The error of giving everybody the median eye without oedema."""
    centre_coverage_percent: float
    centre_width_um: float
    centre_auc: ValueWithInterval | None
    swelling_auc: ValueWithInterval | None
    """For oedema, where the group has eyes with and without."""


class StageFigures(msgspec.Struct, frozen=True):
    """One U-Net's map on its own."""

    error: ErrorSummary
    from_previous_um: float | None = None
    """Its mean distance from the stage before, over the central 3 mm of photos with exudates."""


class Start(msgspec.Struct, frozen=True):
    """The model that fine-tuning began with, on the same held-out cases as the result."""

    name: str
    error_um: float
    """Its error once it is shifted to the level of the training patients' OCT."""
    gain_percent: ValueWithInterval
    """By how much the fine-tuned model's error is lower."""
    offset_um: float | None = None
    """The mean of that shift. Up to format 2 there was none."""
    uncorrected_error_um: float | None = None


class Tuning(msgspec.Struct, frozen=True):
    """What the patients who were set aside chose, in the fit that became the model."""

    terms: int
    """How many terms the correction has."""
    lesion_shares: tuple[float, float]
    """How much of the starting model's swelling is drawn: of its first 40 µm, and of the rest."""


class BlurFigures(msgspec.Struct, frozen=True):
    """The error once every photo is blurred this much, and the median sharpness that is left."""

    sigma_px: float
    sharpness: float
    figures: RegionFigures


class LandmarkFigures(msgspec.Struct, frozen=True):
    """A photo in which the finder was unsure counts as a miss in every share."""

    photos: int
    unsure: int
    fovea_median_mm: float
    fovea_within_limit_percent: float
    crop_size_within_limit_percent: float
    eye_right_percent: float
    approximate: int = 0
    upside_down: int = 0
    """How many photos it called so. A finder of format 1 does neither."""
