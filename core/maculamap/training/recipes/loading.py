"""Read a recipe's TOML file, which may be `based_on` another."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from maculamap.errors import RecipeError
from maculamap.files import read_toml
from maculamap.training.recipes.landmarks import LandmarkRecipe
from maculamap.training.recipes.signs import SignsRecipe
from maculamap.training.recipes.thickness import ThicknessRecipe
from maculamap_resources import RECIPES

Recipe = ThicknessRecipe | LandmarkRecipe | SignsRecipe

MAX_ANCESTORS = 50


def shipped_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(RECIPES.glob("*.toml"))}


def load_recipe(name_or_file: str) -> Recipe:
    try:
        recipe: Recipe = msgspec.convert(_settings(name_or_file, Path(), ()), Recipe)
    except ValueError as error:
        raise RecipeError(f"The recipe {name_or_file} is not valid: {error}.") from error
    return recipe


def resized(
    recipe: Recipe, *, epochs: int | None = None, steps: int | None = None, width: float = 1.0
) -> Recipe:
    """The same recipe, for another length or with another number of channels."""
    if epochs and steps:
        raise RecipeError("Give either a number of epochs or a number of steps.")
    if epochs or steps:
        recipe = replace(recipe.with_epochs(epochs) if epochs else recipe, steps=steps)
    return recipe.with_width(width)


def _settings(name_or_file: str, folder: Path, descendants: tuple[Path, ...]) -> dict[str, Any]:
    shipped = shipped_recipes()
    path = shipped.get(name_or_file, folder / name_or_file).resolve()
    if path in descendants:
        raise RecipeError(f"The recipe {name_or_file} is based on itself.")
    if len(descendants) > MAX_ANCESTORS:
        raise RecipeError(f"A recipe may be based on a chain of at most {MAX_ANCESTORS} others.")
    try:
        own = read_toml(path)
    except (FileNotFoundError, IsADirectoryError) as error:
        raise RecipeError(
            f"There is no recipe {name_or_file}: name a file, or one of {', '.join(shipped)}."
        ) from error
    if "based_on" not in own:
        return own
    inherited = _settings(str(own.pop("based_on")), path.parent, (*descendants, path))
    return _merged(inherited | {"name": ""}, own)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merged(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }
