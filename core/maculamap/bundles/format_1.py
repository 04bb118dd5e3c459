"""Read models of format 1, whose networks have one unnamed input and one stacked output."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.manifest import Target, TensorSpec, stage_names

STACKED = "output_0"
"""What LiteRT calls an output that was given no name."""


class _Shape(msgspec.Struct):
    output_level: int = 0


class _Generator(msgspec.Struct):
    first: _Shape


class _Recipe(msgspec.Struct):
    generator: _Generator = msgspec.field(default_factory=lambda: _Generator(_Shape()))
    network: _Shape | None = None


class _Manifest(msgspec.Struct):
    """The fields that say what the channels were."""

    kind: str
    input_px: int
    recipe: _Recipe
    stages: int = 0
    target: Target = "um"


def with_declarations(manifest: dict[str, Any]) -> dict[str, Any]:
    """The manifest with its inputs and outputs declared, the latter in their channels' order."""
    old = msgspec.convert(manifest, _Manifest)
    size_px = old.input_px >> (old.recipe.network or old.recipe.generator.first).output_level
    cells, stages = (size_px, size_px), stage_names(old.stages)
    image_unit = "0 to 1"
    if old.kind == "landmarks":
        image_unit = "standard deviations"
        outputs = dict.fromkeys(("fovea", "disc"), TensorSpec(cells, "log odds"))
    elif old.target == "rgb":
        outputs = dict.fromkeys(stages, TensorSpec((*cells, 3), "0 to 1"))
    else:
        outputs = dict.fromkeys((*stages, "below", "above"), TensorSpec(cells, "µm"))
        outputs["right_eye"] = TensorSpec(cells, "log odds")
    inputs = {"image": TensorSpec((old.input_px, old.input_px, 3), image_unit)}
    return {**manifest, **msgspec.to_builtins({"inputs": inputs, "outputs": outputs})}


def unstacked(stacked: Mapping[str, Array], outputs: Mapping[str, TensorSpec]) -> dict[str, Array]:
    """A network's one output, by name. Every declared output has the same number of channels."""
    parts = np.split(stacked[STACKED], len(outputs), axis=-1)
    return {name: part.squeeze() for name, part in zip(outputs, parts, strict=True)}


def named_held_out(arrays: dict[str, Array]) -> dict[str, Array]:
    """The arrays of `held_out.npz`, which stacked each photo's outputs as a generator of µm did."""
    *stages, below, above, right_eye = np.moveaxis(arrays.pop("outputs"), -1, 0)
    return arrays | {
        "stages_um": np.stack(stages, axis=1),
        "below_um": below,
        "above_um": above,
        "right_eye_log_odds": right_eye.mean(axis=(1, 2), dtype=np.float32),
    }
