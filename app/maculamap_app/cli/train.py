"""`maculamap train`"""

import os
from pathlib import Path

import click

from maculamap.errors import RecipeError
from maculamap.quiet import without_native_chatter
from maculamap_app.cli.options import FOLDER, NEW_FOLDER


@click.command()
@click.argument("dataset", type=FOLDER)
@click.option("--out", required=True, type=NEW_FOLDER, help="A new folder for the model.")
@click.option(
    "--recipe",
    "recipe_name",
    default="slim",
    show_default=True,
    metavar="NAME_OR_FILE",
    help="slim, bundled, landmarks, or a TOML file.",
)
@click.option("--epochs", type=click.IntRange(min=1), help="Epochs for each phase of the recipe.")
@click.option(
    "--unlabelled",
    multiple=True,
    type=FOLDER,
    help="Whole photos without an OCT, for a recipe with a teacher. May be repeated.",
)
def train(
    dataset: Path, out: Path, recipe_name: str, epochs: int | None, unlabelled: tuple[Path, ...]
) -> None:
    """Train a model, and measure it on patients that it never saw.

    A run that was stopped resumes when the same command is given again.
    """
    from maculamap.training.recipes import LandmarkRecipe, load_recipe, with_epochs
    from maculamap.training.workspace import check_is_free

    recipe = load_recipe(recipe_name)
    if epochs:
        recipe = with_epochs(recipe, epochs)
    if unlabelled and (isinstance(recipe, LandmarkRecipe) or not recipe.teacher):
        raise RecipeError("Only a recipe with a teacher, such as bundled, can use --unlabelled.")
    check_is_free(out)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with without_native_chatter():
        from maculamap.training.landmark_run import train_landmarks
        from maculamap.training.thickness_run import train_thickness

    if isinstance(recipe, LandmarkRecipe):
        click.echo(train_landmarks(dataset, out, recipe))
    else:
        click.echo(train_thickness(dataset, out, recipe, unlabelled))
    click.echo(f"\nThe model is in {out}.")
