"""`maculamap predict`"""

import math
from dataclasses import replace
from pathlib import Path

import click

from maculamap.estimate.model import load_model
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Point, Square
from maculamap.macula.placement import MIN_CROP_PX, Corrections
from maculamap_app.batch.run import Batch
from maculamap_app.cli.options import NEW_FOLDER, device_option, model_option
from maculamap_app.exports.formats import FORMATS

MAX_CROP_PX = 100_000


def _parse_crop(_context: click.Context, _option: click.Parameter, text: str) -> Corrections:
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
    default="auto",
    show_default=True,
    callback=_parse_crop,
    metavar="auto|whole|X,Y,SIZE",
    help="whole: the picture is a 7 mm macula already. X,Y,SIZE: centre and side in pixels.",
)
@click.option("--eye", type=click.Choice(["OD", "OS"], case_sensitive=False))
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
    crop: Corrections,
    eye: str | None,
    model: str,
    device: str,
    export: list[str],
    anonymous: bool,
) -> None:
    """Estimate photos and folders, without a window.

    Exits with 0 if no photo was refused, and otherwise with 1.
    """

    corrections = replace(crop, eye=Eye(eye) if eye else None)
    batch = Batch(load_model(model, device), corrections, out, export, anonymous)
    total, refused = batch.run(inputs)
    click.echo(f"Estimated {total - refused} of {total}; see {out / 'results.csv'}.")
    click.echo(f"{batch.model.label}. {batch.model.caveat}")
    click.get_current_context().exit(1 if refused else 0)
