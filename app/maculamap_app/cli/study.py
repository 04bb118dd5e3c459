"""`maculamap study`"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from maculamap.errors import StudyError
from maculamap.estimate.model import BUNDLED, load_model
from maculamap.files import write_atomically
from maculamap.photos.patterns import NamePattern
from maculamap.studies.design import (
    DEFAULT_CASES,
    DEFAULT_REPEAT_SHARE,
    DEFAULT_WORDING,
    Design,
    Protocol,
    Wording,
)
from maculamap.studies.pack import open_pack
from maculamap.studies.ratings import read_ratings
from maculamap.studies.statistics import analyse
from maculamap.studies.study import open_study
from maculamap_app.cli.options import FOLDER, NEW_FOLDER, require_display
from maculamap_app.exports.study_tables import results_text, tidy_csv

if TYPE_CHECKING:
    from PySide6.QtWidgets import QWidget

    from maculamap_app.ui.opengl import OpenGLSupport

NEW_FILE = click.Path(dir_okay=False, path_type=Path)
study_argument = click.argument("folder", metavar="STUDY", type=FOLDER)


@click.group()
def study() -> None:
    """Set up, grade and report reader studies."""


@study.command()
@click.argument("source", metavar="DATASET_OR_PHOTOS", type=FOLDER)
@click.option("--out", required=True, type=NEW_FOLDER, help="A new folder for the study.")
@click.option("--grader", "graders", multiple=True, required=True, help="A name. Repeat for each.")
@click.option(
    "--model",
    "models",
    multiple=True,
    default=[BUNDLED],
    show_default=True,
    help="May be repeated.",
)
@click.option(
    "--protocol", type=click.Choice([p.value for p in Protocol]), default="paper", show_default=True
)
@click.option("--cases", type=click.IntRange(min=1), default=DEFAULT_CASES, show_default=True)
@click.option(
    "--practice", type=click.IntRange(min=0), default=0, help="Unscored cases to start with."
)
@click.option(
    "--repeats", type=click.FloatRange(0, 1), help="Share shown twice; 0.1 if masked, else 0."
)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option("--title", default="Reader study", show_default=True)
@click.option("--instructions", help="In place of the protocol's own.")
@click.option("--meanings", nargs=4, metavar="TEXT TEXT TEXT TEXT", help="What 0, 1, 2 and 3 mean.")
@click.option("--pattern", default="", help="How the photos' names say the patient: {id}_*")
def create(
    source: Path,
    out: Path,
    graders: tuple[str, ...],
    models: tuple[str, ...],
    protocol: str,
    cases: int,
    practice: int,
    repeats: float | None,
    seed: int,
    title: str,
    instructions: str | None,
    meanings: tuple[str, str, str, str] | None,
    pattern: str,
) -> None:
    """Draw the cases of a study, and freeze their maps."""
    from maculamap.studies.creation import create_study

    chosen = Protocol(protocol)
    usual = DEFAULT_WORDING[chosen]
    design = Design(
        title=title,
        protocol=chosen,
        wording=Wording(instructions or usual.instructions, meanings or usual.meanings),
        graders=tuple(name.strip() for name in graders),
        cases=cases,
        practice_cases=practice,
        repeat_share=DEFAULT_REPEAT_SHARE[chosen] if repeats is None else repeats,
        seed=seed,
    )
    loaded = [load_model(model) for model in models]
    made = create_study(source, out, loaded, design, NamePattern(pattern))
    click.echo("\n".join(made.key.selection))
    click.echo(f"Graders get only {made.pack.folder}; the rest of {out} holds the key.")


@study.command()
@study_argument
@click.option("--grader", help="Your name. A copy that was made for one grader needs none.")
def grade(folder: Path, grader: str | None) -> None:
    """Open the grading window, at the first case without an answer."""

    pack = open_pack(folder)
    if grader is None and len(pack.brief.graders) > 1:
        raise StudyError(f"Say who you are with --grader: {', '.join(pack.brief.graders)}.")
    name = pack.grader_named(grader or next(iter(pack.brief.graders)))
    require_display()
    from maculamap_app.grading.entry import grading_window

    _run_window(lambda opengl: grading_window(pack, name, opengl))


@study.command()
@study_argument
def coordinate(folder: Path) -> None:
    """Open the coordinator's window: progress, results, wording and adjudication."""

    opened = open_study(folder)
    require_display()
    from maculamap_app.grading.coordinator_window import CoordinatorWindow

    _run_window(lambda opengl: CoordinatorWindow(opened, opengl))


@study.command()
@study_argument
@click.option("--grader", required=True)
@click.option("--out", required=True, type=NEW_FOLDER)
def copy(folder: Path, grader: str, out: Path) -> None:
    """Make a copy for one grader to take away."""

    pack = open_pack(folder)
    pack.copy_for(pack.grader_named(grader), out)
    click.echo(f"The copy is in {out}.")


@study.command()
@study_argument
@click.argument("copies", nargs=-1, required=True, type=FOLDER)
def merge(folder: Path, copies: tuple[Path, ...]) -> None:
    """Take in the answers from graders' copies. Doing it twice does no harm."""

    pack = open_pack(folder)
    for path in copies:
        click.echo(f"New answers from {path}: {pack.merge(open_pack(path))}.")


@study.command()
@click.argument("source", metavar="STUDY_OR_CSV", type=click.Path(exists=True, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.option("--pdf", type=NEW_FILE, help="Also write the report, with its plots.")
@click.option("--csv", type=NEW_FILE, help="Also write every score, one to a row.")
def report(source: Path, as_json: bool, pdf: Path | None, csv: Path | None) -> None:
    """Report a study, or a CSV file of grader,case,score."""

    if any(path and path.exists() and path.samefile(source) for path in (pdf, csv)):
        raise StudyError(f"{source} is the source of this report; choose another name to write to.")
    ratings = open_study(source).ratings() if source.is_dir() else read_ratings(source)
    results = analyse(ratings)
    if csv:
        write_atomically(csv, tidy_csv(ratings))
    if pdf:
        from maculamap_app.drawing.canvas import ensure_application
        from maculamap_app.exports.study_report import study_pdf

        ensure_application()
        write_atomically(pdf, study_pdf(results))
    click.echo(
        msgspec.json.format(msgspec.json.encode(results)) if as_json else results_text(results)
    )


def _run_window(make: Callable[["OpenGLSupport"], "QWidget"]) -> None:
    from maculamap_app.ui.application import run_until_closed, start_application
    from maculamap_app.ui.opengl import OpenGLSupport

    application = start_application()
    opengl = OpenGLSupport(application)
    window = make(opengl)
    window.show()
    opengl.start()
    run_until_closed(application, window)
