"""Make a study: draw its cases, freeze their maps, and store an order for each grader."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from maculamap.datasets.layout import is_dataset
from maculamap.errors import StudyError
from maculamap.estimate.model import AN_ESTIMATE, Model
from maculamap.files import new_folder
from maculamap.photos.patterns import NamePattern
from maculamap.progress import Track, progress_bar
from maculamap.studies.arms import Arms
from maculamap.studies.candidates import Candidate, find_candidates
from maculamap.studies.design import Design, Protocol
from maculamap.studies.drawing import one_visit_per_eye, spread_out
from maculamap.studies.pack import BRIEF_FILE, ITEMS_FILE, KEY_FILE, PACK_FOLDER, Pack
from maculamap.studies.records import Brief, CaseKey, Item, Key, write_record
from maculamap.studies.study import Study, open_study


def create_study(
    source: Path,
    out: Path,
    models: Sequence[Model],
    design: Design,
    pattern: NamePattern | None = None,
    track: Track = progress_bar,
) -> Study:
    """Write a study to `out`, wholly or not at all. `pattern` names a plain folder's patients."""
    design.check()
    if not models:
        raise StudyError("A study needs at least one model.")
    if design.protocol is Protocol.MASKED and not is_dataset(source):
        raise StudyError(
            "The masked protocol compares with the OCT, so it needs a dataset of pairs."
        )
    with new_folder(out) as folder:
        rng = np.random.default_rng(design.seed)
        candidates, unusable = find_candidates(source, pattern or NamePattern(), track)
        names_no_one = candidates and not any(c.is_identified for c in candidates)
        if pattern and pattern.text and names_no_one and not is_dataset(source):
            raise StudyError(f"The file-name pattern {pattern.text} finds a patient in no photo.")
        arms = Arms(models, design.protocol, candidates)
        cases, practice, selection = _select(candidates, unusable, arms, design, rng)
        pack = Pack(folder / PACK_FOLDER, _brief(design, models, is_dataset(source)))

        slots = len(cases) * len(arms.names)
        repeated = rng.permutation(slots).reshape(len(cases), -1) < round(
            design.repeat_share * slots
        )
        scored = []
        for case, repeats in zip(track(cases, len(cases), "Freezing maps"), repeated, strict=True):
            shown = [*range(len(arms.names)), *np.flatnonzero(repeats)]
            scored.append(_freeze(case, shown, arms, pack, rng))
        warm_up = [
            msgspec.structs.replace(item, is_practice=True)
            for case in practice
            for item in _freeze(case, [int(rng.integers(len(arms.names)))], arms, pack, rng)
        ]
        items = [*warm_up, *(item for showings in scored for item in showings)]
        write_record(pack.folder / ITEMS_FILE, sorted(items, key=lambda item: item.id))
        ids = [[item.id for item in showings] for showings in scored]
        for grader in design.graders:
            pack.enrol(grader, [item.id for item in warm_up] + spread_out(ids, rng))
        write_record(pack.folder / BRIEF_FILE, pack.brief)
        write_record(folder / KEY_FILE, _key(design, arms, cases, scored, selection))
        (folder / KEY_FILE).parent.chmod(0o700)
    return open_study(out)


def _select(
    candidates: Sequence[Candidate],
    unusable: int,
    arms: Arms,
    design: Design,
    rng: np.random.Generator,
) -> tuple[list[Candidate], list[Candidate], tuple[str, ...]]:
    fair = [candidate for candidate in candidates if arms.allow(candidate)]
    eyes = one_visit_per_eye(fair, rng)
    left_out = {
        "unreadable or refused": unusable,
        "of patients that a model learned from": len(candidates) - len(fair),
        "other visits or copies of an eye": len(fair) - len(eyes),
    }
    reasons = "; ".join(f"{count} {reason}" for reason, count in left_out.items() if count)
    omitted = f"Photos left out: {reasons or 'none'}."
    if len(eyes) < design.cases + design.practice_cases:
        raise StudyError(
            f"There are {len(eyes)} eyes to draw from, too few for {design.cases} cases "
            f"and {design.practice_cases} for practice. {omitted}"
        )
    cases, practice = eyes[: design.cases], eyes[design.cases :][: design.practice_cases]
    selection = [f"{len(cases)} of {len(eyes)} eyes were drawn, one visit each.", omitted]
    if unnamed := sum(not case.is_identified for case in cases):
        selection.append(
            f"{unnamed} of the cases name no patient, so each counts as one; some may be one eye."
        )
    if known := sum(map(arms.use_cross_validation, cases)):
        selection.append(
            f"A model learned from {known} of the cases, so their maps are from the "
            "cross-validation network that never saw their patient."
        )
    return cases, practice, tuple(selection)


def _brief(design: Design, models: Sequence[Model], has_truth: bool) -> Brief:
    shows_one_model = design.protocol is Protocol.PAPER and len(models) == 1
    return Brief(
        study_id=os.urandom(16).hex(),
        title=design.title,
        protocol=design.protocol,
        wording=design.wording,
        caveat=models[0].caveat if shows_one_model else f"{AN_ESTIMATE} It can miss thickening.",
        has_truth=has_truth,
        graders={name: f"grader-{number}" for number, name in enumerate(design.graders, start=1)},
    )


def _freeze(
    case: Candidate, shown: Sequence[int], arms: Arms, pack: Pack, rng: np.random.Generator
) -> dict[Item, str]:
    """The arm of each showing. They are written in random order, since files keep their times."""
    content = case.read()
    truth = {} if content.truth_um is None else {"truth_um": content.truth_um.astype(np.float16)}
    photo, maps_um = pack.freeze(picture=content.picture, **truth), arms.maps_um(case, content)
    showings = {}
    for arm in rng.permutation(shown):
        frozen = pack.freeze(map_um=arms.shown(maps_um[arm], rng))
        item = Item(rng.bytes(8).hex(), photo, frozen, warnings=" ".join(content.warnings))
        showings[item] = arms.names[arm]
    return showings


def _key(
    design: Design,
    arms: Arms,
    cases: Sequence[Candidate],
    scored: Sequence[dict[Item, str]],
    selection: tuple[str, ...],
) -> Key:
    numbers = {patient: n for n, patient in enumerate(dict.fromkeys(c.patient for c in cases), 1)}
    names = [f"case-{number:04}" for number in range(1, len(cases) + 1)]
    return Key(
        seed=design.seed,
        repeat_share=design.repeat_share,
        arms=arms.names,
        selection=selection,
        cases={
            name: CaseKey(case.file, f"patient-{numbers[case.patient]:04}")
            for name, case in zip(names, cases, strict=True)
        },
        items={
            item.id: (name, arm)
            for name, showings in zip(names, scored, strict=True)
            for item, arm in showings.items()
        },
    )
