"""What a run takes over from the model that it starts from, and how it is compared with that."""

from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from maculamap.bundles.figures import Start
from maculamap.bundles.manifest import KERAS_FILE, ThicknessManifest
from maculamap.datasets.cache import CachedDataset
from maculamap.datasets.fingerprints import KnownPhotos
from maculamap.errors import BundleError, RecipeError
from maculamap.estimate.model import Model
from maculamap.evaluation.cases import Case
from maculamap.evaluation.scoring import gain_percent
from maculamap.training.recipes import ThicknessRecipe


def recipe_for(start: Model, recipe: ThicknessRecipe) -> ThicknessRecipe:
    """With whatever the start's weights depend on."""
    if recipe.teacher:
        raise RecipeError("A recipe with a teacher trains from the beginning, so it has no --from.")
    start.bundle.read(KERAS_FILE)  # Damage shows now, and not after the dataset has been read.
    try:
        before = msgspec.convert(start.manifest.recipe, ThicknessRecipe)
    except msgspec.ValidationError as error:
        raise BundleError(f"The recipe in {start.bundle.folder} is damaged: {error}.") from error
    return replace(
        recipe,
        generator=before.generator,
        target=before.target,
        preprocessing=before.preprocessing,
        upper_stretch=recipe.upper_stretch or before.upper_stretch,
    )


def patients_known_to(start: Model, stock: CachedDataset) -> set[str]:
    known = KnownPhotos(start.manifest.all_fingerprints)
    return {patient for patient, guises in stock.guises() if known.recognise(guises) is not None}


def with_ancestry(
    manifest: ThicknessManifest, start: Model, cases: Sequence[Case]
) -> ThicknessManifest:
    """With the start's error on the same held-out cases, its credits, and the photos it knows."""
    before = start.manifest
    errors_um = np.array([_errors_um(case, start) for case in cases])
    gain = gain_percent(errors_um, [case.pair.patient for case in cases])
    return replace(
        manifest,
        start=Start(before.name, float(errors_um[:, 1].mean()), gain),
        credits=tuple(dict.fromkeys((*manifest.credits, *before.credits))),
        never_held_out=(*manifest.never_held_out, *before.fingerprints, *before.never_held_out),
        unlabelled_fingerprints=before.unlabelled_fingerprints,
    )


def _errors_um(case: Case, start: Model) -> Sequence[float]:
    """Of the fine-tuned model and of the start, over the pixels that both estimate."""
    before = Case(case.pair, start.run(case.pair.crop)[1], start.eyes, start.manifest.calibration)
    maps_um = np.stack([one.maps().thickness_um for one in (case, before)])
    errors: list[float] = (
        np.abs(maps_um - case.pair.truth_um)[:, case.scored & before.scored].mean(axis=1).tolist()
    )
    return errors
