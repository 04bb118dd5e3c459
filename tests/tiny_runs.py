"""Recipes small enough for a test, and the command line to run them with."""

import zipfile
from pathlib import Path

from click.testing import CliRunner

from maculamap_app.cli import main

TINY = """
kind = "thickness"
name = "Tiny"
oct_device = "Drawn maps"
folds = 2
batch_size = 4
growth = { epochs = 2, learning_rate = 0.003 }
[finish]
epochs = 1
learning_rate = 0.001
discriminator_width = 2
adversarial_weight = 0.01
perceptual_weight = 0.1
[generator]
stages = 2
lesion_cells = [4, 32]
first = { widths = [4, 4, 4] }
later = { widths = [4, 4] }
"""
SHALLOW = """
based_on = "{}"
batch_size = 4
folds = 2
finish.discriminator_width = 2
generator.first.widths = [4, 4]
generator.later.widths = [4, 4]
"""
"""Any of the paper's recipes, with U-Nets of two levels."""


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def unpack_earlier_models(folder):
    """Tiny models that earlier versions trained, with those versions' results.

    Version 0.2 wrote `um`, `rgb` and `landmarks`. The others are named after their versions.
    """
    with zipfile.ZipFile(Path(__file__).with_name("earlier_models.zip")) as archive:
        archive.extractall(folder)
    return folder


def recipe_file(folder, text, name="recipe"):
    (folder / f"{name}.toml").write_text(text)
    return str(folder / f"{name}.toml")
