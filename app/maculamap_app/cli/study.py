"""`maculamap study`"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from maculamap.errors import StudyError
from maculamap.estimate.model import BUNDLED, load_model
from maculamap.files import write_atomically
from maculamap.photos.patterns import NamePattern
from maculamap.studies import amendments
from maculamap.studies.adjudication import (
    adjudication_in,
    adjudication_of,
    copy_for_adjudicator,
    is_for_adjudicator,
)
from maculamap.studies.amendments import merge_copy, unmask
from maculamap.studies.design import DEFAULT_CASES, Design, Strata
from maculamap.studies.pack import open_pack
from maculamap.studies.questions import PRESETS, USUAL_REPEAT_SHARE, Protocol, Wording, read_wording
from maculamap.studies.ratings import Ratings, ratings_of
from maculamap.studies.results import results_json
from maculamap.studies.score_files import read_ratings
from maculamap.studies.sitting import Sitting, grader_sitting
from maculamap.studies.statistics import analyse
from maculamap.studies.study import open_study
from maculamap_app.cli.options import FOLDER, NEW_FOLDER, require_display
from maculamap_app.exports.studies.report import report_of
from maculamap_app.exports.studies.scores_csv import scores_csv

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
study_argument = click.argument("folder", metavar="STUDY", type=FOLDER)
by_option = click.option("--by", default="", metavar="NAME", help="Your name, for the record.")
questions_option = click.option(
    "--questions", type=FILE, help="A TOML file of the study's own questions."
)
instructions_option = click.option("--instructions", help="What graders read before they start.")
meanings_option = click.option(
    "--meanings", nargs=4, metavar="TEXT TEXT TEXT TEXT", help="What 0, 1, 2 and 3 mean."
)

if TYPE_CHECKING:
    from PySide6.QtWidgets import QWidget

    from maculamap_app.ui.opengl import OpenGLSupport

NEW_FILE = click.Path(dir_okay=False, path_type=Path)
UNNAMED = "someone at the command line"


@click.command()
@click.argument("source", metavar="DATASET_OR_PHOTOS", type=FOLDER)
@click.option("--out", required=True, type=NEW_FOLDER, help="A new folder for the study.")
@click.option("--grader", "graders", multiple=True, required=True, help="A name. Repeat for each.")
@click.option("--adjudicator", default="", metavar="NAME", help="Who settles disagreements.")
@click.option(
    "--model",
    "models",
    multiple=True,
    default=[BUNDLED],
    show_default=True,
    help="May be repeated.",
)
@click.option(
    "--protocol",
    type=click.Choice(Protocol, case_sensitive=False),
    default=Protocol.PAPER.value,
    show_default=True,
)
@click.option(
    "--cases", type=click.IntRange(min=1), help=f"How many: {DEFAULT_CASES}, or all on the list."
)
@click.option("--list", "case_list", type=FILE, help="A CSV file of the photos to use.")
@click.option(
    "--strata",
    type=click.Choice(Strata, case_sensitive=False),
    default=Strata.NONE.value,
    help="Draw equal numbers from each of these groups.",
)
@click.option(
    "--threshold",
    type=float,
    metavar="UM",
    help="Where thickening starts, if not as on the device.",
)
@click.option(
    "--practice", type=click.IntRange(min=0), default=0, help="Unscored cases to start with."
)
@click.option(
    "--repeats", type=click.FloatRange(0, 1), help="Share shown twice; 0.1 if masked, else 0."
)
@click.option(
    "--washout", default=0, metavar="DAYS", help="The wait between a thickening study's halves."
)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option("--title", default="Reader study", show_default=True)
@questions_option
@instructions_option
@meanings_option
@click.option("--pattern", default="", help="How the photos' names say the patient: {id}_*")
def create(
    source: Path,
    out: Path,
    graders: tuple[str, ...],
    adjudicator: str,
    models: tuple[str, ...],
    protocol: Protocol,
    cases: int | None,
    case_list: Path | None,
    strata: Strata,
    threshold: float | None,
    practice: int,
    repeats: float | None,
    washout: int,
    seed: int,
    title: str,
    questions: Path | None,
    instructions: str | None,
    meanings: tuple[str, ...] | None,
    pattern: str,
) -> None:
    """Draw the cases of a study, and freeze their pictures."""
    from maculamap.studies.creation import create_study

    design = Design(
        title=title,
        protocol=protocol,
        wording=_reworded(PRESETS[protocol], questions, instructions, meanings),
        graders=tuple(name.strip() for name in graders),
        cases=cases or (None if case_list else DEFAULT_CASES),
        practice_cases=practice,
        repeat_share=USUAL_REPEAT_SHARE[protocol] if repeats is None else repeats,
        seed=seed,
        strata=strata,
        case_list=case_list,
        threshold_um=threshold,
        adjudicator=adjudicator.strip(),
        washout_days=washout,
    )
    loaded = [load_model(model) for model in models]
    made = create_study(source, out, loaded, design, NamePattern(pattern))
    for_practice = len(made.pack.items) - len(made.key.items)
    click.echo("\n".join(made.key.selection))
    click.echo(design.workload(len(made.key.cases), for_practice, len(models)))
    click.echo(f"Graders get only {made.pack.folder}; the rest of {out} holds the key.")


@click.command()
@study_argument
@questions_option
@instructions_option
@meanings_option
@click.option("--add-grader", "graders", multiple=True, metavar="NAME", help="May be repeated.")
@click.option("--adjudicator", metavar="NAME", help="Who settles disagreements.")
@click.option("--reason", default="", help="Why. New wording needs one once grading has begun.")
@by_option
def amend(
    folder: Path,
    questions: Path | None,
    instructions: str | None,
    meanings: tuple[str, ...] | None,
    graders: tuple[str, ...],
    adjudicator: str | None,
    reason: str,
    by: str,
) -> None:
    """Reword a study, add a grader, or name the adjudicator. The report lists each amendment."""
    if not (questions or instructions or meanings or graders or adjudicator):
        raise StudyError("Say what to change; --help lists the options.")
    study = open_study(folder)
    before = len(study.amendments())
    wording = _reworded(study.pack.brief.wording, questions, instructions, meanings)
    amendments.reword(folder, wording, reason, by)
    for name in graders:
        amendments.add_grader(folder, name, reason, by)
    if adjudicator:
        amendments.appoint_adjudicator(folder, adjudicator, by)
    click.echo("\n".join(entry.text for entry in study.amendments()[before:]) or "Saved.")


@click.command()
@study_argument
@click.option("--reason", default="", help="Why, if the adjudicator has not finished.")
@by_option
def lock(folder: Path, reason: str, by: str) -> None:
    """Close a study to answers, verdicts and changes."""
    study = amendments.lock(folder, reason, by)
    click.echo(f"The study is locked. {amendments.open_disputes(study)}".strip())


@click.command()
@study_argument
@click.option("--reason", required=True, help="Why. The report lists it.")
@by_option
def unlock(folder: Path, reason: str, by: str) -> None:
    """Open a locked study again."""
    amendments.unlock(folder, reason, by)
    click.echo("The study is unlocked, and its report will say so.")


def _reworded(
    usual: Wording, file: Path | None, instructions: str | None, meanings: tuple[str, ...] | None
) -> Wording:
    wording = read_wording(file, usual.instructions) if file else usual
    wording = Wording(instructions or wording.instructions, wording.questions)
    return wording.with_meanings(meanings) if meanings else wording


@click.group(commands=[create, amend, lock, unlock])
def study() -> None:
    """Set up, grade and report reader studies."""


@study.command()
@study_argument
@click.option("--grader", help="Your name. A copy that was made for one grader needs none.")
def grade(folder: Path, grader: str | None) -> None:
    """Open the grading window, at the first case without an answer."""
    pack = open_pack(folder)
    if is_for_adjudicator(pack):
        raise StudyError(f"{folder} is the adjudicator's copy; open it with study adjudicate.")
    if grader is None and len(pack.brief.graders) > 1:
        raise StudyError(f"Say who you are with --grader: {', '.join(pack.brief.graders)}.")
    _sit(grader_sitting(pack, pack.grader_named(grader or next(iter(pack.brief.graders)))))


@study.command()
@click.argument("folder", metavar="STUDY_OR_COPY", type=FOLDER)
def adjudicate(folder: Path) -> None:
    """Open the adjudicator's window, on the cases that the graders disagree about."""
    pack = open_pack(folder)
    _sit(adjudication_in(pack) if pack.folder == folder else adjudication_of(open_study(folder)))


