"""`maculamap train`"""

from pathlib import Path

import click
from msgspec.structs import replace

from maculamap.datasets.bscans import has_bscans
from maculamap.errors import RecipeError
from maculamap.estimate.model import load_model
from maculamap.files import printable
from maculamap.training.events import Event, Finished, Monitor, event_line
from maculamap.training.recipes.landmarks import LandmarkRecipe
from maculamap.training.recipes.loading import load_recipe, resized
from maculamap.training.recipes.signs import SignsRecipe
from maculamap.training.recipes.thickness import ThicknessRecipe
from maculamap_app.cli.options import FOLDER, NEW_FOLDER
from maculamap_app.cli.training_options import (
    ON_THE_CHIEF,
    RECIPE_HELP,
    start_tensorflow,
    steps_option,
    unlabelled_option,
    width_option,
)


@click.command(epilog=RECIPE_HELP)
@click.argument("datasets", metavar="DATASET...", type=FOLDER, nargs=-1, required=True)
@click.option("--out", required=True, type=NEW_FOLDER, help="A new folder for the model.")
@click.option(
    "--recipe",
    "recipe_name",
    metavar="NAME_OR_FILE",
    help="By default slim, or fine-tune with --from.",
)
@click.option(
    "--from", "start", metavar="MODEL", help="A model to fine-tune: a folder, or bundled."
)
@click.option("--name", help="What the viewer calls the model. By default, its folder's name.")
@click.option(
    "--epochs",
    type=click.IntRange(min=1),
    help="Epochs for each phase of the recipe. Fine-tuning a model of µm has none.",
)
@click.option("--events", is_flag=True, help="Print progress as lines of JSON, for a program.")
@steps_option
@width_option
@unlabelled_option
def train(
    datasets: tuple[Path, ...],
    out: Path,
    recipe_name: str | None,
    start: str | None,
    name: str | None,
    epochs: int | None,
    events: bool,
    steps: int | None,
    width: float,
    unlabelled: tuple[Path, ...],
) -> None:
    """Train a model, and measure it on patients that it never saw.

    The signs recipe takes several graded datasets. Every other recipe takes one dataset,
    which for a new thickness model may be followed by datasets of B-scans.
    A run that was stopped resumes when the same command is given again.
    """
    recipe = load_recipe(recipe_name or ("fine-tune" if start else "slim"))
    recipe = resized(recipe, epochs=epochs, steps=steps, width=width)
    recipe = replace(recipe, name=printable(name or recipe.name or out.resolve().name))
    estimates_um = isinstance(recipe, ThicknessRecipe) and not (recipe.method.paints or start)
    if not isinstance(recipe, SignsRecipe) and not all(
        estimates_um and has_bscans(one) for one in datasets[1:]
    ):
        raise RecipeError(
            "Give one dataset. Only a signs recipe takes several, and a new generator of µm may "
            "take datasets of B-scans after its pairs."
        )
    if unlabelled and isinstance(recipe, ThicknessRecipe) and not estimates_um:
        raise RecipeError("Neither fine-tuning nor a recipe that paints can use --unlabelled.")
    if start and (isinstance(recipe, SignsRecipe) or width != 1):
        raise RecipeError("--from continues a thickness model or a finder, at its own width.")
    model = load_model(start) if start and isinstance(recipe, ThicknessRecipe) else None
    cluster = start_tensorflow(out)

    from maculamap.training.landmark_run import train_landmarks
    from maculamap.training.signs.run import train_signs
    from maculamap.training.thickness_run import train_thickness

    monitor = Monitor(_print) if events else Monitor()
    if isinstance(recipe, LandmarkRecipe):
        report = train_landmarks(datasets[0], out, recipe, unlabelled, start)
    elif isinstance(recipe, SignsRecipe):
        report = train_signs(datasets, out, recipe, unlabelled)
    else:
        report = train_thickness(datasets[0], out, recipe, unlabelled, model, monitor, datasets[1:])
    if events:
        monitor.send(Finished(report))
    else:
        click.echo(f"{report}\n\nThe model is in {out}." if cluster.is_chief else ON_THE_CHIEF)


def _print(event: Event) -> None:
    click.echo(event_line(event))
