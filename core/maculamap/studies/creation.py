"""Make a study: draw its cases, freeze their pictures, and store an order for each grader."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.bundle import checksum
from maculamap.bundles.manifest import Calibration
from maculamap.errors import StudyError
from maculamap.estimate.estimator import interval_note
from maculamap.estimate.maps import Maps, compose_maps
from maculamap.estimate.model import Model
from maculamap.estimate.readings import calibrated_readings
from maculamap.evaluation.held_out import Unseen
from maculamap.evaluation.thickening import threshold_of
from maculamap.files import new_folder
from maculamap.geometry.laterality import Eye
from maculamap.parallel import in_order, on_all_cores
from maculamap.photos.patterns import NamePattern
from maculamap.photos.reading import load_photo
from maculamap.progress import Track, progress_bar
from maculamap.signs.model import find_signs
from maculamap.studies.design import Design, Strata
from maculamap.studies.pack import BRIEF_FILE, ITEMS_FILE, KEY_FILE, PACK_FOLDER, Pack
from maculamap.studies.questions import ALONE, CONTROL, WITH_ESTIMATE, Protocol
from maculamap.studies.randomisation import DrawnEye, choose_donors, grading_order
from maculamap.studies.records import Brief, CaseKey, Item, Key, write_record
from maculamap.studies.selection import (
    Candidate,
    CaseSource,
    Content,
    DrawnCase,
    Selection,
    photo_folder,
    protocol_for,
    read_source,
    select,
    with_listed_patients,
)
from maculamap.studies.showings import TRUTH, finding_arrays, findings_in, map_arrays, photo_arrays
from maculamap.studies.study import Study, open_study
from maculamap.studies.tables import read_case_list
from maculamap.thickness.etdrs import Sector

THREADS = 4
"""How many threads freeze pictures. Each holds a whole photo at full size, several times over."""


class ShownMap(NamedTuple):
    """What an arm shows beside the photo."""

    map_um: Array
    findings: dict[str, Array]
    interval_note: str = ""


@dataclass(frozen=True)
class Control:
    """A case's estimate from the first model, without blank corners, to show for another case."""

    map_um: Array
    is_right_eye: bool


class Arms:
    """A study's arms. Every map comes from a network that never saw its patient."""

    def __init__(
        self, models: Sequence[Model], protocol: Protocol, candidates: Sequence[Candidate]
    ) -> None:
        photos = [(candidate.patient, candidate.augmented_hashes) for candidate in candidates]
        self._models, self._protocol = [Unseen(model, photos) for model in models], protocol
        self._unfamiliar_measures = models[0].unfamiliar_measures
        names = [model.manifest.name for model in models]
        if protocol is Protocol.MASKED:
            names.append(CONTROL)
        elif protocol is Protocol.THICKENING:
            names = [ALONE, WITH_ESTIMATE]
        self.names = tuple(
            f"{name} ({number})" if names.count(name) > 1 else name
            for number, name in enumerate(names, start=1)
        )

    def allow(self, candidate: Candidate) -> bool:
        shows_signs = self._protocol is Protocol.THICKENING
        return (not shows_signs or self._models[0].allows_signs(candidate.patient)) and all(
            model.allows(candidate.patient, candidate.fingerprint) for model in self._models
        )

    def use_cross_validation(self, candidate: Candidate) -> bool:
        return any(model.is_cross_validated(candidate.fingerprint) for model in self._models)

    def control_from(self, candidate: Candidate) -> Control:
        content = candidate.read()
        everywhere = np.ones_like(content.crop.inside)
        maps, _, is_right_eye, _ = _estimate(self._models[0], candidate, content, everywhere)
        return Control(maps.thickness_um.astype(np.float16), is_right_eye)

    def shown(
        self, candidate: Candidate, content: Content, control: Control | None
    ) -> list[ShownMap | None]:
        """What each arm shows, in the order of `names`. None stands for the photo alone."""
        inside, quality = content.crop.inside, candidate.quality
        is_doubted = bool(candidate.warnings or (quality and self._unfamiliar_measures(quality)))
        estimates = [_estimate(one, candidate, content, inside, is_doubted) for one in self._models]
        maps, calibration, is_right_eye, note = estimates[0]
        if self._protocol is Protocol.THICKENING:
            centre = calibrated_readings(maps, candidate.grid, calibration.rings).get(Sector.CENTRE)
            findings = finding_arrays(maps, find_signs(content.fine_crop), centre)
            return [None, ShownMap(maps.thickness_um, findings, note)]
        maps_um = [own.thickness_um for own, *_ in estimates]
        if control:
            maps_um.append(control.map_um[:, :: 1 if control.is_right_eye == is_right_eye else -1])
            # All arms get the same blank corners, or those would tell whose photo a map came from.
            is_blank = np.isnan(maps_um).any(axis=0)
            maps_um = [np.where(is_blank, np.nan, map_um) for map_um in maps_um]
        return [ShownMap(map_um, {}) for map_um in maps_um]


