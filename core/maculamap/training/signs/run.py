"""From graded datasets to a measured encoder."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import keras
import msgspec
import numpy as np

from maculamap.bundles.manifest import CARD_FILE, LITERT_FILE
from maculamap.bundles.runners import LiteRtNetwork
from maculamap.datasets.graded import GradedData, GradedPhoto, read_graded
from maculamap.datasets.splits import patient_folds
from maculamap.errors import DatasetError
from maculamap.evaluation.signs import score_signs, set_thresholds, signs_report
from maculamap.geometry.laterality import Eye
from maculamap.photos.photo import Patch
from maculamap.signs.encoding import encode
from maculamap.signs.manifest import SignsManifest
from maculamap.signs.names import FEATURES
from maculamap.training.data.cameras import through_another_camera
from maculamap.training.engine.cluster import find_cluster
from maculamap.training.engine.export import declared, network_files, write_bundle
from maculamap.training.engine.logger import TensorBoardLogger
from maculamap.training.engine.loop import Loop
from maculamap.training.engine.workspace import own_folder, workspace_for
from maculamap.training.recipes.signs import SignsRecipe
from maculamap.training.signs.card import signs_card
from maculamap.training.signs.trainer import fit_encoder

TEST_FOLD, THRESHOLD_FOLD = 0, 1
OTHER_CAMERAS, CAMERA_STRENGTH = 2, 0.4


class SignsSplit(NamedTuple):
    """Indices of photos. No patient is in two parts."""

    training: list[int]
    normal: list[int]
    tested: list[int]


def split_graded(photos: Sequence[GradedPhoto], recipe: SignsRecipe) -> SignsSplit:
    """Only normal photos set thresholds, so the other patients of their fold train too."""
    strata = [" ".join([photo.source, *photo.findings]) for photo in photos]
    folds = patient_folds([photo.patient for photo in photos], recipe.folds, recipe.seed, strata)
    tested = [index for index, fold in enumerate(folds) if fold == TEST_FOLD]
    normal = [
        index
        for index, photo in enumerate(photos)
        if folds[index] == THRESHOLD_FOLD and recipe.labels.is_normal(photo.findings)
    ]
    if not normal:
        raise DatasetError("Setting the thresholds needs more photos that are graded as normal.")
    held_out = {photos[index].patient for index in tested + normal}
    training = [index for index, photo in enumerate(photos) if photo.patient not in held_out]
    return SignsSplit(training, normal, tested)


def train_signs(
    datasets: Sequence[Path], out: Path, recipe: SignsRecipe, unlabelled: Sequence[Path] = ()
) -> str:
    """Train an encoder into `out`, and give a report of its figures."""
    cluster = find_cluster()
    with own_folder(out, is_chief=cluster.is_chief) as own:
        data = read_graded(datasets, recipe.input_px, own, unlabelled)
        split = split_graded(data.photos, recipe)
        workspace = workspace_for(own, (recipe, data.photos))
        workspace.open()
        with closing(TensorBoardLogger(workspace.logs, "Signs")) as logger:
            loop = Loop(cluster, recipe.batch_size, recipe.seed, workspace.checkpoints, logger)
            trained = fit_encoder(data, split.training, recipe, loop)
        manifest = write_encoder(own, trained, data, split, recipe)
        workspace.clear()
    cluster.wait_for_all()
    return "\n\n".join([*data.notes, signs_report(manifest.figures)])


def write_encoder(
    out: Path, trained: keras.Model, data: GradedData, split: SignsSplit, recipe: SignsRecipe
) -> SignsManifest:
    """Set a trained encoder's thresholds, measure it, and write its bundle."""
    files = network_files(trained)
    encoded = partial(encode, LiteRtNetwork(files[LITERT_FILE]), recipe.input_px)
    normal = (encoded(*one).outputs for one in _through_cameras(data, split.normal, recipe.seed))
    thresholds = set_thresholds(normal, recipe.false_alarms)
    units = dict.fromkeys(trained.output, "log odds") | {FEATURES: "principal components"}
    manifest = SignsManifest(
        name=recipe.name,
        inputs=declared(trained.input, {"image": "enhanced RGB of a right eye, from 0 to 1"}),
        outputs=declared(trained.output, units),
        credits=recipe.credits,
        recipe=msgspec.to_builtins(recipe),
        fingerprints=tuple(data.photos[i].fingerprint for i in split.training + split.normal),
        thresholds=thresholds,
        figures=score_signs(data, split.tested, encoded, thresholds, recipe.labels),
    )
    card = signs_card(manifest, recipe, data.notes)
    write_bundle(out, manifest, files | {CARD_FILE: card.encode()})
    return manifest


def _through_cameras(
    data: GradedData, chosen: Sequence[int], seed: int
) -> Iterator[tuple[Patch, Eye | None]]:
    """Each crop as taken, and as other cameras might show it, which must raise no sign either."""
    rng = np.random.default_rng(seed)
    for index in chosen:
        crop, eye, _ = data.crops[index]
        yield crop, eye
        for _ in range(OTHER_CAMERAS):
            yield Patch(through_another_camera(crop.rgb, rng, CAMERA_STRENGTH), crop.inside), eye