@study.command()
@study_argument
def coordinate(folder: Path) -> None:
    """Open the coordinator's window: progress, amendments, adjudication and results."""
    opened = open_study(folder)
    require_display()
    from maculamap_app.grading.coordinator_window import CoordinatorWindow

    _run_window(lambda opengl: CoordinatorWindow(opened, opengl))


@study.command()
@study_argument
@click.option("--grader", help="The grader whom it is for.")
@click.option("--adjudicator", is_flag=True, help="It is for the adjudicator: the disputed cases.")
@click.option("--out", required=True, type=NEW_FOLDER)
def copy(folder: Path, grader: str | None, adjudicator: bool, out: Path) -> None:
    """Make a copy for one person to take away."""
    if bool(grader) == adjudicator:
        raise StudyError("Say whom the copy is for, with either --grader NAME or --adjudicator.")
    if grader:
        pack = open_pack(folder)
        pack.copy_for(pack.grader_named(grader), out)
    else:
        copy_for_adjudicator(open_study(folder), out)
    click.echo(f"The copy is in {out}.")


@study.command()
@study_argument
@click.argument("copies", nargs=-1, required=True, type=FOLDER)
@by_option
def merge(folder: Path, copies: tuple[Path, ...], by: str) -> None:
    """Take in the answers from copies. Doing it twice does no harm."""
    for path in copies:
        click.echo(f"New answers from {path}: {merge_copy(folder, open_pack(path), by)}.")


