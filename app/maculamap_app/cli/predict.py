"""`maculamap predict`"""

import math
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from maculamap.clinic.store import Store
from maculamap.errors import MaculaMapError, StoreError
from maculamap.estimate.model import load_model
from maculamap.files import printable
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Point, Square
from maculamap.installation import data_folder
from maculamap.macula.placement import MIN_CROP_PX, Corrections
from maculamap.macula.turns import Turn
from maculamap.photos.patterns import NamePattern
from maculamap_app.batch.folder import RESULTS_FILE, OutputFolder
from maculamap_app.batch.run import Batch, Flags
from maculamap_app.cli.options import NEW_FOLDER, device_option, model_option
from maculamap_app.exports.formats import FORMATS
from maculamap_app.exports.letterhead import Letterhead, saved_letterhead

MAX_CROP_PX = 100_000


def _parse_crop(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> Corrections | None:
    if text is None:
        return None
    if text.lower() in ("auto", "whole"):
        return Corrections(whole=text.lower() == "whole")
    try:
        x, y, size_px = (float(part) for part in text.split(","))
    except ValueError:
        raise click.BadParameter("give auto, whole, or three numbers as X,Y,SIZE.") from None
    if not (MIN_CROP_PX <= size_px <= MAX_CROP_PX and math.hypot(x, y) <= MAX_CROP_PX):
        raise click.BadParameter(
            f"SIZE runs from {MIN_CROP_PX}, and no number is over {MAX_CROP_PX}."
        )
    return Corrections(crop=Square(Point(x, y), size_px))


def _parse_formats(_context: click.Context, _option: click.Parameter, text: str) -> list[str]:
    names = list(dict.fromkeys(text.lower().replace(",", " ").split()))
    if unknown := [name for name in names if name not in FORMATS]:
        raise click.BadParameter(f"{unknown[0]} is not one of {', '.join(FORMATS)}.")
    return names


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--out", required=True, type=NEW_FOLDER, help="The folder for the results.")
@click.option(
    "--crop",
    callback=_parse_crop,
    metavar="auto|whole|X,Y,SIZE",
    help="auto: find it, even where one is saved. whole: the picture is a 7 mm macula already. "
    "X,Y,SIZE: centre and side in pixels.",
)
@click.option("--eye", type=click.Choice(["OD", "OS"], case_sensitive=False))
@click.option(
    "--turn",
    type=click.Choice([turn.value for turn in Turn], case_sensitive=False),
    help="Turn each photo clockwise by these degrees, or flip it top to bottom.",
)
@click.option("--pattern", default="", help="What the files' names say: {id}_{date}_{eye}*")
@click.option("--no-reviews", is_flag=True, help="Ignore what was saved in the viewer.")
@model_option
@device_option
@click.option(
    "--export",
    default="png,npz",
    show_default=True,
    callback=_parse_formats,
    metavar="FORMATS",
    help=f"Any of {','.join(FORMATS)}.",
)
@click.option("--anonymous", is_flag=True, help="Leave out identifiers and file names.")
def predict(
    inputs: tuple[Path, ...],
    out: Path,
    crop: Corrections | None,
    eye: str | None,
    turn: str | None,
    pattern: str,
    no_reviews: bool,
    model: str,
    export: list[str],
    anonymous: bool,
) -> None:
    """Estimate photos and folders, without a window.

    Corrections and patients that were saved in the viewer apply, unless a flag overrides them.
    Exits with 0 if no photo was refused, and otherwise with 1.
    """
    flags = Flags(crop, Eye(eye) if eye else None, Turn(turn) if turn else None)
    names, store, visits = NamePattern(pattern), None if no_reviews else _saved_reviews(), None
    if store and any(FORMATS[name].is_report for name in export):
        from maculamap_app.batch.visits import SavedVisits

        visits = SavedVisits(store, inputs, names)
    letterhead = Letterhead() if no_reviews else saved_letterhead(data_folder())
    batch = Batch(load_model(model), flags, store, visits, names, export, anonymous, letterhead)
    folder = OutputFolder(out, inputs, anonymous=anonymous)
    with _interrupted_by_termination():
        table = batch.run(folder)
    total = len(table.rows)
    click.echo(f"Estimated {total - table.refused} of {total}; see {printable(table.path)}.")
    if folder.moved_aside:
        click.echo(f"Outdated files moved to {printable(folder.aside)}: {folder.moved_aside}.")
    click.echo(f"{batch.model.label}. {batch.model.caveat}")
    if table.path.name != RESULTS_FILE:
        raise MaculaMapError(
            f"{RESULTS_FILE} is locked, perhaps by a spreadsheet, and is out of date; "
            f"this run's table is {table.path.name}."
        )
    click.get_current_context().exit(1 if table.refused else 0)


def _saved_reviews() -> Store | None:
    """The store, once it has proved readable; None if nothing was ever saved."""
    store = Store(data_folder())
    try:
        store.news(None)
    except StoreError as error:
        raise StoreError(f"{error} To go on without them, give --no-reviews.") from error
    return store if store.path.exists() or store.unsaved.all() else None


@contextmanager
def _interrupted_by_termination() -> Iterator[None]:
    """Let a scheduler's or a shutdown's signal end a batch as Ctrl+C does."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
