"""Change a study. Once its design is frozen, every change leaves a dated entry.

Each function opens the study afresh, and writes its entry before its change.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from maculamap.errors import StudyError
from maculamap.studies.adjudication import Panel
from maculamap.studies.design import check_adjudicator, check_graders, counted
from maculamap.studies.pack import BRIEF_FILE, KEY_FILE, Pack
from maculamap.studies.questions import Wording
from maculamap.studies.randomisation import grading_order
from maculamap.studies.records import (
    FORMAT_VERSION,
    Amendment,
    AmendmentKind,
    merge_answers,
    write_record,
)
from maculamap.studies.study import AMENDMENTS_FILE, VERDICTS_FOLDER, Study, open_study
from maculamap.tables.cells import tidied


def reword(folder: Path, wording: Wording, reason: str = "", by: str = "") -> Study:
    study = _unlocked(folder)
    old = study.pack.brief.wording
    if wording == old:
        return study
    study.pack.brief.protocol.check(wording)
    if not study.pack.is_frozen:
        if wording.shape[0] != old.shape[0] and study.pack.references().history:
            raise StudyError(
                "The practice cases have reference answers to the first question, "
                "so only its words can change."
            )
        write_record(folder / KEY_FILE, msgspec.structs.replace(study.key, wording=wording))
        return _with_brief(study, wording=wording)
    if wording.shape != old.shape:
        raise StudyError(
            "Grading has begun, so an amendment can change words, but not the number or the kind "
            "of the questions or their answers."
        )
    text = " ".join(_differences(old, wording)) or "The spacing of the instructions changed."
    _enter(
        study, AmendmentKind.WORDING, text, reason=_needed(reason), by=by, wordings=(old, wording)
    )
    return _with_brief(study, wording=wording, edition=study.pack.brief.edition + 1)


def add_grader(folder: Path, name: str, reason: str = "", by: str = "") -> Study:
    study, name = _unlocked(folder), tidied(name)
    pack, brief = study.pack, study.pack.brief
    check_graders([*brief.graders, name])
    if brief.adjudicator:
        check_adjudicator(brief.adjudicator, [name])
    if pack.is_frozen:
        _enter(study, AmendmentKind.GRADER, f"{name} was added as a grader.", reason=reason, by=by)
    graders = brief.graders | {name: f"grader-{len(brief.graders) + 1}"}
    by_case = defaultdict(list)
    for item, (case, _) in study.key.items.items():
        by_case[case].append(pack.items[item])
    practice = [i for i in pack.order(next(iter(brief.graders))) if i not in study.key.items]
    rng = np.random.default_rng([study.key.seed, len(graders)])
    order = practice + grading_order(list(by_case.values()), rng)
    Pack(pack.folder, msgspec.structs.replace(brief, graders=graders)).enrol(name, order)
    return _with_brief(study, graders=graders)


def merge_copy(folder: Path, copy: Pack, by: str = "") -> int:
    """Take in a grader's or the adjudicator's copy, and count the new answers.

    Its entry comes after the merge, which may be refused or bring nothing. A copy that was made by
    hand froze nothing, so it may have words that the study has no other record of.
    """
    study, brief = open_study(folder), copy.brief
    new = study.pack.merge(copy)
    answers = sum(new.values())
    verdicts = merge_answers(copy.folder / VERDICTS_FOLDER, study.verdicts_folder)
    brought = [f"{counted(count, 'answer')} of {name}" for name, count in new.items() if count]
    brought += [f"{counted(verdicts, 'verdict')} of {brief.adjudicator}"] * bool(verdicts)
    if not brought:
        return 0
    text = f"A copy was merged, with {' and '.join(brought)}."
    editions, wordings = study.editions(), None
    if answers and brief.wording not in editions:
        wordings = editions[min(brief.edition, len(editions) - 1)], brief.wording
        changes = " ".join(_differences(brief.wording, study.pack.brief.wording))
        text += f" It had other words than the study's. {changes}"
    _enter(study, AmendmentKind.MERGE, text, by=by, answers=answers, wordings=wordings)
    return answers + verdicts


def appoint_adjudicator(folder: Path, name: str, by: str = "") -> Study:
    study, name = _unlocked(folder), tidied(name)
    brief = study.pack.brief
    check_adjudicator(name, brief.graders)
    if name.casefold() == brief.adjudicator.casefold():
        return study
    unmasked = (entry.by for entry in study.amendments() if entry.kind is AmendmentKind.UNMASKING)
    if name.casefold() in map(str.casefold, unmasked):
        raise StudyError(f"{name} has seen the results by arm, and so cannot adjudicate.")
    _enter(study, AmendmentKind.ADJUDICATOR, f"{name} was appointed as the adjudicator.", by=by)
    return _with_brief(study, adjudicator=name)


def unmask(folder: Path, name: str) -> Study:
    """Note who is about to see the results by arm. The adjudicator may not, until the lock."""
    study, name = open_study(folder), tidied(name)
    if study.pack.brief.locked:
        return study
    if not name:
        raise StudyError("Give your name, for the study's record.")
    if name.casefold() == study.pack.brief.adjudicator.casefold():
        raise StudyError("The adjudicator may not see results by arm until the study is locked.")
    today = AmendmentKind.UNMASKING, name, datetime.now(UTC).date()
    if today not in ((entry.kind, entry.by, entry.time.date()) for entry in study.amendments()):
        text = "The results by arm were shown before the lock."
        _enter(study, AmendmentKind.UNMASKING, text, by=name)
    return study


def open_disputes(study: Study) -> str:
    """A sentence on the disagreements that have no verdict. It is empty if there are none."""
    count = sum(dispute.verdict is None for dispute in Panel(study).disputes().values())
    return f"No verdict has been given on {counted(count, 'disagreement')}." if count else ""


def lock(folder: Path, reason: str = "", by: str = "") -> Study:
    """With an adjudicator, a lock over open disagreements needs a reason."""
    study = _unlocked(folder)
    disputes = open_disputes(study)
    if disputes and study.pack.brief.adjudicator and not reason.strip():
        raise StudyError(
            f"{disputes} Have them adjudicated, or give a reason to lock the study now."
        )
    text, checksum = f"The study was locked. {disputes}".strip(), study.answers_checksum()
    _enter(study, AmendmentKind.LOCK, text, reason=reason.strip(), by=by, checksum=checksum)
    return _with_brief(study, locked=datetime.now(UTC))


def unlock(folder: Path, reason: str, by: str = "") -> Study:
    study = open_study(folder)
    if not study.pack.brief.locked:
        raise StudyError("This study is not locked.")
    _enter(study, AmendmentKind.UNLOCK, "The study was unlocked.", reason=_needed(reason), by=by)
    return _with_brief(study, locked=None)


def _unlocked(folder: Path) -> Study:
    study = open_study(folder)
    study.pack.require_unlocked()
    return study


def _needed(reason: str) -> str:
    if not reason.strip():
        raise StudyError("This change is an amendment, which the report lists; give its reason.")
    return reason.strip()


def _enter(study: Study, kind: AmendmentKind, text: str, **details: Any) -> None:
    if study.key.format_version < FORMAT_VERSION:  # An earlier version could not read the entry.
        key = msgspec.structs.replace(study.key, format_version=FORMAT_VERSION)
        write_record(study.folder / KEY_FILE, key)
    entry = Amendment(kind, datetime.now(UTC), text, **details)
    write_record(study.folder / AMENDMENTS_FILE, [*study.amendments(), entry])


def _with_brief(study: Study, **changes: Any) -> Study:
    brief = msgspec.structs.replace(study.pack.brief, **changes)
    write_record(study.pack.folder / BRIEF_FILE, brief)
    return open_study(study.folder)


def _differences(old: Wording, new: Wording) -> Iterator[str]:
    before, after = (re.split(r"(?<=[.!?])\s+|\n+", one.instructions) for one in (old, new))
    for step, *ends in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        lost, gained = " ".join(before[slice(*ends[:2])]), " ".join(after[slice(*ends[2:])])
        if step != "equal" and lost:
            yield f"The instructions lost: “{lost}”"
        if step != "equal" and gained:
            yield f"The instructions gained: “{gained}”"
    for number, (was, now) in enumerate(zip(old.questions, new.questions, strict=True), start=1):
        for first, second in zip((was.text, *was.options), (now.text, *now.options), strict=True):
            if first != second:
                yield f"In question {number}, “{first}” became “{second}”."
