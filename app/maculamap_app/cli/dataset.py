"""`maculamap dataset`"""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from maculamap.datasets.importing.questions import FileQuestion
from maculamap.datasets.importing.records import Reason
from maculamap.datasets.layout import HARMLESS
from maculamap.errors import MapError
from maculamap.files import printable
from maculamap.oct.reports.page import Box
from maculamap.oct.scans import SAME_VISIT_DAYS
from maculamap.photos.patterns import NamePattern
from maculamap_app.cli import WrongCall
from maculamap_app.cli.options import FOLDER, NEW_FOLDER
from maculamap_app.runtime.startup import has_display, share_cores_by_picture

MAX_PRINTED = 20
"""Of each kind of problem."""
EXISTING = click.Path(exists=True, path_type=Path)
RECTANGLE = "LEFT,TOP,WIDTH,HEIGHT"

HINTS = {
    Reason.NO_PATIENT: "If the files' names say whose they are, give --pattern, such as "
    '--pattern "{id}_{date}_{eye}*".',
    Reason.UNKNOWN_PAGE: "Mark one page of each unknown device with `maculamap dataset mark PAGE`.",
}
"""What the command line can do about files that were left out."""


@click.group()
def dataset() -> None:
    """Make a dataset of your own photos and OCT scans, and check it."""


@dataset.command("import")
@click.argument("photos", type=EXISTING, required=False, metavar="PHOTOS")
@click.argument("scans", type=EXISTING, nargs=-1, metavar="OCT...")
@click.option(
    "--out", required=True, type=NEW_FOLDER, metavar="DATASET", help="A new folder for the dataset."
)
@click.option(
    "--pattern", default="", help="How files' names say whose they are: {id}_{date}_{eye}*"
)
@click.option("--oct-pattern", help="The same for OCT files, if they are named otherwise.")
@click.option(
    "--days",
    type=click.IntRange(min=0),
    default=SAME_VISIT_DAYS,
    show_default=True,
    help="The most days between a photo and its scan.",
)
@click.option("--attached", is_flag=True, help="Add the photos that have an OCT map in the viewer.")
@click.option(
    "--answer", "answers", multiple=True, metavar="KEY=VALUE", help="Such as dates=day-first."
)
def import_pairs(
    photos: Path | None,
    scans: tuple[Path, ...],
    out: Path,
    pattern: str,
    oct_pattern: str | None,
    days: int,
    attached: bool,
    answers: tuple[str, ...],
) -> None:
    """Pair photos with scans by patient, eye and nearest date, as a dataset that names nobody.

    OCT is any number of folders, files and spreadsheets. Leave PHOTOS out where the OCT's files
    hold the photos. Where a column or a date is ambiguous, it asks, and it shows how the first rows
    of each spreadsheet were understood.
    Exits with 1 where nothing could be paired.
    """
    from maculamap.clinic.store import Store
    from maculamap.installation import data_folder
    from maculamap.progress import progress_bar
    from maculamap_app.datasets import importing

    if not (photos or attached):
        raise click.UsageError("Give PHOTOS and OCT, or --attached.")
    if photos and not scans:
        scans, photos = (photos,), None
    patterns = NamePattern(pattern), NamePattern(pattern if oct_pattern is None else oct_pattern)
    job, ask = importing.ImportJob(photos, scans, out, *patterns, days, attached), Answers(answers)
    imported = importing.import_dataset(job, Store(data_folder()), ask, progress_bar)
    if ask.unused:
        click.echo(f"No question needed the answer to: {', '.join(sorted(ask.unused))}.", err=True)
    _print_some((one.reason, str(one.source), one.message) for one in imported.left_out)
    click.echo(printable("\n".join(imported.summary)))
    reasons = {one.reason for one in imported.left_out}
    click.echo("".join(f"{hint}\n" for why, hint in HINTS.items() if why in reasons), nl=False)
    raise SystemExit(0 if imported.pairs else 1)


def _print_some(problems: Iterable[tuple[str, str, str]]) -> str:
    """Print the first problems of each kind, with file and message, and return the counts."""
    counts = Counter[str]()
    for kind, file, message in problems:
        counts[kind] += 1
        if counts[kind] <= MAX_PRINTED:
            click.echo(printable(f"{kind[0].upper()}{kind[1:]}: {file}: {message}"))
    if counts:
        click.echo()
    return "; ".join(f"{kind}: {count}" for kind, count in counts.items())


@dataset.command()
@click.argument("folder", metavar="DATASET", type=FOLDER)
@click.option("--out", required=True, type=NEW_FOLDER, help="For the maps, sheets and lists.")
def check(folder: Path, out: Path) -> None:
    """Decode every pair, draw contact sheets, and name each problem.

    Exits with 1 where there is a problem, other than a copy of a photo or a blank margin.
    """
    from maculamap_app.datasets.checking import PROBLEMS_FILE, check_dataset

    share_cores_by_picture()
    checked = check_dataset(folder, out)
    counts = _print_some((one.fault, one.file, one.message) for one in checked.problems)
    click.echo("\n".join(checked.summary))
    click.echo(f"Problems, all in {PROBLEMS_FILE}: {counts}." if counts else "No problems.")
    click.echo(f"Look through the contact sheets in {printable(out)}.")
    raise SystemExit(1 if {problem.fault for problem in checked.problems} - HARMLESS else 0)


def _box(_context: click.Context, _option: click.Parameter, text: str | None) -> Box | None:
    try:
        return None if text is None else Box(*map(int, text.split(",")))
    except (TypeError, ValueError) as error:
        raise click.BadParameter(f"give four whole numbers, as {RECTANGLE}.") from error


