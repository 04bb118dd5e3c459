"""Read models of format 1, whose networks have one unnamed input and one stacked output."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.manifest import TensorSpec, stage_names

STACKED = "output_0"
"""What LiteRT calls an output that was given no name."""


def with_declarations(manifest: dict[str, Any]) -> dict[str, Any]:
    """The manifest with its inputs and outputs declared, the latter in their channels' order."""
    kind, recipe, input_px = manifest["kind"], manifest["recipe"], manifest["input_px"]
    unet = recipe["network"] if kind == "landmarks" else recipe["generator"]["first"]
    cells, stages = (input_px >> unet["output_level"],) * 2, stage_names(manifest.get("stages", 0))
    image_unit = "0 to 1"
    if kind == "landmarks":
        image_unit = "standard deviations"
        outputs = dict.fromkeys(("fovea", "disc"), TensorSpec(cells, "log odds"))
    elif manifest.get("target") == "rgb":
        outputs = dict.fromkeys(stages, TensorSpec((*cells, 3), "0 to 1"))
    else:
        outputs = dict.fromkeys((*stages, "below", "above"), TensorSpec(cells, "µm"))
        outputs["right_eye"] = TensorSpec(cells, "log odds")
    inputs = {"image": TensorSpec((input_px, input_px, 3), image_unit)}
    return {**manifest, **msgspec.to_builtins({"inputs": inputs, "outputs": outputs})} | {
        "has_stacked_output": True
    }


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
