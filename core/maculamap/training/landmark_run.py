"""Train, score and save a finder, from a dataset of landmarks."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import msgspec

from maculamap.bundles.bundle import Bundle, open_bundle
from maculamap.bundles.manifest import CARD_FILE, LITERT_FILE, LandmarkManifest
from maculamap.bundles.runners import LiteRtNetwork, load_network
from maculamap.datasets.fingerprints import KnownPhotos, augmented_hashes, fingerprint
from maculamap.datasets.landmarks import Example, read_landmarks
from maculamap.datasets.splits import patient_folds
from maculamap.errors import RecipeError
from maculamap.estimate.model import BUNDLED
from maculamap.evaluation.landmarks import finder_report, score_finder
from maculamap.macula.finder import VIEW_PX
from maculamap.photos.photo import Patch
from maculamap.training.card import credits_section, plain
from maculamap.training.engine.cluster import find_cluster
from maculamap.training.engine.export import declared, network_files, write_bundle
from maculamap.training.engine.logger import TensorBoardLogger
from maculamap.training.engine.loop import Loop
from maculamap.training.engine.workspace import own_folder, workspace_for
from maculamap.training.landmark_labels import label_photos
from maculamap.training.landmark_trainer import fit_landmarks
from maculamap.training.networks.loading import load_keras
from maculamap.training.recipes.landmarks import LandmarkRecipe
from maculamap_resources import LANDMARK_MODEL

UNITS = {"image": "standard deviations"} | dict.fromkeys(
    ("fovea", "disc", "upside_down"), "log odds"
)


def train_landmarks(
    dataset: Path,
    out: Path,
    recipe: LandmarkRecipe,
    unlabelled: Sequence[Path] = (),
    start: str | None = None,
) -> str:
    """Train a finder, and return a report of its figures.

    `start` is an earlier finder, whose weights this one begins with, and which labels `unlabelled`.
    """
    if unlabelled and not start:
        raise RecipeError(
            "A finder can use --unlabelled only with --from, whose model labels them."
        )
    earlier = _open(start) if start else None
    cluster = find_cluster()
    examples, patients = read_landmarks(dataset)
    folds = patient_folds(patients, recipe.folds, recipe.seed)
    training = [example for example, fold in zip(examples, folds, strict=True) if fold]
    held_out = [example for example, fold in zip(examples, folds, strict=True) if not fold]
    with own_folder(out, is_chief=cluster.is_chief) as own:
        more = label_photos(unlabelled, load_network(earlier)) if earlier else []
        more = _without_copies(more, held_out)
        inherited = earlier.manifest.fingerprints if earlier else ()
        fingerprints = [fingerprint(_crop(example)) for example in (*training, *more)]
        held_out = _unseen(held_out, inherited)
        marks = [example.landmarks for example in (*training, *more)]
        identity = recipe, fingerprints, marks, earlier and earlier.manifest.checksums
        workspace = workspace_for(own, identity)
        workspace.open()
        with closing(TensorBoardLogger(workspace.logs, "Landmarks")) as logger:
            loop = Loop(cluster, recipe.batch_size, recipe.seed, workspace.checkpoints, logger)
            network = fit_landmarks(training, more, recipe, loop, earlier and load_keras(earlier))
        files = network_files(network)
        manifest = LandmarkManifest(
            name=recipe.name,
            inputs=declared(network.input, UNITS),
            outputs=declared(network.output, UNITS),
            credits=recipe.credits,
            recipe=msgspec.to_builtins(recipe),
            # Of labelled photos alone: thousands more would slow every start of the program.
            fingerprints=tuple(dict.fromkeys([*fingerprints[: len(training)], *inherited])),
            figures=score_finder(held_out, LiteRtNetwork(files[LITERT_FILE])),
        )
        card = _card(manifest, len(training), len(more), earlier)
        write_bundle(own, manifest, files | {CARD_FILE: card.encode()})
        workspace.clear()
    cluster.wait_for_all()
    return finder_report(manifest.figures)


def _open(model: str) -> Bundle[LandmarkManifest]:
    return open_bundle(LANDMARK_MODEL if model == BUNDLED else Path(model), LandmarkManifest)


def _crop(example: Example) -> Patch:
    return example.photo.patch(example.landmarks.crop, VIEW_PX)


def _without_copies(examples: list[Example], held_out: Sequence[Example]) -> list[Example]:
    """A photo that is scored must not come back as an unlabelled one."""
    scored = KnownPhotos([fingerprint(_crop(example)) for example in held_out])
    return [e for e in examples if scored.recognise(augmented_hashes(_crop(e))) is None]


def _unseen(held_out: Sequence[Example], learned: Sequence[str]) -> list[Example]:
    """The held-out examples that the earlier finder did not learn from either."""
    known = KnownPhotos(learned)
    unseen = [example for example in held_out if known.find(fingerprint(_crop(example))) is None]
    if not unseen:
        raise RecipeError("The finder to start from has learned every photo that would score it.")
    return unseen


def _card(
    manifest: LandmarkManifest, labelled: int, more: int, earlier: Bundle[LandmarkManifest] | None
) -> str:
    method = f"It learned from {labelled} labelled photos, with painted lesions."
    if earlier:
        method += (
            f" It began with the weights of an earlier finder, {plain(earlier.manifest.name)}."
        )
    if more:
        method += f" It also learned from {more} photos that were model-labelled by that finder."
    return f"""# {plain(manifest.name)}

Finds the fovea and the optic disc in a colour fundus photo, and tells whether it is upside down.
It must not be used to find disease.

{method}

## Measured figures

On photos that were left out of training. A photo in which the finder was unsure counts as a miss.

{finder_report(manifest.figures)}

{credits_section(manifest)}"""