@study.command()
@click.argument("source", metavar="STUDY_OR_CSV", type=click.Path(exists=True, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.option("--pdf", type=NEW_FILE, help="Also write the report, with its plots.")
@click.option("--csv", type=NEW_FILE, help="Also write every score, one to a row.")
@questions_option
@click.option(
    "--grader", "graders", multiple=True, help="A grader's column in the CSV file. Repeat for each."
)
@by_option
def report(
    source: Path,
    as_json: bool,
    pdf: Path | None,
    csv: Path | None,
    questions: Path | None,
    graders: tuple[str, ...],
    by: str,
) -> None:
    """Report a study, or a CSV file of scores."""
    if any(path and path.exists() and path.samefile(source) for path in (pdf, csv)):
        raise StudyError(f"{source} is the source of this report; choose another name to write to.")
    ratings = _ratings(source, questions, graders, by)
    results = analyse(ratings)
    if csv:
        write_atomically(csv, scores_csv(ratings))
    if pdf:
        from maculamap_app.drawing.canvas import ensure_application
        from maculamap_app.exports.studies.pdf import study_pdf

        ensure_application()
        write_atomically(pdf, study_pdf(report_of(results)))
    click.echo(results_json(results) if as_json else report_of(results).text)


def _ratings(source: Path, questions: Path | None, graders: tuple[str, ...], by: str) -> Ratings:
    """A study notes each look at its results by arm. One of format 1 is left as it was."""
    if not source.is_dir():
        return read_ratings(source, read_wording(questions).questions if questions else (), graders)
    if questions or graders:
        raise StudyError(
            "--questions and --grader are for a CSV file of scores; a study knows its own."
        )
    opened = open_study(source)
    if by or opened.pack.brief.adjudicator or (opened.key.made and opened.pack.is_frozen):
        unmask(source, by or UNNAMED)
    return ratings_of(opened)


def _sit(sitting: Sitting) -> None:
    require_display()
    from maculamap_app.grading.grading_window import GradingWindow

    _run_window(lambda opengl: GradingWindow(sitting, opengl))


def _run_window(make: Callable[["OpenGLSupport"], "QWidget"]) -> None:
    from maculamap_app.ui.application import run_until_closed, start_application
    from maculamap_app.ui.opengl import OpenGLSupport

    application = start_application()
    opengl = OpenGLSupport(application)
    window = make(opengl)
    window.show()
    opengl.start()
    run_until_closed(application, window)
