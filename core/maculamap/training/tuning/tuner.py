"""Fine-tune a model, and compare the result with the model that it started from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.figures import Start, Tuning
from maculamap.bundles.manifest import ENCODER_FILE, KERAS_FILE, LITERT_FILE, ThicknessManifest
from maculamap.datasets.cache import CachedDataset
from maculamap.datasets.fingerprints import KnownPhotos
from maculamap.datasets.pairs import Pair
from maculamap.disk_list import DiskList
from maculamap.errors import BundleError
from maculamap.estimate.adaptation import Adaptation
from maculamap.estimate.maps import Templates, of_side
from maculamap.estimate.model import Model
from maculamap.evaluation.cases import Case, run_on_pair
from maculamap.parallel import on_all_cores
from maculamap.stats.oct_error import gain_percent
from maculamap.training.data.splitting import Split, evenly
from maculamap.training.data.training_data import TrainingData
from maculamap.training.data.training_set import Chosen, templates_of
from maculamap.training.engine.export import Exported
from maculamap.training.events import CurvePoint, Monitor
from maculamap.training.held_out_fits import Fit
from maculamap.training.recipes.thickness import GeneratorShape, ThicknessRecipe
from maculamap.training.tuning.observations import Observation, device_offset_um, observe
from maculamap.training.tuning.regression import count_terms, fit_adaptation

MAX_PAIRS_IN_MEMORY = 1000
"""The offset and the correction in closed form have few parameters, and gain little from more."""


def recipe_for(start: Model, recipe: ThicknessRecipe) -> ThicknessRecipe:
    """The recipe, for this start. One that paints heightmaps is trained further."""
    start.bundle.read(KERAS_FILE)  # Damage shows now, and not after the dataset has been read.
    manifest = start.manifest
    stretch = recipe.upper_stretch or manifest.calibration.stretch
    if not manifest.method.paints:
        return msgspec.structs.replace(recipe, upper_stretch=stretch)
    try:
        shape = {
            key: manifest.recipe["generator"][key]
            for key in ("first", "later", "stages", "combine")
        }
        generator = msgspec.convert(shape, GeneratorShape)
    except (msgspec.ValidationError, KeyError, TypeError) as error:
        raise BundleError(f"The recipe in {start.bundle.folder} is damaged: {error}.") from error
    return msgspec.structs.replace(
        recipe, generator=generator, target=manifest.target, preprocessing=manifest.preprocessing
    )


def patients_known_to(start: Model, dataset: CachedDataset) -> set[str]:
    known = KnownPhotos(start.manifest.all_fingerprints)
    return {
        patient
        for patient, hashes in dataset.augmented_hashes()
        if known.recognise(hashes) is not None
    }


@dataclass(frozen=True)
class Tuner:
    """The model that is being fine-tuned, and what it makes of a dataset's pairs."""

    model: Model
    data: TrainingData
    monitor: Monitor

    @cached_property
    def observations(self) -> DiskList[Observation]:
        pairs = self.data.dataset.pairs
        seen = on_all_cores(lambda pair: observe(pair, self.model), pairs)
        return DiskList(self.data.track(seen, len(pairs), "Running the starting model"))

    def fit(self, chosen: Chosen, label: str, watched: Sequence[Pair] = ()) -> Fit:
        """The starting model at the level of these pairs' OCT, and corrected where it helps."""

        def report(terms: int, error_um: float) -> None:
            self.monitor.send(CurvePoint(label, terms, error_um))

        seen, generator = self.some_of(chosen.pairs), self.model.generator
        adaptation = fit_adaptation(seen, generator.adaptation, report)
        slight, heavy = (1 + adaptation.rise_gains).tolist() if adaptation else (1, 1)
        return Fit(
            replace(generator, adaptation=adaptation),
            self.shifted(self.offset_um(seen, adaptation), templates_of(self.data, chosen.pairs)),
            self.export,
            Tuning(count_terms(adaptation), (slight, heavy)),
        )

    def export(self) -> Exported:
        """The starting model's network, which fine-tuning does not change."""
        bundle = self.model.bundle
        names = {KERAS_FILE, LITERT_FILE, ENCODER_FILE} & bundle.manifest.checksums.keys()
        fields = "inputs", "outputs", "has_stacked_output", "stage_captions"
        declarations = {name: getattr(bundle.manifest, name) for name in fields}
        return Exported(declarations, {name: bundle.read(name) for name in names})

    def some_of(self, chosen: Array) -> list[Observation]:
        return [self.observations[index] for index in evenly(chosen.tolist(), MAX_PAIRS_IN_MEMORY)]

    def offset_um(self, seen: Sequence[Observation], adaptation: Adaptation | None) -> Array:
        return device_offset_um(seen, adaptation, self.model.grid.size_px)

    def shifted(self, offset_um: Array, fitted: Templates) -> Templates:
        """The model's typical and healthy eye with this offset, and the rest as `fitted`."""
        before = self.model.templates.without_blanks()
        healthy_um = before.healthy_right_um
        return replace(
            fitted,
            typical_right_um=before.typical_right_um + offset_um + 0 * fitted.typical_right_um,
            healthy_right_um=None if healthy_um is None else healthy_um + offset_um,
        )

    def with_ancestry(
        self, manifest: ThicknessManifest, cases: Sequence[Case], split: Split
    ) -> ThicknessManifest:
        """The manifest with the start's error on the held-out cases, its credits and its photos."""
        before, fits, own = self.model.manifest, split.fit_of_pair, self.model.generator.adaptation
        offsets_um = [
            self.offset_um(self.some_of(np.flatnonzero(fits != fit)), own)
            for fit in range(len(split.fits))
        ]
        errors_um = np.array(
            [
                self._errors_um(case, offsets_um[fits[index]])
                for case, index in zip(cases, split.held_out, strict=True)
            ]
        )
        _, corrected_um, uncorrected_um = errors_um.mean(axis=0).tolist()
        gain = gain_percent(errors_um[:, :2], [case.pair.patient for case in cases])
        offset_um = float(np.mean(offsets_um))
        return msgspec.structs.replace(
            manifest,
            start=Start(before.name, corrected_um, gain, offset_um, uncorrected_um),
            credits=tuple(dict.fromkeys((*manifest.credits, *before.credits))),
            never_held_out=(*manifest.never_held_out, *before.fingerprints, *before.never_held_out),
            unlabelled_fingerprints=before.unlabelled_fingerprints,
        )

    def _errors_um(self, case: Case, offset_right_um: Array) -> list[float]:
        """The errors of the fine-tuned model, and of the start with and without the offset."""
        output, templates = run_on_pair(self.model.generator, case.pair), self.model.templates
        before = Case(case.pair, output, templates.without_blanks(), case.calibration)
        before_um = before.maps().thickness_um
        corrected_um = before_um + of_side(offset_right_um, output.right_eye_chance)
        return [case.error.model_um, *map(case.error_of, (corrected_um, before_um))]
