"""The coordinator's table of every showing. `maculamap study report` reads it back."""

from maculamap.studies.questions import CONTROL, PRESETS, Protocol, Question
from maculamap.studies.ratings import Rating, Ratings
from maculamap.studies.score_files import OWN_QUESTIONS
from maculamap_app.exports.tables import YES_OR_NO, Cell, csv_of


def scores_csv(ratings: Ratings) -> bytes:
    protocol = _protocol(ratings)
    rows = [_row(ratings, rating, protocol) for rating in ratings.rows]
    return csv_of(rows[0], rows).encode("utf-8-sig")


def _protocol(ratings: Ratings) -> str:
    usual = PRESETS[ratings.protocol or Protocol.PAPER].questions[0]
    is_usual = ratings.questions[0].shape == usual.shape
    return f"{ratings.protocol or ''}{'' if is_usual else f', {OWN_QUESTIONS}'}"


def _score(question: Question, score: int | None) -> Cell:
    return "ungradable" if score is None else question.numbers[score]


def _row(ratings: Ratings, rating: Rating, protocol: str) -> dict[str, Cell]:
    question, *further = ratings.editions.get(rating.edition, ratings.questions)
    slot = rating.case, rating.arm
    case, verdict = ratings.cases[rating.case], ratings.verdicts.get(slot)
    row: dict[str, Cell] = {
        "grader": rating.grader,
        "case": rating.case,
        "patient": case.patient,
        "arm": rating.arm,
        "showing": rating.showing,
        "score": _score(question, rating.score) if rating.is_answered else None,
        "class": question.class_of(rating.score),
        "comment": rating.comment,
        "time": rating.time.isoformat(timespec="seconds") if rating.time else None,
        "revisions": rating.revisions,
        "adjudicated_score": _score(question, verdict.score) if verdict else None,
        "source": case.file,
        "control_source": case.control_file if rating.arm == CONTROL else None,
        "protocol": protocol,
        "stratum": case.stratum,
        "reference": YES_OR_NO[case.is_thickened],
        "oct_centre_um": case.centre_um,
        "answer": None if rating.score is None else question.options[rating.score],
        "place_in_order": rating.place or None,
        "seconds": rating.seconds,
        "wording_edition": rating.edition if rating.is_answered else None,
        "adjudication": "settled" if verdict else "reopened" * (slot in ratings.reopened),
        "adjudicator": verdict.by if verdict else None,
        "model_thickened": YES_OR_NO[case.is_thickened_by_model],
        "model_signs": YES_OR_NO[case.has_signs],
    }
    given = dict(enumerate(rating.further, start=2))
    for number, one in enumerate(further, start=2):
        score = given.get(number)
        row[f"score_{number}"] = None if score is None else one.numbers[score]
        row[f"answer_{number}"] = None if score is None else one.options[score]
    return row
