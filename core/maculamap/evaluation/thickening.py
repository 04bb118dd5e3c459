"""Each scored eye's result, and how well it finds the maculae that the OCT calls thickened."""

from collections.abc import Sequence

import msgspec
import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.figures import THICKENED_CENTRE_UM
from maculamap.estimate.readings import GRID, Reading, region_name
from maculamap.evaluation.cases import Case
from maculamap.geometry.laterality import Eye
from maculamap.oct.scans import CIRRUS, SPECTRALIS, TOPCON, known_device
from maculamap.signs.names import Sign
from maculamap.stats.agreement import mean_of_others
from maculamap.stats.auc import auc
from maculamap.stats.bootstrap import are_enough, mean_with_interval
from maculamap.stats.figures import ValueWithInterval
from maculamap.thickness.etdrs import Sector

PUBLISHED = {
    SPECTRALIS: (SPECTRALIS, 305, 320, "Chalam et al., IOVS 53(13), 2012"),
    CIRRUS: (CIRRUS, 290, 305, "as in the DRCR Retina Network's trials"),
    TOPCON: (
        "Topcon Triton",
        260,
        275,
        "two standard deviations above 290 healthy eyes in Guangzhou",
    ),
}
"""By device: the model that was studied, its thresholds in µm for women and men, and the study."""


class Threshold(msgspec.Struct, frozen=True):
    """A central thickness, and where it comes from."""

    um: float
    source: str
    """Words that follow "the threshold is"."""


def threshold_of(oct_device: str) -> Threshold:
    """A device's threshold. A dataset holds nobody's sex, so it is the higher one, for men."""
    if not (published := PUBLISHED.get(known_device(oct_device))):
        source = "a general one, for an OCT that is not named or has no published one"
        return Threshold(THICKENED_CENTRE_UM, source)
    name, women_um, men_um, study = published
    return Threshold(men_um, f"that for men on a {name}; for women it is {women_um} µm ({study})")


class EyeResult(msgspec.Struct, frozen=True):
    """One photo's sectors, as estimated and as measured. Sectors go by their clinical names."""

    file: str
    patient: str
    eye: Eye
    oct_device: str
    sectors: dict[str, Reading]
    oct_um: dict[str, float]
    error_um: float
    average_eye_error_um: float
    """Both are means over the OCT's map, or without one over its sectors."""
    signs: tuple[Sign, ...] = ()
    swelling_score: float | None = None
    """None, and no signs, where the network that finds them learned from this patient."""


def eye_result(case: Case, file: str, *, with_signs: bool) -> EyeResult:
    pair, eye, error = case.pair, case.eye, case.error
    return EyeResult(
        file=file,
        patient=pair.patient,
        eye=eye,
        oct_device=pair.oct_device,
        sectors={region_name(r, eye): one for r, one in case.readings.items() if r != GRID},
        oct_um={region_name(r, eye): um for r, um in case.oct_means_um.items() if r != GRID},
        error_um=error.model_um,
        average_eye_error_um=error.average_eye_um,
        signs=tuple(pair.signs) if with_signs else (),
        swelling_score=pair.signs.swelling_score if with_signs else None,
    )


class Hits(msgspec.Struct, frozen=True):
    """How one way of flagging eyes did. A share is None without any eye of its kind."""

    found: int
    false_alarms: int
    sensitivity: ValueWithInterval | None
    specificity: ValueWithInterval | None


class Screened(msgspec.Struct, frozen=True):
    """The eyes that were held against the OCT's centre, each at its own device's threshold."""

    thickened: int
    not_thickened: int
    has_enough_thickened: bool
    has_enough_others: bool
    auc: ValueWithInterval | None
    """Of the estimated centre in `Thickening`, and of the swelling score in `SignsFound`."""


class Thickening(Screened, frozen=True):
    thresholds: tuple[Threshold, ...]
    estimate: Hits
    without_bias: Hits
    """For the estimate less the bias among the other patients."""
    upper_end: Hits
    """For the upper end of the estimate's 90% interval."""


class SignsFound(Screened, frozen=True):
    any_sign: Hits
    by_sign: dict[Sign, Hits]


def thickening_of(eyes: Sequence[EyeResult], given: Threshold | None = None) -> Thickening:
    """The figures for eyes of at least two patients, whose centres are estimated and measured."""
    reference, readings = _Reference(eyes, given), [eye.sectors[Sector.CENTRE] for eye in eyes]
    values_um, highs_um = np.transpose([(one.value_um, one.high_um) for one in readings])
    bias_um = mean_of_others(values_um - reference.oct_um, reference.patients)
    return Thickening(
        **msgspec.structs.asdict(reference.ranked_by(values_um)),
        thresholds=tuple(dict.fromkeys(reference.thresholds)),
        estimate=reference.hits(reference.reached_by(values_um)),
        without_bias=reference.hits(reference.reached_by(values_um - bias_um)),
        upper_end=reference.hits(reference.reached_by(highs_um)),
    )


def signs_found(eyes: Sequence[EyeResult], given: Threshold | None = None) -> SignsFound:
    """The figures for eyes that have a swelling score and a measured centre."""
    reference = _Reference(eyes, given)
    seen = {sign: np.array([sign in eye.signs for eye in eyes]) for sign in Sign}
    return SignsFound(
        **msgspec.structs.asdict(reference.ranked_by(np.array([e.swelling_score for e in eyes]))),
        any_sign=reference.hits(np.array([bool(eye.signs) for eye in eyes])),
        by_sign={sign: reference.hits(is_seen) for sign, is_seen in seen.items()},
    )


class _Reference:
    """Which of some eyes the OCT calls thickened."""

    def __init__(self, eyes: Sequence[EyeResult], given: Threshold | None) -> None:
        self.thresholds = [given or threshold_of(eye.oct_device) for eye in eyes]
        self.patients = np.array([eye.patient for eye in eyes])
        self.oct_um = np.array([eye.oct_um[Sector.CENTRE] for eye in eyes])
        self._is_thickened = self.reached_by(self.oct_um)
        self._kinds = self._is_thickened, ~self._is_thickened

    def reached_by(self, centres_um: Array) -> Array:
        """Whether each centre reaches its threshold as it is printed, in whole micrometres."""
        return np.asarray(np.rint(centres_um) >= [one.um for one in self.thresholds])

    def ranked_by(self, scores: Array) -> Screened:
        thickened, others = (self.patients[kind] for kind in self._kinds)
        area = auc(scores, self._is_thickened, self.patients)
        return Screened(
            len(thickened), len(others), are_enough(thickened), are_enough(others), area
        )

    def hits(self, is_flagged: Array) -> Hits:
        is_right = is_flagged == self._is_thickened
        sensitivity, specificity = (
            mean_with_interval(is_right[kind], self.patients[kind]) if kind.any() else None
            for kind in self._kinds
        )
        found = int(is_flagged[self._is_thickened].sum())
        return Hits(found, int(is_flagged.sum()) - found, sensitivity, specificity)