def _estimate(
    model: Unseen, candidate: Candidate, content: Content, inside: Array, is_doubted: bool = False
) -> tuple[Maps, Calibration, bool, str]:
    """A case's maps, their calibration, whether they are of a right eye, and `interval_note`."""
    output, templates, calibration = model.output(
        content.crop, content.fine_crop, candidate.fingerprint
    )
    eye = candidate.pictured_eye
    output = replace(output, doubt=1.0) if is_doubted else output
    maps = compose_maps(output, templates, calibration, inside, eye, candidate.grid.field_mm)
    return maps, calibration, (eye or output.eye) is Eye.OD, interval_note(output, calibration)


def create_study(
    source: Path,
    out: Path,
    models: Sequence[Model],
    design: Design,
    pattern: NamePattern | None = None,
    track: Track = progress_bar,
) -> Study:
    """Write a study to `out`, wholly or not at all. `pattern` names a plain folder's patients."""
    design.check(len(models))
    allowed = protocol_for(source)
    if design.protocol is Protocol.MASKED and allowed is not Protocol.MASKED:
        raise StudyError("The masked protocol shows the OCT, so it needs a dataset with OCT maps.")
    if design.needs_reference and allowed is Protocol.PAPER and not design.case_list:
        raise StudyError(
            "This study must know which centres are thickened, so it needs a dataset with OCT, "
            "or a list of cases with a reference column."
        )
    if design.strata is Strata.LIST and not design.case_list:
        raise StudyError("To draw from strata of your own, give a list of cases that names them.")
    question, path = design.wording.questions[0], design.case_list
    listed = read_case_list(path, photo_folder(source), question) if path else {}
    with new_folder(out) as folder:
        rng = np.random.default_rng(design.seed)
        found = read_source(source, pattern or NamePattern(), design, listed, track)
        found = with_listed_patients(found, listed)
        arms = Arms(models, design.protocol, found.candidates)
        selection = select(found, listed, arms.allow, design, rng, track)
        pack = Pack(folder / PACK_FOLDER, _brief(design, selection))
        freezer = _Freezer(pack, arms, rng)
        scored, donors = freezer.scored(selection, design, len(models), track)
        practice = [freezer.practice(case, n) for n, case in enumerate(selection.practice)]
        items = [*practice, *(item for showings in scored for item in showings)]
        write_record(pack.folder / ITEMS_FILE, sorted(items, key=lambda item: item.id))
        by_case = [list(showings) for showings in scored]
        for grader in design.graders:
            pack.enrol(grader, [item.id for item in practice] + grading_order(by_case, rng))
        write_record(pack.folder / BRIEF_FILE, pack.brief)
        names = [f"case-{number:04}" for number in range(1, len(scored) + 1)]
        keys = _case_keys(selection.cases, donors, found)
        if design.protocol is Protocol.THICKENING:
            usual_um = design.threshold_um or threshold_of(models[0].manifest.oct_device).um
            keys = (
                _with_models_answers(
                    key, pack, own, case.threshold.um if case.threshold else usual_um
                )
                for key, own, case in zip(keys, by_case, selection.cases, strict=True)
            )
        key = Key(
            seed=design.seed,
            repeat_share=design.repeat_share,
            arms=arms.names,
            selection=(found.description, *selection.sentences, *_about(models, arms, selection)),
            cases=dict(zip(names, keys, strict=True)),
            items={
                item.id: (name, arm)
                for name, showings in zip(names, scored, strict=True)
                for item, arm in showings.items()
            },
            made=datetime.now(UTC),
            made_by_version=version("maculamap"),
            wording=design.wording,
        )
        write_record(folder / KEY_FILE, key)
        (folder / KEY_FILE).parent.chmod(0o700)
    return open_study(out)


