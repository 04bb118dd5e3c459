"""From a dataset of pairs to a bundle: measure on held-out patients, calibrate, and write."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from maculamap.arrays import pack_arrays
from maculamap.bundles.figures import BlurFigures
from maculamap.bundles.manifest import (
    ADAPTATION_FILE,
    CARD_FILE,
    HELD_OUT_FILE,
    TEMPLATES_FILE,
    Calibration,
    ThicknessManifest,
)
from maculamap.datasets.bscans import read_bscans
from maculamap.datasets.cache import cache_dataset
from maculamap.datasets.pairs import Dataset, Pair, open_dataset
from maculamap.errors import RecipeError
from maculamap.estimate.model import UNNAMED_DEVICE, Model
from maculamap.evaluation.bscans import score_scans, with_screening
from maculamap.evaluation.calibration import UNCALIBRATED, calibrate
from maculamap.evaluation.cases import Case
from maculamap.evaluation.held_out import HeldOut
from maculamap.evaluation.scoring import map_figures, score
from maculamap.geometry.grid import FIELD_MM
from maculamap.macula.quality import measure_quality
from maculamap.stats.figures import Coverage
from maculamap.thickness.etdrs import Sector
from maculamap.training.card import thickness_card, thickness_summary
from maculamap.training.data.splitting import NEVER_HELD_OUT, Split, plan_split
from maculamap.training.data.training_data import TrainingData, without_an_oct
from maculamap.training.data.training_set import Chosen
from maculamap.training.engine.cluster import find_cluster
from maculamap.training.engine.export import write_bundle
from maculamap.training.engine.workspace import own_folder, workspace_for
from maculamap.training.events import Monitor
from maculamap.training.fitting import Fitter
from maculamap.training.held_out_fits import FITS_SHARE, HeldOutFits, hold_out, share_of_each_fit
from maculamap.training.recipes.thickness import ThicknessRecipe
from maculamap.training.stage_scores import stage_figures
from maculamap.training.tuning.tuner import Tuner, patients_known_to, recipe_for

BLUR_SIGMAS_PX = (1.0, 2.0, 3.0, 4.0, 6.0)
FAMILIAR_MEASURES = ("redness", "blueness", "sharpness")
FAMILIAR_MARGIN = 0.1


def train_thickness(
    folder: Path,
    out: Path,
    recipe: ThicknessRecipe,
    unlabelled: Sequence[Path] = (),
    start: Model | None = None,
    monitor: Monitor | None = None,
    bscans: Sequence[Path] = (),
) -> str:
    """Train a model into `out`, and give a report of its figures.

    `start` is a model to fine-tune, and `bscans` are datasets of B-scans from screening.
    """
    if recipe.split != "patients":
        raise RecipeError("A model is always split by patient; this recipe is only for compare.")
    if start:
        recipe = recipe_for(start, recipe)
    cluster, dataset, monitor = find_cluster(), open_dataset(folder), monitor or Monitor()
    monitor.begin_part((1 - FITS_SHARE) / 2)
    with own_folder(out, is_chief=cluster.is_chief) as own:
        cached = cache_dataset(dataset.pairs(monitor.track), near=own)
        if recipe.method.paints and not all(pair.oct_map for pair in cached.pairs):
            raise RecipeError("A recipe that paints heightmaps cannot learn from sector means.")
        scans = list(read_bscans(bscans, monitor.track))
        split = plan_split(
            cached.patients,
            recipe.folds,
            recipe.seed,
            cross_validate=recipe.cross_validate,
            already_learned=patients_known_to(start, cached) if start else (),
        ).with_scans(scans, recipe.seed)
        data = TrainingData(
            cached, start, scans, without_an_oct(unlabelled, cached, scans), monitor.track
        )
        workspace = workspace_for(own, (recipe, data.identity))
        workspace.open()
        tuner = Tuner(start, data, monitor) if start else None
        # A painted heightmap cannot take a correction in µm, so its network is trained further.
        fits = (
            tuner
            if tuner and not recipe.method.paints
            else Fitter(workspace, recipe, data, monitor)
        )
        held_out = hold_out(fits, data, split, monitor, BLUR_SIGMAS_PX)
        fit = held_out.last
        if split.is_cross_validation:
            monitor.begin_part(share_of_each_fit(split))
            fit = fits.fit(Chosen(np.arange(len(cached.pairs)), range(len(scans))), "All patients")
        monitor.begin_part(1)
        pairs = [cached.pairs[index] for index in split.held_out]
        method = fit.generator.method
        kept = held_out.pairs.with_hatching(held_out.pairs.uncalibrated_cases(pairs, method))
        declarations, files = fit.export()
        manifest, cases = _measured(
            declarations,
            recipe,
            dataset,
            data,
            split,
            pairs,
            held_out._replace(pairs=kept, last=fit),
        )
        manifest = tuner.with_ancestry(manifest, cases, split) if tuner else manifest
        notes = *dataset.notes, *cached.notes
        files |= {
            TEMPLATES_FILE: pack_arrays(fit.templates.arrays, compressed=True),
            HELD_OUT_FILE: pack_arrays(kept.arrays, compressed=True),
            CARD_FILE: thickness_card(manifest, recipe, split, notes).encode(),
        }
        if fit.generator.adaptation:
            files[ADAPTATION_FILE] = pack_arrays(fit.generator.adaptation.arrays)
        write_bundle(own, manifest, files)
        workspace.clear()
    cluster.wait_for_all()
    return thickness_summary(manifest, notes)


def _measured(
    declarations: dict[str, Any],
    recipe: ThicknessRecipe,
    dataset: Dataset,
    data: TrainingData,
    split: Split,
    pairs: Sequence[Pair],
    held_out: HeldOutFits,
) -> tuple[ThicknessManifest, list[Case]]:
    """The manifest, and the held-out cases with the intervals that it reports."""
    generator = held_out.last.generator
    unmeasured = data.start.manifest.calibration if data.start else UNCALIBRATED

    def calibrated(cases: Sequence[Case], left_out: int | None = None) -> Calibration:
        wide = calibrate(cases, recipe.upper_stretch, recipe.upper_tail, unmeasured)
        scans = [case for i, case in held_out.scans.items() if split.scan_folds[i] != left_out]
        return with_screening(wide, scans)

    uncalibrated = held_out.pairs.uncalibrated_cases(pairs, generator.method)
    cases, fold_calibrations = held_out.pairs.cross_calibrated(uncalibrated, calibrated)
    scans = [
        replace(case, calibration=fold_calibrations[split.scan_folds[index]])
        for index, case in held_out.scans.items()
    ]
    fingerprints = np.array([entry.fingerprint for entry in data.dataset.index])
    never_held_out = fingerprints[split.folds == NEVER_HELD_OUT].tolist()
    return ThicknessManifest(
        name=recipe.name,
        **declarations,
        credits=(*dataset.credits, *recipe.credits),
        recipe=msgspec.to_builtins(recipe),
        fingerprints=tuple(fingerprints[split.held_out].tolist()),
        never_held_out=(*never_held_out, *(one.fingerprint for one in data.scans)),
        unlabelled_fingerprints=tuple(one.fingerprint for one in data.unlabelled),
        field_mm=FIELD_MM,
        **msgspec.structs.asdict(generator.method),
        stages=generator.stages,
        oct_device=dataset.oct_device or recipe.oct_device or UNNAMED_DEVICE,
        calibration=calibrated(uncalibrated),
        fold_calibrations=tuple(fold_calibrations),
        figures=score(data.track(cases, len(cases), "Measuring the model")),
        scan_figures=score_scans(scans),
        coverage_without_signs=_narrow_coverage(cases),
        tuning=held_out.last.tuning,
        stage_figures=stage_figures(cases, generator, data),
        blur_curve=tuple(
            _blur_figures(cases, outputs, sigma_px)
            for outputs, sigma_px in zip(held_out.blurred, BLUR_SIGMAS_PX, strict=True)
        ),
        familiar=_familiar(data),
    ), cases


def _narrow_coverage(cases: Sequence[Case]) -> dict[str, Coverage]:
    narrow = [case for case in cases if case.calibration.screening_um and case.output.doubt < 1]
    if not narrow:
        return {}
    figures = score(narrow)
    return {"pixels": figures.coverage, "centre": figures.sectors[Sector.CENTRE].coverage}


def _blur_figures(cases: Sequence[Case], blurred: HeldOut, sigma_px: float) -> BlurFigures:
    crops = (case.pair.crop.blurred(sigma_px) for case in cases)
    sharpness = float(np.median([measure_quality(crop).sharpness for crop in crops]))
    figures = map_figures(
        replace(case, output=blurred.output(index, case.output.method))
        for index, case in enumerate(cases)
    )
    return BlurFigures(sigma_px, sharpness, figures)


def _familiar(data: TrainingData) -> dict[str, tuple[float, float]]:
    """The range of each measure of image quality among the training photos."""
    qualities = [measure_quality(crop) for crop in data.crops()]
    ranges = {}
    for name in FAMILIAR_MEASURES:
        low, high = np.percentile([getattr(one, name) for one in qualities], [0.5, 99.5]).tolist()
        margin = FAMILIAR_MARGIN * (high - low)
        ranges[name] = low - margin, high + margin
    return ranges
