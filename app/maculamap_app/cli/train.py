"""`maculamap train` and `maculamap compare`"""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from maculamap.datasets.bscans import has_bscans
from maculamap.errors import RecipeError
from maculamap.estimate.model import load_model
from maculamap.files import printable
from maculamap.processes import silenced_stderr
from maculamap.training.engine.workspace import LOGS, check_is_free
from maculamap.training.events import Finished, Monitor, event_line
from maculamap.training.recipes.landmarks import LandmarkRecipe
from maculamap.training.recipes.loading import load_recipe, resized, shipped_recipes
from maculamap.training.recipes.signs import SignsRecipe
from maculamap.training.recipes.thickness import ThicknessRecipe
from maculamap_app.cli.options import FOLDER, NEW_FOLDER

if TYPE_CHECKING:
    from maculamap.training.engine.cluster import Cluster

ON_THE_CHIEF = "Finished. The result is on the first machine."
RECIPE_HELP = f"A recipe is a TOML file, or one of: {', '.join(shipped_recipes())}."

steps_option = click.option(
    "--steps",
    type=click.IntRange(min=1),
    help="A budget for each fit, which the recipe's phases share in place of their epochs.",
)
width_option = click.option(
    "--width",
    type=click.FloatRange(min=0.01, max=8),
    default=1.0,
    help="Multiplies every layer's channels. 0.125 makes the paper's recipes fit for a CPU.",
)
unlabelled_option = click.option(
    "--unlabelled",
    multiple=True,
    type=FOLDER,
    help="Whole photos without an OCT, for a model to practise on. May be repeated.",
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


def start_tensorflow(out: Path) -> "Cluster":
    """Start TensorFlow. That takes seconds, so a folder that is taken is refused first."""
    if not os.environ.get("TF_CONFIG"):
        check_is_free(out)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    logging.getLogger("tensorflow").addFilter(lambda record: record.levelno >= logging.ERROR)
    with silenced_stderr():
        from maculamap.training.engine.cluster import find_cluster

        cluster = find_cluster()
    click.echo(f"Training on {cluster}. To watch: tensorboard --logdir {out / LOGS}", err=True)
    return cluster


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
    click.get_current_context().meta["prints_events"] = events  # A failure is then one too.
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

    monitor = Monitor(lambda event: click.echo(event_line(event))) if events else Monitor()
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
