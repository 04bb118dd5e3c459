"""`maculamap study`"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from maculamap.errors import StudyError
from maculamap.files import write_atomically
from maculamap.studies.adjudication import (
    adjudication_in,
    adjudication_of,
    copy_for_adjudicator,
    is_for_adjudicator,
)
from maculamap.studies.amendments import merge_copy, unmask
from maculamap.studies.pack import open_pack
from maculamap.studies.questions import read_wording
from maculamap.studies.ratings import Ratings, ratings_of
from maculamap.studies.results import results_json
from maculamap.studies.score_files import read_ratings
from maculamap.studies.sitting import Sitting, grader_sitting
from maculamap.studies.statistics import analyse
from maculamap.studies.study import open_study
from maculamap_app.cli.options import FOLDER, NEW_FOLDER, require_display
from maculamap_app.cli.study_setup import (
    amend,
    by_option,
    create,
    lock,
    questions_option,
    study_argument,
    unlock,
)
from maculamap_app.exports.studies.report import report_of
from maculamap_app.exports.studies.scores_csv import scores_csv

if TYPE_CHECKING:
    from PySide6.QtWidgets import QWidget

    from maculamap_app.ui.opengl import OpenGLSupport

NEW_FILE = click.Path(dir_okay=False, path_type=Path)
UNNAMED = "someone at the command line"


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
