"""A DINOv2 of two narrow blocks with random weights, in the published layout."""

import json

import numpy as np
from safetensors.numpy import save_file

WIDTH = 8
CONFIG = {"model_type": "dinov2", "num_hidden_layers": 2, "num_attention_heads": 2}


def write_tiny_dinov2(folder, **config):
    square, wide = (WIDTH, WIDTH), (4 * WIDTH, WIDTH)
    parts = {f"attention.attention.{name}": square for name in ("query", "key", "value")}
    parts |= {"attention.output.dense": square, "mlp.fc1": wide, "mlp.fc2": wide[::-1]}
    parts |= {"norm1": (WIDTH,), "norm2": (WIDTH,)}
    layers = {f"encoder.layer.{n}.{name}": shape for n in (0, 1) for name, shape in parts.items()}
    layers["embeddings.patch_embeddings.projection"] = (WIDTH, 3, 14, 14)
    shapes = {f"{name}.weight": shape for name, shape in layers.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    shapes |= {f"encoder.layer.{n}.layer_scale{m}.lambda1": (WIDTH,) for n in (0, 1) for m in "12"}
    shapes["embeddings.cls_token"] = (1, 1, WIDTH)
    shapes["embeddings.position_embeddings"] = (1, 1 + 5 * 5, WIDTH)
    normal = np.random.default_rng(0).standard_normal
    weights = {name: normal(shape, np.float32) for name, shape in shapes.items()}
    weights["embeddings.patch_embeddings.projection.weight"] /= 25
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(CONFIG | config))
    return str(folder)
