"""`maculamap study create`, and the commands that change a study afterwards."""

from pathlib import Path

import click

from maculamap.errors import StudyError
from maculamap.estimate.model import BUNDLED, load_model
from maculamap.photos.patterns import NamePattern
from maculamap.studies import amendments
from maculamap.studies.design import DEFAULT_CASES, Design, Strata
from maculamap.studies.questions import PRESETS, USUAL_REPEAT_SHARE, Protocol, Wording, read_wording
from maculamap.studies.study import open_study
from maculamap_app.cli.options import FOLDER, NEW_FOLDER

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
