"""`maculamap evaluate`"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import msgspec

from maculamap.datasets.layout import MAPS
from maculamap.estimate.model import BUNDLED, load_model
from maculamap.files import write_atomically
from maculamap_app.cli.options import FOLDER, device_option, model_option
from maculamap_app.runtime.startup import share_cores_by_picture


def _new_file(name: str, suffix: str, purpose: str) -> Callable[[Any], Any]:
    """An option that names a file to write. None is ever replaced."""

    def checked(
        _context: click.Context, _option: click.Parameter, path: Path | None
    ) -> Path | None:
        if path and (path.suffix.lower() != suffix or path.exists() or not path.parent.is_dir()):
            raise click.BadParameter(f"name a new {suffix} file, in a folder that exists.")
        return path

    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option(name, type=kind, callback=checked, metavar=f"FILE{suffix}", help=purpose)


@click.command()
@click.argument("dataset", type=FOLDER)
@model_option
@device_option
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@_new_file("--report", ".pdf", "Also write a report, with a Bland-Altman plot.")
@_new_file("--csv", ".csv", "Also write a row for each eye, with its estimate and its OCT.")
@_new_file("--picture", ".png", "Also draw the best, the typical and the worst case.")
@click.option(
    "--threshold",
    type=click.IntRange(100, 500),
    metavar="UM",
    help="The central thickness from which a macula is thickened. By default, the device's own.",
)
def evaluate(
    dataset: Path,
    model: str,
    as_json: bool,
    report: Path | None,
    csv: Path | None,
    picture: Path | None,
    threshold: int | None,
) -> None:
    """Measure a model against a dataset's OCT: error, bias, correlation and thickening found.

    A graded dataset, which has photos/ and no OCT, scores a signs model instead.
    """
    share_cores_by_picture()
    if (dataset / "photos").is_dir() and not (dataset / MAPS).is_dir():
        if report or csv or picture or threshold:
            raise click.UsageError("--report, --csv, --picture and --threshold need an OCT.")
        click.echo(_evaluate_signs(dataset, model, as_json=as_json))
        return
    from maculamap.datasets.pairs import open_dataset
    from maculamap.evaluation import evaluate as scorer

    loaded = load_model(model)
    result, examples = scorer.evaluate(open_dataset(dataset), loaded, threshold_um=threshold)
    figures = msgspec.to_builtins(msgspec.structs.replace(result, eyes=()))
    del figures["eyes"]
    click.echo(msgspec.json.format(msgspec.json.encode(figures)) if as_json else result.report)
    if csv:
        from maculamap_app.exports.evaluation_report import evaluation_csv

        write_atomically(csv, evaluation_csv(result))
    if report:
        from maculamap.installation import data_folder
        from maculamap_app.exports.evaluation_report import evaluation_pdf
        from maculamap_app.exports.letterhead import saved_letterhead

        write_atomically(report, evaluation_pdf(result, saved_letterhead(data_folder())))
    if picture:
        from maculamap_app.exports.evaluation_report import examples_png

        write_atomically(picture, examples_png(result, examples))


def _evaluate_signs(dataset: Path, model: str, *, as_json: bool) -> str:
    from maculamap.datasets.graded import read_graded
    from maculamap.evaluation.signs import evaluate_signs, signs_report
    from maculamap.signs.model import bundled_signs_model, load_signs_model

    loaded = bundled_signs_model() if model == BUNDLED else load_signs_model(Path(model))
    data = read_graded([dataset], loaded.manifest.input_px)
    figures = evaluate_signs(data, loaded)
    if as_json:
        return msgspec.json.format(msgspec.json.encode(figures).decode())
    return "\n\n".join([*data.notes, signs_report(figures)])
