"""From a dataset of landmarks to a measured bundle."""

from contextlib import closing
from pathlib import Path

import msgspec

from maculamap.bundles.manifest import CARD_FILE, LITERT_FILE, LandmarkManifest
from maculamap.bundles.runners import LiteRtNetwork
from maculamap.datasets.fingerprints import fingerprint
from maculamap.datasets.landmarks import read_landmarks
from maculamap.datasets.splits import patient_folds
from maculamap.evaluation.landmarks import score_finder
from maculamap.evaluation.tables import landmark_report
from maculamap.macula.finder import VIEW_PX
from maculamap.training.card import landmark_card
from maculamap.training.engine.cluster import find_cluster
from maculamap.training.engine.export import declared, to_litert, write_bundle
from maculamap.training.engine.logger import TensorBoardLogger
from maculamap.training.engine.loop import Loop
from maculamap.training.engine.workspace import own_folder, workspace_for
from maculamap.training.landmark_trainer import fit_landmarks
from maculamap.training.recipes.landmarks import LandmarkRecipe

UNITS = {"image": "standard deviations", "fovea": "log odds", "disc": "log odds"}


def train_landmarks(dataset: Path, out: Path, recipe: LandmarkRecipe) -> str:
    """Returns a report of the figures."""
    cluster = find_cluster()
    examples, patients = read_landmarks(dataset)
    folds = patient_folds(patients, recipe.folds, recipe.seed)
    training = [example for example, fold in zip(examples, folds, strict=True) if fold]
    held_out = [example for example, fold in zip(examples, folds, strict=True) if not fold]
    fingerprints = tuple(fingerprint(photo.patch(marks.crop, VIEW_PX)) for photo, marks in training)
    with own_folder(out, is_chief=cluster.is_chief) as own:
        workspace = workspace_for(own, (recipe, fingerprints, [marks for _, marks in training]))
        workspace.open()
        with closing(TensorBoardLogger(workspace.logs, "Landmarks")) as logger:
            loop = Loop(cluster, recipe.batch_size, recipe.seed, workspace.checkpoints, logger)
            network = fit_landmarks(training, recipe, loop)
        litert = to_litert(network)
        manifest = LandmarkManifest(
            name=recipe.name,
            inputs=declared(network.input, UNITS),
            outputs=declared(network.output, UNITS),
            credits=recipe.credits,
            recipe=msgspec.to_builtins(recipe),
            fingerprints=fingerprints,
            figures=score_finder(held_out, LiteRtNetwork(litert)),
        )
        files = {LITERT_FILE: litert, CARD_FILE: landmark_card(manifest).encode()}
        write_bundle(own, manifest, network, files)
        workspace.clear()
    cluster.wait_for_all()
    return landmark_report(manifest.figures)
