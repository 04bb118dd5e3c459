"""From a dataset of pairs to a bundle: measure on held-out patients, calibrate, and write."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from maculamap.arrays import pack_arrays
from maculamap.bundles.figures import BlurFigures
from maculamap.bundles.manifest import (
    CARD_FILE,
    DISCRIMINATOR_FILE,
    EYES_FILE,
    HELD_OUT_FILE,
    LITERT_FILE,
    ThicknessManifest,
)
from maculamap.datasets.cache import cache_dataset
from maculamap.datasets.fingerprints import fingerprint
from maculamap.datasets.pairs import Dataset, open_dataset
from maculamap.errors import RecipeError
from maculamap.estimate.enhancement import CROP_PX
from maculamap.estimate.model import Model
from maculamap.evaluation.calibration import calibrate
from maculamap.evaluation.cases import Case
from maculamap.evaluation.held_out import HeldOut
from maculamap.evaluation.scoring import map_figures, score
from maculamap.geometry.grid import FIELD_MM
from maculamap.macula.measures import measure_quality
from maculamap.training import fine_tuning
from maculamap.training.card import thickness_card, thickness_summary
from maculamap.training.data.splitting import NEVER_HELD_OUT, Split, plan_split
from maculamap.training.data.training_data import TrainingData, without_an_oct
from maculamap.training.engine.cluster import find_cluster
from maculamap.training.engine.export import to_litert, write_bundle
from maculamap.training.engine.workspace import own_folder, workspace_for
from maculamap.training.fitting import Fitter, open_fitter
from maculamap.training.networks.discriminators import feature_meter
from maculamap.training.recipes import ThicknessRecipe

BLUR_SIGMAS_PX = (1.0, 2.0, 3.0, 4.0, 6.0)
FAMILIAR_MEASURES = ("redness", "blueness", "sharpness")
FAMILIAR_MARGIN = 0.1
UNNAMED_DEVICE = "not stated"


def train_thickness(
    folder: Path,
    out: Path,
    recipe: ThicknessRecipe,
    unlabelled: Sequence[Path] = (),
    start: Model | None = None,
) -> str:
    """Returns a report of the figures. `start` is a model to fine-tune."""
    if recipe.split != "patients":
        raise RecipeError("A model is always split by patient; this recipe is only for compare.")
    if start:
        recipe = fine_tuning.recipe_for(start, recipe)
    cluster, dataset = find_cluster(), open_dataset(folder)
    with own_folder(out, is_chief=cluster.is_chief) as own:
        stock = cache_dataset(dataset.pairs(), near=own)
        split = plan_split(
            stock.patients,
            recipe.folds,
            recipe.seed,
            cross_validate=recipe.cross_validate,
            already_learned=fine_tuning.patients_known_to(start, stock) if start else (),
        )
        maculae = without_an_oct(unlabelled, stock) if recipe.teacher else []
        identity = (
            recipe,
            stock.labels,
            [m.crop for m in maculae],
            start and start.manifest.checksums,
        )
        fitter = open_fitter(workspace_for(own, identity), recipe, stock, maculae, start)
        held_out, *blurred = fitter.hold_out(split, BLUR_SIGMAS_PX)
        eyes = held_out.eyes(0)
        if split.is_cross_validation:
            eyes = fitter.fit(np.arange(len(stock.pairs)), "All patients")
        manifest = _measured(fitter, dataset, split, held_out, blurred)
        notes = *dataset.notes, *stock.notes
        card = thickness_card(manifest, recipe, split, notes)
        files = {
            LITERT_FILE: to_litert(fitter.trainer.network),
            EYES_FILE: pack_arrays(vars(eyes), compressed=True),
            HELD_OUT_FILE: pack_arrays(held_out.arrays, compressed=True),
            CARD_FILE: card.encode(),
        }
        if recipe.target == "rgb":
            files[DISCRIMINATOR_FILE] = to_litert(feature_meter(fitter.trainer.critic))
        write_bundle(own, manifest, fitter.trainer.network, files)
        fitter.workspace.clear()
    cluster.wait_for_all()
    return thickness_summary(manifest, notes)


def _measured(
    fitter: Fitter, dataset: Dataset, split: Split, held_out: HeldOut, blurred: Sequence[HeldOut]
) -> ThicknessManifest:
    recipe, material = fitter.trainer.recipe, fitter.material
    stock, start = material.stock, material.start
    pairs = [stock.pairs[index] for index in split.held_out]
    cases, fold_calibrations = held_out.cross_calibrated(
        held_out.uncalibrated_cases(pairs, recipe.method), recipe.upper_stretch
    )
    fingerprints = np.array([label.fingerprint for label in stock.labels])
    never_held_out = tuple(fingerprints[split.folds == NEVER_HELD_OUT].tolist())
    manifest = ThicknessManifest(
        name=recipe.name,
        input_px=CROP_PX,
        credits=(*dataset.credits, *recipe.credits),
        recipe=msgspec.to_builtins(recipe),
        fingerprints=tuple(fingerprints[split.held_out].tolist()),
        never_held_out=never_held_out,
        unlabelled_fingerprints=tuple(fingerprint(macula.patch) for macula in material.maculae),
        field_mm=FIELD_MM,
        **msgspec.structs.asdict(recipe.method),
        stages=recipe.generator.stages,
        oct_device=dataset.oct_device or recipe.oct_device or UNNAMED_DEVICE,
        calibration=calibrate(cases, recipe.upper_stretch),
        fold_calibrations=tuple(fold_calibrations),
        figures=score(cases),
        blur_curve=tuple(
            _blur_figures(cases, outputs, sigma_px)
            for outputs, sigma_px in zip(blurred, BLUR_SIGMAS_PX, strict=True)
        ),
        familiar=_familiar(material),
    )
    return fine_tuning.with_ancestry(manifest, start, cases) if start else manifest


def _blur_figures(cases: Sequence[Case], blurred: HeldOut, sigma_px: float) -> BlurFigures:
    crops = (case.pair.crop.blurred(sigma_px) for case in cases)
    sharpness = float(np.median([measure_quality(crop).sharpness for crop in crops]))
    figures = map_figures(
        replace(case, output=blurred.output(index, case.output.method))
        for index, case in enumerate(cases)
    )
    return BlurFigures(sigma_px, sharpness, figures)


def _familiar(material: TrainingData) -> dict[str, tuple[float, float]]:
    looks = [measure_quality(pair.crop) for pair in material.stock.pairs]
    looks += [macula.look for macula in material.maculae]
    ranges = {}
    for name in FAMILIAR_MEASURES:
        low, high = np.percentile([getattr(look, name) for look in looks], [0.5, 99.5]).tolist()
        margin = FAMILIAR_MARGIN * (high - low)
        ranges[name] = low - margin, high + margin
    return ranges
