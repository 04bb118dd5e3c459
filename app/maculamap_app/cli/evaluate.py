"""`maculamap evaluate`"""

from pathlib import Path

import click
import msgspec

from maculamap.estimate.model import load_model
from maculamap.files import write_atomically
from maculamap_app.cli.options import FOLDER, device_option, model_option


def _new_png(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    if path and (path.suffix.lower() != ".png" or path.exists() or not path.parent.is_dir()):
        raise click.BadParameter("name a new .png file, in a folder that exists.")
    return path


@click.command()
@click.argument("dataset", type=FOLDER)
@model_option
@device_option
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@click.option(
    "--picture",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_new_png,
    metavar="FILE.png",
    help="Also draw the best, the typical and the worst case.",
)
def evaluate(dataset: Path, model: str, device: str, as_json: bool, picture: Path | None) -> None:
    """Give a model's error in µm, and the paper's four metrics, beside a constant's."""
    from maculamap.datasets.pairs import open_dataset
    from maculamap.evaluation import evaluate as scorer

    loaded = load_model(model, device)
    result, examples = scorer.evaluate(open_dataset(dataset), loaded)
    if picture:
        from maculamap_app.exports.examples import examples_png

        write_atomically(picture, examples_png(result, examples))
    click.echo(msgspec.json.format(msgspec.json.encode(result)) if as_json else result.report)
