"""Score a model against B-scans, and set its narrow interval for screening from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np

from maculamap.arrays import Array, filled
from maculamap.bundles.figures import ScanFigures
from maculamap.bundles.manifest import Calibration
from maculamap.datasets.bscans import RINGS_MM, ScannedEye, ring_pooling
from maculamap.estimate.generator import Generator
from maculamap.estimate.maps import Maps, Templates, compose_maps
from maculamap.estimate.outputs import Output
from maculamap.estimate.readings import Reading, calibrated_readings
from maculamap.evaluation.calibration import OUTSIDE, UNCALIBRATED
from maculamap.evaluation.cases import CENTRED_GRID
from maculamap.evaluation.tables import table
from maculamap.signs.model import bundled_signs_model
from maculamap.signs.signs import read_signs
from maculamap.stats.auc import auc
from maculamap.thickness.colours import MAX_THICKNESS_UM
from maculamap.thickness.etdrs import Sector

MIN_PATIENTS_FOR_SCREENING = 40
MIN_GROUP = 10


@dataclass(frozen=True)
class ScanCase:
    """A scanned eye, with what a model that never saw its patient made of it."""

    scanned: ScannedEye
    output: Output
    templates: Templates
    has_sign: bool
    swelling_score: float
    calibration: Calibration = UNCALIBRATED

    @cached_property
    def estimated_um(self) -> Array:
        thickness_um = filled(self._maps().thickness_um)
        return np.asarray(ring_pooling(len(thickness_um)) @ thickness_um.ravel())

    @property
    def truth_um(self) -> Array:
        return np.minimum(self.scanned.rings_um, MAX_THICKNESS_UM)

    @cached_property
    def centre(self) -> Reading:
        readings = calibrated_readings(self._maps(), CENTRED_GRID, self.calibration.rings)
        return readings[Sector.CENTRE]

    def _maps(self) -> Maps:
        everywhere = np.ones(self.templates.average_um.shape, bool)
        return compose_maps(self.output, self.templates, self.calibration, everywhere, None)


def scan_case(scanned: ScannedEye, generator: Generator, templates: Templates) -> ScanCase:
    model = bundled_signs_model()
    signs = read_signs(model.encode(scanned.crop, scanned.eye), model.manifest.thresholds)
    output = generator.run(scanned.crop, signs)[1]
    output = replace(output, doubt=1.0) if scanned.has_warning else output
    return ScanCase(scanned, output, templates, bool(signs), signs.swelling_score)


def with_screening(calibration: Calibration, cases: Sequence[ScanCase]) -> Calibration:
    """The calibration with the narrow offsets that hold 90% of the eyes that leave no doubt."""
    plain = [case for case in cases if not case.output.doubt]
    if len({case.scanned.patient for case in plain}) < MIN_PATIENTS_FOR_SCREENING:
        return calibration
    errors_um = np.array([case.truth_um - case.estimated_um for case in plain])
    lows_um, highs_um = np.quantile(errors_um, [OUTSIDE / 2, 1 - OUTSIDE / 2], axis=0).tolist()
    # A sector's reading is its pixels' mean offset times its ring's factor.
    screening_um = {
        ring: (
            max(-low, 1) / calibration.rings[ring].below,
            max(high, 1) / calibration.rings[ring].above,
        )
        for ring, low, high in zip(RINGS_MM, lows_um, highs_um, strict=True)
    }
    return msgspec.structs.replace(calibration, screening_um=screening_um)


def score_scans(cases: Sequence[ScanCase]) -> dict[str, ScanFigures]:
    """The figures of each group of eyes that is large enough."""
    if not cases:
        return {}
    groups: dict[str, Callable[[ScanCase], bool]] = {
        "All": lambda _: True,
        "With retinopathy": lambda case: case.scanned.has_retinopathy,
        "With oedema": lambda case: case.scanned.has_oedema,
        "Dry": lambda case: not case.scanned.has_oedema,
        "Dry, with retinopathy": lambda case: (
            case.scanned.has_retinopathy > case.scanned.has_oedema
        ),
        "Without signs": lambda case: not case.has_sign,
        "Without signs or warnings": lambda case: not (case.has_sign or case.scanned.has_warning),
    }
    dry_um = [case.truth_um for case in cases if not case.scanned.has_oedema]
    constant_um = np.median(dry_um or [case.truth_um for case in cases], axis=0)
    members = {name: list(filter(belongs, cases)) for name, belongs in groups.items()}
    return {
        name: _figures(own, constant_um) for name, own in members.items() if len(own) >= MIN_GROUP
    }


def scan_report(figures: dict[str, ScanFigures]) -> str:
    """The figures as a Markdown table."""
    headings = (
        *("Eyes", "Photos; patients", "Error, µm", "The constant's", "Ratio"),
        *("Centre's interval holds, %", "Its width, µm", "AUC of the centre", "Of the score"),
    )
    rows = [
        (
            name,
            f"{one.photos}; {one.patients}",
            *("; ".join(f"{um:.0f}" for um in rings) for rings in (one.error_um, one.constant_um)),
            f"{sum(one.error_um) / sum(one.constant_um):.2f}",
            f"{one.centre_coverage_percent:.0f}",
            f"{one.centre_width_um:.0f}",
            *(f"{area:.2f}" if area else "" for area in (one.centre_auc, one.swelling_auc)),
        )
        for name, one in figures.items()
    ]
    return table([headings, *rows])


def _figures(cases: Sequence[ScanCase], constant_um: Array) -> ScanFigures:
    patients = [case.scanned.patient for case in cases]
    has_oedema = np.array([case.scanned.has_oedema for case in cases])
    truths_um = np.array([case.truth_um for case in cases])
    estimates_um = np.array([case.estimated_um for case in cases])
    scores = np.array([case.swelling_score for case in cases])
    has_both = min(has_oedema.sum(), (~has_oedema).sum()) >= MIN_GROUP
    return ScanFigures(
        photos=len(cases),
        patients=len(set(patients)),
        error_um=tuple(np.abs(estimates_um - truths_um).mean(axis=0).tolist()),
        constant_um=tuple(np.abs(constant_um - truths_um).mean(axis=0).tolist()),
        centre_coverage_percent=100
        * float(np.mean([c.centre.holds(c.truth_um[0]) for c in cases])),
        centre_width_um=float(np.mean([c.centre.high_um - c.centre.low_um for c in cases])),
        centre_auc=auc(estimates_um[:, 0], has_oedema, patients) if has_both else None,
        swelling_auc=auc(scores, has_oedema, patients) if has_both else None,
    )