@dataset.command()
@click.argument("folder", metavar="PAGES", type=FOLDER)
@click.option("--out", required=True, type=NEW_FOLDER, help="A new folder for the dataset.")
@click.option("--photo", callback=_box, metavar=RECTANGLE, help="In the marked page's pixels.")
@click.option("--map", "oct_map", callback=_box, metavar=RECTANGLE, help="The same, for the map.")
@click.option(
    "--page",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The marked page, if not the first by name.",
)
@click.option("--pattern", default="", help="How the pages' names say the patient: {id}_*")
@click.option("--keep-names", is_flag=True, help="Name pairs after their pages, not by number.")
def cut(
    folder: Path,
    out: Path,
    photo: Box | None,
    oct_map: Box | None,
    page: Path | None,
    pattern: str,
    keep_names: bool,
) -> None:
    """Cut the photo and the map out of a folder of report pages.

    Without --photo and --map, you mark them in a window. Exits with 1 where a page was skipped.
    """
    from maculamap.oct.reports.documents import open_document
    from maculamap_app.datasets.cutting import PageCutter, PairBoxes, cut_summary, pages_in

    if photo and oct_map:
        marked = page or pages_in(folder)[0]
        try:
            boxes = PairBoxes.on(open_document(marked).page(0), photo, oct_map)
        except MapError as error:
            raise MapError(f"{printable(marked)}, the marked page: {error}") from error
        count, skipped = PageCutter(folder, boxes, NamePattern(pattern), keep_names).run(out)
    elif photo or oct_map or page or not has_display():
        raise click.UsageError("Without a window, both --photo and --map are needed.")
    else:
        count, skipped = _cut_in_a_window(folder, out, pattern, keep_names)
    for line in skipped:
        click.echo(line, err=True)
    if photo:
        click.echo(cut_summary(count, skipped, out))
    raise SystemExit(0 if count and not skipped else 1)


def _cut_in_a_window(
    folder: Path, out: Path, pattern: str, keep_names: bool
) -> tuple[int, list[str]]:
    from maculamap_app.datasets.cut_window import CutWindow
    from maculamap_app.ui.application import run_until_closed, start_application

    application, results = start_application(), [(0, list[str]())]
    window = CutWindow(folder, out)
    window.pattern.setText(pattern)
    window.keep_names.setChecked(keep_names)
    window.was_cut.connect(lambda count, skipped: results.append((count, skipped)))
    window.show()
    run_until_closed(application, window)
    return results[-1]


@dataset.command()
@click.argument("page", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def mark(page: Path) -> None:
    """Mark the map and the colour bar on a device's page, in a window.

    All pages of that layout are then read by themselves. Exits with 1 if nothing was saved.
    """
    if not has_display():
        raise click.UsageError("Marking a page needs a display.")
    from maculamap_app.ui.application import run_until_closed, start_application
    from maculamap_app.ui.pages.mark_dialog import MarkDialog

    application, devices = start_application(), list[str]()
    dialog = MarkDialog(page)
    dialog.saved.connect(devices.append)
    dialog.show()
    run_until_closed(application, dialog)
    click.echo(f"Saved the layout of {printable(devices[0])}." if devices else "Nothing was saved.")
    raise SystemExit(0 if devices else 1)


class Answers:
    """An `Ask`. With nobody to ask, it stops and names the option to give."""

    def __init__(self, given: Sequence[str]) -> None:
        if wrong := [text for text in given if "=" not in text]:
            raise click.UsageError(f"Give --answer as KEY=VALUE, not as {wrong[0]}.")
        self._given = dict(text.split("=", 1) for text in given)
        self.unused = set(self._given)

    def __call__(self, question: FileQuestion) -> str:
        self.unused.discard(question.key)
        given = self._given.get(question.key)
        if question.preview:
            click.echo(printable(f"{question.text}\n{_aligned(question.preview)}\n"))
        if given is not None:
            known = (c for c in question.choices if _plain(c) == _plain(given))
            if answer := next(known, given if question.is_open else None):
                return answer
            raise click.UsageError(f"{given} is no answer to: {_with_options(question)}")
        if not question.is_settled and sys.stdin and sys.stdin.isatty():
            return _prompt(question)
        if question.default is None:
            raise WrongCall(_with_options(question))
        if not (question.is_settled or question.preview):
            click.echo(f"{_with_options(question)}\nTaken as {question.default}.", err=True)
        return question.default


def _plain(text: str) -> str:
    """Text as it may be typed: in any case, and with u for µ."""
    return " ".join(text.casefold().replace("μ", "u").split())


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(f"  {'  '.join(map(str.ljust, row, widths))}".rstrip() for row in rows)


def _with_options(question: FileQuestion) -> str:
    lines = (
        f'  --answer "{question.key}={answer}"' + (f"  ({words})" if words != answer else "")
        for answer, words in question.choices.items()
    )
    own = [f'  --answer "{question.key}=..."  (Your own answer)'] if question.is_open else []
    return "\n".join([f"{question.text} Give one of:", *lines, *own])


def _prompt(question: FileQuestion) -> str:
    numbered = {str(number): answer for number, answer in enumerate(question.choices, start=1)}
    click.echo("Is that right?" if question.preview else question.text, err=True)
    for number, answer in numbered.items():
        click.echo(f"  {number}. {question.choices[answer]}", err=True)
    if question.is_open:
        typed: str = click.prompt("Its number, or type another answer", err=True)
    else:
        typed = click.prompt("Number", type=click.Choice(numbered), show_choices=False, err=True)
    return numbered.get(typed, typed)
