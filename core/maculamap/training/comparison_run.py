"""Train a list of recipes on the same folds, and write how they compare."""

import gc
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import keras
import msgspec

from maculamap.arrays import FLIPS, pack_arrays
from maculamap.bundles.manifest import FORMAT_VERSION
from maculamap.datasets.cache import cache_dataset
from maculamap.datasets.pairs import open_dataset
from maculamap.evaluation.comparison import RecipeComparison, compared, comparison_report, measure
from maculamap.evaluation.held_out import HeldOut
from maculamap.evaluation.pictures import Constant, constant_pictures
from maculamap.files import write_atomically
from maculamap.training.data.splitting import MAX_HELD_OUT, Split, plan_split
from maculamap.training.data.training_data import TrainingData, without_an_oct
from maculamap.training.engine.cluster import find_cluster
from maculamap.training.engine.workspace import CHECKPOINTS, LOGS, Workspace, digest, own_folder
from maculamap.training.events import Monitor
from maculamap.training.fitting import Fitter
from maculamap.training.held_out_fits import hold_out
from maculamap.training.recipes.thickness import ThicknessRecipe

SPLIT_SEED = 0
REPORT_FILE, FIGURES_FILE = "comparison.md", "comparison.json"


def compare_recipes(
    folder: Path,
    out: Path,
    recipes: Mapping[str, ThicknessRecipe],
    folds: int,
    unlabelled: Sequence[Path] = (),
    *,
    one_fit: bool,
) -> str:
    """Compare the recipes in `out`, and give the report. No model is kept."""
    cluster, dataset = find_cluster(), open_dataset(folder)
    with own_folder(out, is_chief=cluster.is_chief) as own:
        by_patient = cache_dataset(dataset.pairs(), near=own)
        crops = without_an_oct(unlabelled, by_patient) if unlabelled else []
        has_flips = any(recipe.split == "flips" for recipe in recipes.values())
        most_cases = len(by_patient.pairs) * (len(FLIPS) if has_flips else 1)
        cross_validate = not one_fit and most_cases <= MAX_HELD_OUT
        measures = {}

        @cache
        def prepared(by_flips: bool) -> tuple[TrainingData, Split, dict[int, Constant]]:
            flips = (pair.flipped(axes) for pair in by_patient.pairs for axes in FLIPS)
            cached = cache_dataset(flips, near=own) if by_flips else by_patient
            units = list(map(str, range(len(cached.pairs)))) if by_flips else cached.patients
            split = plan_split(units, folds, SPLIT_SEED, cross_validate=cross_validate)
            return TrainingData(cached), split, constant_pictures(cached.pairs, split.fit_of_pair)

        for name, recipe in recipes.items():
            data, split, constants = prepared(recipe.split == "flips")
            data = data if recipe.method.paints else replace(data, unlabelled=crops)
            held_out = _held_out(own, name, recipe, data, split)
            pairs = [data.dataset.pairs[index] for index in split.held_out]
            measures[name] = measure(
                held_out.uncalibrated_cases(pairs, recipe.method),
                [constants[fit] for fit in split.fit_of_pair[split.held_out]],
            )
        comparison = RecipeComparison(
            fits=len(split.fits),
            folds=folds,
            notes=(*dataset.notes, *by_patient.notes),
            recipes={name: msgspec.to_builtins(recipe) for name, recipe in recipes.items()},
            rows=compared(measures),
        )
        report = comparison_report(comparison)
        write_atomically(own / REPORT_FILE, report.encode())
        write_atomically(own / FIGURES_FILE, msgspec.json.format(msgspec.json.encode(comparison)))
    cluster.wait_for_all()
    return report


def _held_out(
    out: Path, name: str, recipe: ThicknessRecipe, data: TrainingData, split: Split
) -> HeldOut:
    """A recipe's held-out outputs. They are kept, so a later list trains only its new recipes."""
    identity = digest((FORMAT_VERSION, recipe, data.identity, split.folds.tolist()))
    saved = out / CHECKPOINTS / f"{identity}.npz"
    if kept := find_cluster().chiefs_arrays(saved):
        return HeldOut(**kept)
    workspace = Workspace(out / LOGS / name, saved.with_suffix(""))
    held_out = hold_out(Fitter(workspace, recipe, data, Monitor()), data, split, Monitor()).pairs
    write_atomically(saved, pack_arrays(held_out.arrays))
    shutil.rmtree(workspace.checkpoints)
    keras.backend.clear_session()
    gc.collect()
    return held_out
