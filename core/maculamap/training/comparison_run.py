"""Train a list of recipes on the same folds, and write how they compare."""

import gc
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import keras
import msgspec
import numpy as np

from maculamap.arrays import FLIPS, pack_arrays
from maculamap.datasets.cache import CachedDataset, cache_dataset
from maculamap.datasets.pairs import Pair, open_dataset
from maculamap.evaluation.comparison import Comparison, compared, comparison_report, measure
from maculamap.evaluation.held_out import HeldOut
from maculamap.evaluation.pictures import constant_pictures
from maculamap.files import write_atomically
from maculamap.macula.placement import Macula
from maculamap.photos.photo import Patch
from maculamap.training.data.splitting import MAX_HELD_OUT, Split, plan_split
from maculamap.training.data.training_data import without_an_oct
from maculamap.training.engine.cluster import find_cluster
from maculamap.training.engine.workspace import CHECKPOINTS, LOGS, Workspace, digest, own_folder
from maculamap.training.fitting import open_fitter
from maculamap.training.recipes import ThicknessRecipe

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
    """Returns the report that it writes. No model is kept."""
    cluster, dataset = find_cluster(), open_dataset(folder)
    with own_folder(out, is_chief=cluster.is_chief) as own:
        by_patient = cache_dataset(dataset.pairs(), near=own)
        maculae = without_an_oct(unlabelled, by_patient) if unlabelled else []
        has_flips = any(recipe.split == "flips" for recipe in recipes.values())
        most_cases = len(by_patient.pairs) * (len(FLIPS) if has_flips else 1)
        cross_validate = not one_fit and most_cases <= MAX_HELD_OUT
        measures = {}
        for name, recipe in recipes.items():
            stock, units = by_patient, by_patient.patients
            if recipe.split == "flips":
                stock = cache_dataset(_flips(by_patient), near=own)
                units = [str(index) for index in range(len(stock.pairs))]
            split = plan_split(units, folds, SPLIT_SEED, cross_validate=cross_validate)
            held_out = _held_out(own, name, recipe, stock, split, maculae if recipe.teacher else [])
            pairs = [stock.pairs[index] for index in split.held_out]
            constants = constant_pictures(stock.pairs, split.fit_of_pair)
            measures[name] = measure(
                held_out.uncalibrated_cases(pairs, recipe.method),
                [constants[fit] for fit in split.fit_of_pair[split.held_out]],
            )
        comparison = Comparison(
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
    out: Path,
    name: str,
    recipe: ThicknessRecipe,
    stock: CachedDataset,
    split: Split,
    maculae: Sequence[Macula],
) -> HeldOut:
    """The result stays among the checkpoints, so a later list trains only its new recipes."""
    identity = digest((recipe, stock.labels, split.folds.tolist(), [m.crop for m in maculae]))
    saved = out / CHECKPOINTS / f"{identity}.npz"
    if kept := find_cluster().chiefs_arrays(saved):
        return HeldOut(**kept)
    workspace = Workspace(out / LOGS / name, saved.with_suffix(""))
    (held_out,) = open_fitter(workspace, recipe, stock, maculae, None).hold_out(split)
    write_atomically(saved, pack_arrays(held_out.arrays))
    shutil.rmtree(workspace.checkpoints)
    keras.backend.clear_session()
    gc.collect()
    return held_out


def _flips(stock: CachedDataset) -> Iterator[Pair]:
    for pair in stock.pairs:
        for axes in FLIPS:
            crop = Patch(np.flip(pair.crop.rgb, axes), np.flip(pair.crop.inside, axes))
            overlay = None if pair.overlay is None else np.flip(pair.overlay, axes)
            yield replace(pair, crop=crop, truth_um=np.flip(pair.truth_um, axes), overlay=overlay)
