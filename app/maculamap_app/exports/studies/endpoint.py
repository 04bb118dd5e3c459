"""The primary endpoint: the one result that a study was designed to give."""

import math
from collections.abc import Iterator

from maculamap.evaluation.tables import Section
from maculamap.stats.figures import ValueWithInterval
from maculamap.studies.protocols import ALONE, WITH_ESTIMATE, Protocol
from maculamap.studies.ratings import PROTOCOL_NOTES
from maculamap.studies.results import Accuracy, AccuracyResults, Paired, Results
from maculamap_app.exports.studies.answers import (
    ALL_GRADERS,
    difference_text,
    pooled_plot,
    pooled_table,
)
from maculamap_app.exports.studies.plots import Forest, Plot

TITLE = "Primary endpoint"
CHANGES = {1: "rose", -1: "fell", 0: "did not clearly change", None: "has too few patients to tell"}
COMPARISONS = {
    1: "scored higher than",
    -1: "scored lower than",
    0: "did not clearly differ from",
    None: "has too few patients to be compared with",
}
ACCURACY_COLUMNS = "Pairs of answers", ALONE, WITH_ESTIMATE, "Gain, points"
OCT_ROWS = "Not thickened", "Thickened"


def endpoint_sections(results: Results) -> Iterator[Section | Plot]:
    if results.accuracy:
        yield from _accuracy_sections(results, results.accuracy)
        return
    lines = [
        f"“{one.arms[0]}” {COMPARISONS[_direction(one.mean_difference)]} “{one.arms[1]}”: "
        f"a paired difference of {difference_text(results.question, one.mean_difference)}."
        for one in results.differences
        if one.grader is None and one.n
    ]
    lines.append(f"The question was “{results.question.text}” All graders are pooled.")
    lines += [PROTOCOL_NOTES[Protocol.PAPER]] * (results.protocol is Protocol.PAPER)
    yield from (Section(TITLE, lines, pooled_table(results)), pooled_plot(results))


def _direction(difference: ValueWithInterval) -> int | None:
    """1 or -1 where the interval lies wholly on that side of zero, else 0. None without one."""
    return None if math.isnan(difference.low) else (difference.low > 0) - (difference.high < 0)


def _models_section(found: AccuracyResults) -> Iterator[Section]:
    ways = {"The estimated centre": found.model, "Any sign": found.model_signs}
    rows = [
        (
            name,
            str(one.thickened),
            f"{one.sensitivity:.0%}",
            str(one.not_thickened),
            f"{one.specificity:.0%}",
        )
        for name, one in ways.items()
        if one
    ]
    if rows:
        note = "This is what graders were shown beside the photo, read as a yes or no of its own."
        header = "Flagged by", "Thickened eyes", "Sensitivity", "Other eyes", "Specificity"
        yield Section("The model alone", [note], [header, *rows], is_minor=True)


def _measures(accuracy: Accuracy) -> dict[str, Paired]:
    return {"Sensitivity": accuracy.sensitivity, "Specificity": accuracy.specificity}


def _cells(paired: Paired) -> tuple[str, ...]:
    shares = f"{paired.alone:.0%}", f"{paired.with_estimate:.0%}"
    return str(paired.n), *shares, f"{paired.difference.times(100):+z.0f}"


def _accuracy_table(first_heading: str, parts: dict[str, Accuracy]) -> list[tuple[str, ...]]:
    rows = [
        (name, measure, *_cells(paired))
        for name, accuracy in parts.items()
        for measure, paired in _measures(accuracy).items()
    ]
    return [(first_heading, "Measure", *ACCURACY_COLUMNS), *rows]


def _accuracy_sections(results: Results, found: AccuracyResults) -> Iterator[Section | Plot]:
    measures = _measures(found.overall)
    lines = [
        f"With the estimate, {name.lower()} {CHANGES[_direction(paired.difference)]}: "
        f"{difference_text(results.question, paired.difference)}."
        for name, paired in measures.items()
        if paired.n
    ]
    lines.append(
        f"The question was “{results.question.text}” The OCT is the reference, and all graders are "
        "pooled. An eye counts where a grader could grade it both ways."
    )
    rows = [("Measure", *ACCURACY_COLUMNS), *((n, *_cells(one)) for n, one in measures.items())]
    changes = [(name, paired.difference.times(100)) for name, paired in measures.items()]
    axis = "Percentage points gained with the estimate"
    yield Section(TITLE, lines, rows)
    yield Forest(changes, 100, axis)
    yield from _models_section(found)
    yield Section("By grader", rows=_accuracy_table("Grader", found.graders), is_minor=True)
    others = {
        "Ungradable counts as thickened": found.ungradable_as_thickened,
        "The photo alone came first": found.alone_first,
        **({"Adjudicated consensus": found.consensus} if found.consensus else {}),
    }
    note = (
        "Screening refers an eye that cannot be graded. Where the photo alone came first, "
        "no memory of its estimate can have helped."
    )
    yield Section("Counted in other ways", [note], _accuracy_table("Way", others), is_minor=True)
    counts = [
        (grader, arm, truth, *map(str, row))
        for grader, accuracy in {ALL_GRADERS: found.overall, **found.graders}.items()
        for arm, confusion in accuracy.confusion.items()
        for truth, row in zip(OCT_ROWS, confusion, strict=True)
    ]
    header = "Grader", "Arm", "OCT", "Answered no", "Answered yes", "Ungradable"
    yield Section("Confusion matrices against the OCT", rows=[header, *counts], is_minor=True)
