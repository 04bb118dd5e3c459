"""`maculamap compare`"""

from pathlib import Path

import click

from maculamap.errors import RecipeError
from maculamap.training.recipes.loading import load_recipe, resized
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

PAPERS_EXPERIMENTS = (
    "paper",
    "paper-other-seed",
    "paper-1-unet",
    "paper-2-unets",
    "paper-4-unets",
    "paper-5-unets",
    "paper-no-deep-supervision",
    "paper-l1",
    "paper-patchgan",
    "paper-no-growth",
    "paper-no-clahe",
    "pix2pix",
    "pan",
    "medgan",
)


@click.command(epilog=RECIPE_HELP)
@click.argument("dataset", type=FOLDER)
@click.argument("names", nargs=-1, metavar="[RECIPE]...")
@click.option("--out", required=True, type=NEW_FOLDER, help="A new folder for the comparison.")
@steps_option
@width_option
@click.option("--folds", type=click.IntRange(min=2), default=5, show_default=True)
@click.option("--one-fit", is_flag=True, help="Hold out only the first fold, not each in turn.")
@unlabelled_option
def compare(
    dataset: Path,
    names: tuple[str, ...],
    out: Path,
    steps: int | None,
    width: float,
    folds: int,
    one_fit: bool,
    unlabelled: tuple[Path, ...],
) -> None:
    """Train recipes on the same folds, and compare each with the first.

    Without any, runs every experiment of the paper. A run that was stopped resumes when the same
    command is given again.
    """
    recipes = {}
    for name in names or PAPERS_EXPERIMENTS:
        recipe = resized(load_recipe(name), steps=steps, width=width)
        if not isinstance(recipe, ThicknessRecipe):
            raise RecipeError(f"{name} is not a recipe for a thickness model.")
        if Path(name).stem in recipes:
            raise RecipeError(f"Two of the recipes are named {Path(name).stem}.")
        recipes[Path(name).stem] = recipe
    cluster = start_tensorflow(out)

    from maculamap.training.comparison_run import compare_recipes

    report = compare_recipes(dataset, out, recipes, folds, unlabelled, one_fit=one_fit)
    click.echo(f"{report}\nThe comparison is in {out}." if cluster.is_chief else ON_THE_CHIEF)
