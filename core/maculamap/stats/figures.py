"""Measurements with their intervals, as the statistics give them and `model.json` keeps them."""

import math

import msgspec

MIN_PATIENTS = 5
"""With fewer patients, a bootstrap interval means nothing."""
MIN_EYES = 10
"""No table has a row that rests on fewer eyes."""
UNDEFINED = "undefined"


class ValueWithInterval(msgspec.Struct, frozen=True):
    """A measurement with its 95% bootstrap interval over patients. What is undefined is NaN.

    A format applies to all three numbers, so `f"{figure:.1f}"` gives "1.5 (0.9 to 2.2)".
    """

    value: float
    low: float = math.nan
    high: float = math.nan

    def __format__(self, spec: str) -> str:
        if math.isnan(self.value):
            return UNDEFINED
        value, low, high = (format(one, spec) for one in (self.value, self.low, self.high))
        return value if math.isnan(self.low) else f"{value} ({low} to {high})"

    def times(self, factor: float) -> "ValueWithInterval":
        """The figure in another unit, such as a share in percent."""
        return ValueWithInterval(factor * self.value, factor * self.low, factor * self.high)


class ErrorSummary(msgspec.Struct, frozen=True):
    """Mean absolute error, beside the average eye's on the same cases."""

    model_um: float
    average_eye_um: float
    gain_percent: ValueWithInterval
    """By how much the model's error is lower than the average eye's."""
    has_enough_patients: bool = True
    """Whether there were enough for its interval to mean anything."""

    @property
    def beats_average_eye(self) -> bool:
        return self.has_enough_patients and self.gain_percent.low > 0

    @property
    def lost_to_average_eye(self) -> bool:
        return self.gain_percent.value <= 0


class Coverage(msgspec.Struct, frozen=True):
    """How often the 90% interval held the truth, and how wide it was."""

    percent: ValueWithInterval
    width_um: float
    has_enough_eyes: bool = True


class RegionFigures(msgspec.Struct, frozen=True):
    error: ErrorSummary
    coverage: Coverage


class PixelAuc(msgspec.Struct, frozen=True):
    """Areas under the ROC curve for finding pixels beyond a thickness."""

    map_auc: float
    bound_auc: float
    """Ranking by the interval's upper end for thick pixels, and by its lower end for thin ones."""
    average_eye_auc: float
    map_gain: ValueWithInterval
    bound_gain: ValueWithInterval
    has_enough_eyes: bool = True
    """Whether enough eyes had such pixels."""