@dataclass(frozen=True)
class _Freezer:
    """Writes cases' pictures into a pack, and gives their items."""

    pack: Pack
    arms: Arms
    rng: np.random.Generator

    def scored(
        self, selection: Selection, design: Design, models: int, track: Track
    ) -> tuple[list[dict[Item, str]], Sequence[Candidate | None]]:
        """The arm of each case's showings, and the photo whose estimate is its control, if any."""
        cases, count, arms = selection.cases, len(selection.cases), len(self.arms.names)
        donors: Sequence[Candidate | None] = [None] * count
        controls: Sequence[Control | None] = [None] * count
        if design.protocol is Protocol.MASKED:
            donors, controls = zip(*self._controls(selection, track), strict=True)
        is_repeated = self.rng.permutation(count * arms) < design.repeats(count, models)
        pictures = in_order(
            lambda at: self._pictures(cases[at], controls[at]), range(count), THREADS
        )
        showings = [
            self._items(*one, [*range(arms), *np.flatnonzero(again)])
            for one, again in zip(
                track(pictures, count, "Freezing pictures"),
                is_repeated.reshape(count, arms),
                strict=True,
            )
        ]
        return showings, donors

    def practice(self, case: DrawnCase, number: int) -> Item:
        """It shows the first model's map, or in a thickening study each arm in turn."""
        is_thickening = self.pack.brief.protocol is Protocol.THICKENING
        (item,) = self._items(*self._pictures(case, None), [(number + 1) % 2 * is_thickening])
        feedback = case.listed.feedback
        if case.threshold and is_thickening:
            feedback = feedback or (
                f"The OCT measured {case.centre_um:.0f} µm at the centre, "
                f"and thickening starts at {case.threshold.um:g} µm."
            )
            self.pack.references().record(item.id, int(bool(case.is_thickened)), feedback)
        elif case.listed.has_reference:
            self.pack.references().record(item.id, case.listed.reference, feedback)
        return msgspec.structs.replace(item, is_practice=True)

    def _controls(self, selection: Selection, track: Track) -> list[tuple[Candidate, Control]]:
        drawn = [*selection.cases, *selection.spare]
        jobs = on_all_cores(self.arms.control_from, (case.candidate for case in drawn))
        controls = list(track(jobs, len(drawn), "Estimating the controls"))
        eyes = [
            DrawnEye(case.candidate.patient, control.is_right_eye, case.stratum)
            for case, control in zip(drawn, controls, strict=True)
        ]
        donors = choose_donors(eyes, len(selection.cases), self.rng)
        return [(drawn[donor].candidate, controls[donor]) for donor in donors]

    def _pictures(
        self, case: DrawnCase, control: Control | None
    ) -> tuple[Candidate, dict[str, Array], list[ShownMap | None]]:
        """The arrays that all of a case's showings share, and what each arm adds."""
        one, content = case.candidate, case.candidate.read()
        photo = load_photo(one.path)
        arrays = photo_arrays(
            photo, one.square, one.grid, one.pictured_eye, is_whole=one.is_whole_photo
        )
        if self.pack.brief.has_truth and content.truth_um is not None:
            arrays[TRUTH] = content.truth_um.astype(np.float16)
        return one, arrays, self.arms.shown(one, content, control)

    def _items(
        self,
        one: Candidate,
        shared: dict[str, Array],
        by_arm: list[ShownMap | None],
        arms: Sequence[int],
    ) -> dict[Item, str]:
        """The showings are written in random order, since files keep their times."""
        photo, showings = self.pack.freeze(**shared), {}
        for arm in self.rng.permutation(arms):
            frozen = warnings = ""
            if shown := by_arm[arm]:
                frozen = self.pack.freeze(**map_arrays(shown.map_um, self.rng), **shown.findings)
                warnings = " ".join([*one.warnings, shown.interval_note]).strip()
            item = Item(self.rng.bytes(8).hex(), photo, frozen, warnings=warnings)
            showings[item] = self.arms.names[arm]
        return showings


def _brief(design: Design, selection: Selection) -> Brief:
    has_maps = any(case.has_oct_map for case in selection.cases)
    return Brief(
        study_id=os.urandom(16).hex(),
        title=design.title,
        protocol=design.protocol,
        wording=design.wording,
        has_truth=has_maps and design.protocol is not Protocol.THICKENING,
        graders={name: f"grader-{number}" for number, name in enumerate(design.graders, start=1)},
        adjudicator=design.adjudicator,
        washout_days=design.washout_days,
    )


def _about(models: Sequence[Model], arms: Arms, selection: Selection) -> Iterator[str]:
    for manifest in (model.manifest for model in models):
        files = checksum(msgspec.json.encode(manifest.checksums, order="sorted"))[:12]
        yield f"Model: {manifest.name}, checksum {files}. It learned from {manifest.oct_device}."
    if known := sum(arms.use_cross_validation(case.candidate) for case in selection.cases):
        yield (
            f"A model learned from {known} of the cases, so their maps are from the "
            "cross-validation network that never saw their patient."
        )


def _case_keys(
    cases: Sequence[DrawnCase], donors: Sequence[Candidate | None], source: CaseSource
) -> Iterator[CaseKey]:
    numbers: dict[str, int] = {}
    for case, donor in zip(cases, donors, strict=True):
        number = numbers.setdefault(case.candidate.patient, len(numbers) + 1)
        yield CaseKey(
            file=source.name_of(case.candidate.path),
            patient=f"patient-{number:04}",
            stratum=case.stratum,
            is_thickened=case.is_thickened,
            centre_um=case.centre_um and round(case.centre_um, 1),
            control_file=source.name_of(donor.path) if donor else "",
        )


def _with_models_answers(key: CaseKey, pack: Pack, items: list[Item], limit_um: float) -> CaseKey:
    """The key with what graders were shown beside the photo, as a yes or no like their own."""
    shown = findings_in(pack.frozen(next(item.map for item in items if item.map)))
    is_thickened = round(shown.centre.value_um) >= limit_um if shown.centre else None
    return msgspec.structs.replace(
        key, is_thickened_by_model=is_thickened, has_signs=bool(shown.signs)
    )
