"""From a dataset of pairs to a bundle: cross-validate, calibrate, then fit on everyone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import keras
import msgspec
import numpy as np

from maculamap.arrays import Array, blur
from maculamap.bundles.figures import BlurFigures
from maculamap.bundles.manifest import (
    CARD_FILE,
    EYES_FILE,
    HELD_OUT_FILE,
    LITERT_FILE,
    ThicknessManifest,
)
from maculamap.bundles.runners import LiteRtNetwork, Network
from maculamap.datasets.fingerprints import fingerprint
from maculamap.datasets.pairs import read_pairs
from maculamap.datasets.splits import patient_folds
from maculamap.datasets.unlabelled import read_maculae
from maculamap.errors import DatasetError
from maculamap.estimate.enhancement import CROP_PX
from maculamap.estimate.maps import Eyes, run_generator
from maculamap.evaluation.calibration import calibrate
from maculamap.evaluation.held_out import HeldOut
from maculamap.evaluation.scoring import Case, map_figures, score
from maculamap.evaluation.tables import thickness_report
from maculamap.macula.anatomy import FIELD_MM
from maculamap.macula.measures import Look, measure_look
from maculamap.photos.photo import Patch
from maculamap.training.card import thickness_card
from maculamap.training.curriculum import plan_curriculum, unlabelled_lessons
from maculamap.training.export import pack_arrays, to_litert, write_bundle
from maculamap.training.material import Material, prepare
from maculamap.training.networks import Generator
from maculamap.training.recipes import ThicknessRecipe
from maculamap.training.thickness_trainer import Trainer
from maculamap.training.workspace import workspace

BLUR_SIGMAS_PX = (1.0, 2.0, 3.0, 4.0, 6.0)
FAMILIAR_MEASURES = ("redness", "blueness", "sharpness")
FAMILIAR_MARGIN = 0.1


@dataclass(frozen=True)
class Fit:
    network: keras.Model
    litert: bytes
    eyes: Eyes


def train_thickness(
    dataset: Path, out: Path, recipe: ThicknessRecipe, unlabelled: Sequence[Path] = ()
) -> str:
    """Returns a report of the cross-validated figures."""
    pairs = read_pairs(dataset)
    if blank := [pair.stem for pair in pairs if not pair.crop.inside.any()]:
        raise DatasetError(f"The photo {blank[0]} is blank.")
    folds = patient_folds([pair.patient for pair in pairs], recipe.folds, recipe.seed)
    maculae = read_maculae(unlabelled) if recipe.teacher else []
    fingerprints = tuple(fingerprint(pair.crop) for pair in pairs)
    labels = [(pair.eye_id, float(pair.truth_um.sum())) for pair in pairs]
    with workspace(out, (recipe, fingerprints, labels, [m.crop for m in maculae])) as checkpoints:
        material = prepare(pairs, maculae, recipe.teacher, checkpoints / "features")
        fits = [
            fit(material, np.flatnonzero(folds != fold), recipe, checkpoints, f"Fold {fold + 1}")
            for fold in range(recipe.folds)
        ]
        networks = [LiteRtNetwork(one.litert) for one in fits]
        network_of_pair = [networks[fold] for fold in folds]
        held_out = HeldOut(
            _outputs(network_of_pair, [pair.crop for pair in pairs]).astype(np.float16),
            folds,
            np.stack([one.eyes.average_um for one in fits]),
            np.stack([one.eyes.typical_right_um for one in fits]),
        )
        cases, fold_calibrations = held_out.cross_calibrated(pairs, recipe.upper_stretch)
        looks = [measure_look(pair.crop) for pair in pairs] + [macula.look for macula in maculae]
        manifest = ThicknessManifest(
            name=recipe.name,
            input_px=CROP_PX,
            credits=recipe.credits,
            recipe=msgspec.to_builtins(recipe),
            fingerprints=fingerprints,
            unlabelled_fingerprints=tuple(fingerprint(macula.patch) for macula in maculae),
            field_mm=FIELD_MM,
            stages=recipe.generator.stages,
            oct_device=recipe.oct_device,
            calibration=calibrate(cases, recipe.upper_stretch),
            fold_calibrations=tuple(fold_calibrations),
            figures=score(cases),
            blur_curve=tuple(_blurred(cases, network_of_pair, sigma) for sigma in BLUR_SIGMAS_PX),
            familiar=_familiar(looks),
        )
        final = fit(material, np.arange(len(pairs)), recipe, checkpoints, "All patients")
        files = {
            LITERT_FILE: final.litert,
            EYES_FILE: pack_arrays(vars(final.eyes)),
            HELD_OUT_FILE: pack_arrays(vars(held_out)),
            CARD_FILE: thickness_card(manifest, recipe).encode(),
        }
        write_bundle(out, manifest, final.network, files)
    return thickness_report(manifest.figures)


def fit(
    material: Material, chosen: Array, recipe: ThicknessRecipe, checkpoints: Path, label: str
) -> Fit:
    keras.utils.set_random_seed(recipe.seed)
    generator = Generator(recipe.generator, recipe.teacher.hints if recipe.teacher else 0)
    if recipe.teacher:
        # No pair goes into this phase, so every fit after the first finds it in its checkpoint.
        shared = Trainer(generator, recipe, checkpoints, "Unlabelled")
        shared.pretrain(unlabelled_lessons(material, recipe), recipe.teacher.pretraining)
    curriculum = plan_curriculum(material, chosen, recipe, generator.map_px)
    trainer = Trainer(generator, recipe, checkpoints, label)
    for stages in range(1, recipe.generator.stages + 1):
        trainer.grow(curriculum, stages)
    trainer.finish(curriculum)
    network = generator.shipped()
    return Fit(network, to_litert(network), curriculum.eyes)


def _outputs(networks: Sequence[Network], crops: Sequence[Patch]) -> Array:
    return np.stack([run_generator(*job)[1] for job in zip(networks, crops, strict=True)])


def _blurred(cases: Sequence[Case], networks: Sequence[Network], sigma_px: float) -> BlurFigures:
    crops = [Patch(blur(case.pair.crop.rgb, sigma_px), case.pair.crop.inside) for case in cases]
    outputs = _outputs(networks, crops)
    figures = map_figures(
        [replace(case, output=new) for case, new in zip(cases, outputs, strict=True)]
    )
    return BlurFigures(
        sigma_px, float(np.median([measure_look(c).sharpness for c in crops])), figures
    )


def _familiar(looks: Sequence[Look]) -> dict[str, tuple[float, float]]:
    ranges = {}
    for name in FAMILIAR_MEASURES:
        low, high = np.percentile([getattr(look, name) for look in looks], [0.5, 99.5]).tolist()
        margin = FAMILIAR_MARGIN * (high - low)
        ranges[name] = low - margin, high + margin
    return ranges
