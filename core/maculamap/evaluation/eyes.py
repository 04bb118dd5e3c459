"""What `evaluate` keeps of each scored photo."""

import msgspec

from maculamap.estimate.readings import GRID, Reading, region_name
from maculamap.evaluation.cases import Case
from maculamap.geometry.laterality import Eye
from maculamap.signs.names import Sign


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
