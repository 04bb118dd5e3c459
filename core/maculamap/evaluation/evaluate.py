"""Score a model on a dataset, and never on a patient that it learned from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextvars import copy_context

import numpy as np

from maculamap.arrays import Array
from maculamap.datasets.cache import CachedDataset, cache_dataset
from maculamap.datasets.layout import LEFT_OUT_BECAUSE, MAPS, Fault
from maculamap.datasets.pairs import Dataset
from maculamap.datasets.splits import patient_folds
from maculamap.errors import DatasetError
from maculamap.estimate.model import Model
from maculamap.evaluation.cases import Case
from maculamap.evaluation.held_out import Unseen
from maculamap.evaluation.pictures import Constant, constant_pictures, likenesses, picture_figures
from maculamap.evaluation.results import Evaluation
from maculamap.evaluation.scoring import CaseScore, figures_of, score_case
from maculamap.evaluation.thickening import (
    EyeResult,
    Threshold,
    eye_result,
    signs_found,
    thickening_of,
)
from maculamap.geometry.laterality import Eye
from maculamap.parallel import on_all_cores
from maculamap.progress import Track, progress_bar
from maculamap.stats.agreement import BlandAltman, bland_altman
from maculamap.thickness.etdrs import Sector

CONSTANT_FOLDS = 5
EXAMPLES = {"Best": 0.0, "Typical": 0.5, "Worst": 1.0}
"""The cases that are drawn, with their ranks by error."""


def evaluate(
    dataset: Dataset, model: Model, track: Track = progress_bar, threshold_um: float | None = None
) -> tuple[Evaluation, dict[str, Case]]:
    """The figures, and the best, the typical and the worst case.

    `threshold_um` replaces the central thickness from which each device calls a macula thickened.
    """
    cached = cache_dataset(dataset.pairs(track))
    unseen = Unseen(model, ((one.patient, one.augmented_hashes) for one in dataset.place()))
    fair = [n for n, one in enumerate(cached.index) if unseen.allows(one.patient, one.fingerprint)]
    if not fair:
        raise DatasetError(
            "The dataset has no usable photo of a patient that the model did not learn from."
        )
    constants, context = _constants(cached), copy_context()
    files = {listed.stem: listed.photo.name for listed in dataset.listed}
    eyes: dict[int, EyeResult] = {}
    compared: dict[int, Array] = {}

    def case_at(index: int) -> Case:
        return unseen.case(cached.pairs[index], cached.index[index].fingerprint)

    def scored(index: int) -> CaseScore:
        case = case_at(index)
        if case.error.values:
            with_signs = unseen.allows_signs(case.pair.patient)
            eyes[index] = eye_result(case, files[case.pair.stem], with_signs=with_signs)
        if index in constants:
            compared[index] = np.array(likenesses(case, constants[index]))
        return score_case(case)

    scores = on_all_cores(lambda n: context.copy().run(scored, n), fair)
    figures = figures_of(track(scores, len(fair), "Scoring"))
    results, pictured = tuple(eyes[index] for index in sorted(eyes)), sorted(compared)
    known = sum(unseen.is_cross_validated(cached.index[index].fingerprint) for index in eyes)
    centres = _measured_in(results, Sector.CENTRE)
    given = None if threshold_um is None else Threshold(threshold_um, "the one that was asked for")
    with_signs = _measured_in([e for e in centres if e.swelling_score is not None], Sector.CENTRE)
    patients = cached.patients
    left_out = _unusable(dataset) + Counter(
        {
            "blank around the fovea": cached.blank,
            "of patients whom the model learned from": len(cached.index) - len(fair),
            "that show no sector which the OCT measured": len(fair) - len(eyes),
        }
    )
    evaluation = Evaluation(
        model=model.manifest.name,
        caveat=model.caveat,
        has_skill=figures.has_skill,
        new_photos=len(eyes) - known,
        cross_validated_photos=known,
        left_out_photos=left_out.total(),
        left_out=dict(left_out),
        notes=(*dataset.grouping_notes, *_partly_scored(results)),
        figures=figures,
        pictures=picture_figures(
            np.array([compared[index] for index in pictured]), [patients[n] for n in pictured]
        )
        if pictured
        else None,
        model_device=model.manifest.oct_device,
        oct_device=dataset.oct_device,
        agreement=_agreement(results),
        thickening=thickening_of(centres, given) if centres else None,
        signs=signs_found(with_signs, given) if with_signs else None,
        eyes=results,
    )
    ranked = sorted(eyes, key=lambda index: (eyes[index].error_um, index))
    return evaluation, {
        title: case_at(ranked[round(rank * (len(ranked) - 1))]) for title, rank in EXAMPLES.items()
    }


def _unusable(dataset: Dataset) -> Counter[str]:
    """The photos that gave no pair, by cause. A map that has no photo is not one of them."""
    causes = Counter(
        LEFT_OUT_BECAUSE[one.fault]
        for one in dataset.problems
        if one.fault in LEFT_OUT_BECAUSE
        and not (one.fault is Fault.NO_PARTNER and one.file.startswith(f"{MAPS}/"))
    )
    return causes + Counter({"dropped by hand": len(dataset.dropped)})


def _partly_scored(eyes: Sequence[EyeResult]) -> Iterator[str]:
    if count := sum(Sector.CENTRE not in eye.sectors.keys() & eye.oct_um.keys() for eye in eyes):
        yield f"Not tested for thickening, as the photo or the OCT lacks the centre: {count}."
    if count := sum(eye.swelling_score is None for eye in eyes):
        yield f"Not tested for signs, as the network that finds them knows their patient: {count}."


def _constants(cached: CachedDataset) -> dict[int, Constant]:
    """For each pair with a map, the mean heightmap of other patients."""
    mapped = [index for index, entry in enumerate(cached.index) if entry.has_map]
    patients = [cached.index[index].patient for index in mapped]
    if (count := min(CONSTANT_FOLDS, len(set(patients)))) < 2:
        return {}
    folds = patient_folds(patients, count, seed=0)
    by_fold = constant_pictures((cached.pairs[index] for index in mapped), folds)
    return {index: by_fold[fold] for index, fold in zip(mapped, folds.tolist(), strict=True)}


def _measured_in(eyes: Sequence[EyeResult], name: str) -> list[EyeResult]:
    """The eyes that have both values for this sector. One patient's alone are too few."""
    both = [eye for eye in eyes if name in eye.sectors and name in eye.oct_um]
    return both if len({eye.patient for eye in both}) > 1 else []


def _agreement(eyes: Sequence[EyeResult]) -> dict[str, BlandAltman]:
    return {
        name: bland_altman(
            np.array([eye.sectors[name].value_um for eye in both]),
            np.array([eye.oct_um[name] for eye in both]),
            [eye.patient for eye in both],
        )
        for name in (sector.name_in(Eye.OD) for sector in Sector)
        if (both := _measured_in(eyes, name))
    }
