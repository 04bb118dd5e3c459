"""What a run takes over from the model that it starts from, and how it is compared with that."""

from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from maculamap.arrays import Array
from maculamap.bundles.figures import Start
from maculamap.bundles.manifest import KERAS_FILE, ThicknessManifest
from maculamap.datasets.cache import CachedDataset
from maculamap.datasets.fingerprints import KnownPhotos
from maculamap.errors import BundleError, RecipeError
from maculamap.estimate.model import Model
from maculamap.evaluation.cases import Case, run_on_pair
from maculamap.stats.oct_error import gain_percent, signed_error_um
from maculamap.training.recipes.thickness import ThicknessRecipe


def recipe_for(start: Model, recipe: ThicknessRecipe) -> ThicknessRecipe:
    """The recipe, with whatever the start's weights depend on taken from the start."""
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


def patients_known_to(start: Model, dataset: CachedDataset) -> set[str]:
    known = KnownPhotos(start.manifest.all_fingerprints)
    return {
        patient
        for patient, hashes in dataset.augmented_hashes()
        if known.recognise(hashes) is not None
    }


def with_ancestry(
    manifest: ThicknessManifest, start: Model, cases: Sequence[Case]
) -> ThicknessManifest:
    """The manifest with the start's error on the same cases, its credits and its photos."""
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


def _errors_um(case: Case, start: Model) -> Array:
    """The errors of the fine-tuned model and of the start, over the pixels that both estimate."""
    output = run_on_pair(start.generator, case.pair)
    before = Case(case.pair, output, start.templates, start.manifest.calibration)
    maps_um = np.stack([one.maps().thickness_um for one in (case, before)])
    errors_um = np.abs(signed_error_um(maps_um, case.pair.truth_um))
    return np.asarray(errors_um[:, case.scored & before.scored].mean(axis=1))
