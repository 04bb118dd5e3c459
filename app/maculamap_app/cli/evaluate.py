"""`maculamap evaluate`"""

from pathlib import Path

import click
import msgspec

from maculamap.estimate.model import load_model
from maculamap_app.cli.options import FOLDER, device_option, model_option


@click.command()
@click.argument("dataset", type=FOLDER)
@model_option
@device_option
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def evaluate(dataset: Path, model: str, device: str, as_json: bool) -> None:
    """Give a model's error in µm beside the average eye's."""
    from maculamap.datasets.pairs import read_pairs
    from maculamap.evaluation import evaluate as scorer
    from maculamap.evaluation.tables import thickness_report

    loaded = load_model(model, device)
    result = scorer.evaluate(read_pairs(dataset), loaded)
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(result)))
        return
    click.echo(f"{result.model}\n")
    if result.cross_validated_photos:
        click.echo(
            f"The model learned from {result.cross_validated_photos} of these photos, so they are "
            "scored with the cross-validation network that never saw their patient."
        )
    if result.left_out_photos:
        click.echo(f"Left out, as blank or of a patient it learned from: {result.left_out_photos}.")
    click.echo(thickness_report(result.figures))
