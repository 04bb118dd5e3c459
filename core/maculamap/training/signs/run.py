"""From graded datasets to a measured signs model."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.manifest import CARD_FILE, LITERT_FILE
from maculamap.bundles.runners import LiteRtNetwork
from maculamap.datasets.graded import GradedData, read_graded
from maculamap.datasets.splits import patient_folds
from maculamap.errors import DatasetError
from maculamap.evaluation.signs import score_signs, set_thresholds, signs_report
from maculamap.photos.photo import Patch
from maculamap.signs.manifest import SignsManifest
from maculamap.signs.model import run_signs_network
from maculamap.training.data.cameras import through_another_camera
from maculamap.training.engine.cluster import find_cluster
from maculamap.training.engine.export import declared, to_litert, write_bundle
from maculamap.training.engine.logger import TensorBoardLogger
from maculamap.training.engine.loop import Loop
from maculamap.training.engine.workspace import own_folder, workspace_for
from maculamap.training.recipes.signs import SignsRecipe
from maculamap.training.signs.card import signs_card
from maculamap.training.signs.samples import SignsSampler
from maculamap.training.signs.trainer import fit_signs

TEST_FOLD, THRESHOLD_FOLD = 0, 1
OTHER_CAMERAS, CAMERA_STRENGTH = 2, 0.4


def train_signs(datasets: Sequence[Path], out: Path, recipe: SignsRecipe) -> str:
    """Returns a report of the figures."""
    cluster = find_cluster()
    with own_folder(out, is_chief=cluster.is_chief) as own:
        data = read_graded(datasets, recipe.input_px, near=own)
        folds = patient_folds(data.patients, recipe.folds, recipe.seed)
        normal = _normal(data, folds == THRESHOLD_FOLD, recipe)
        sampler = SignsSampler(data, np.flatnonzero(folds > THRESHOLD_FOLD), recipe)
        workspace = workspace_for(own, (recipe, data.photos))
        workspace.open()
        with closing(TensorBoardLogger(workspace.logs, "Signs")) as logger:
            loop = Loop(cluster, recipe.batch_size, recipe.seed, workspace.checkpoints, logger)
            trained = fit_signs(sampler, recipe, loop)
        litert = to_litert(trained)
        network = LiteRtNetwork(litert)
        crops = _through_cameras(data, normal, recipe.seed)
        outputs = (run_signs_network(network, crop) for crop in crops)
        thresholds = set_thresholds(outputs, recipe.false_alarms)
        tested = folds == TEST_FOLD
        manifest = SignsManifest(
            name=recipe.name,
            inputs=declared(trained.input, {"image": "enhanced RGB, from 0 to 1"}),
            outputs=declared(trained.output, dict.fromkeys(trained.output, "log odds")),
            credits=recipe.credits,
            recipe=msgspec.to_builtins(recipe),
            fingerprints=tuple(data.photos[index].fingerprint for index in np.flatnonzero(~tested)),
            thresholds=thresholds,
            figures=score_signs(data, np.flatnonzero(tested), network, thresholds, recipe.labels),
        )
        card = signs_card(manifest, recipe, data.notes)
        write_bundle(own, manifest, trained, {LITERT_FILE: litert, CARD_FILE: card.encode()})
        workspace.clear()
    cluster.wait_for_all()
    return "\n\n".join([*data.notes, signs_report(manifest.figures)])


def _normal(data: GradedData, chosen: Array, recipe: SignsRecipe) -> list[int]:
    normal = [
        index
        for index in np.flatnonzero(chosen).tolist()
        if recipe.labels.is_normal(data.photos[index].findings)
    ]
    if not normal:
        raise DatasetError("Setting the thresholds needs more photos that are graded as normal.")
    return normal


def _through_cameras(data: GradedData, chosen: Sequence[int], seed: int) -> Iterator[Patch]:
    """Each crop as taken, and as other cameras might show it, which must raise no sign either."""
    rng = np.random.default_rng(seed)
    for index in chosen:
        crop = data.crops[index].crop
        yield crop
        for _ in range(OTHER_CAMERAS):
            yield Patch(through_another_camera(crop.rgb, rng, CAMERA_STRENGTH), crop.inside)
