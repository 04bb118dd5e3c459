"""What `train` and `compare` share."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from maculamap.quiet import silenced_stderr
from maculamap.training.engine.workspace import LOGS, check_is_free
from maculamap.training.recipes.loading import shipped_recipes
from maculamap_app.cli.options import FOLDER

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
