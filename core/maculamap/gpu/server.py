"""The child process that runs networks on LiteRT's accelerator, where a crash harms nothing.

It reads pickled requests from standard input. Given a network's file, it answers with a number and
the input shapes; given that number and a batch, with the outputs. It answers a failure with None.
"""

import math
import shutil
import sys
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import numpy as np
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.environment import Environment
from ai_edge_litert.hardware_accelerator import HardwareAccelerator
from ai_edge_litert.options import GpuOptions, Options
from platformdirs import user_cache_path

from maculamap.arrays import Array
from maculamap.files import replacing
from maculamap.processes import answer_requests

WINDOWS_LIBRARIES = {
    "ai_edge_litert": "libLiteRtWebGpuAccelerator.dll",
    "onnxruntime_ep_webgpu": "dxcompiler.dll",
}


class _CompiledNetwork:
    """A network that is wholly on the accelerator. LiteRT raises where a part cannot be."""

    def __init__(self, content: bytes, environment: Environment) -> None:
        self._content = content  # LiteRT reads it in place.
        # With 16-bit numbers, a map is up to 0.4 µm from the CPU's.
        options = Options(HardwareAccelerator.GPU, gpu_options=GpuOptions(enforce_f32=True))
        self._model = model = CompiledModel.from_buffer(
            content, environment=environment, options=options
        )
        (self._key,) = model.get_signature_list()
        self.inputs = model.get_input_tensor_details(self._key)
        self._outputs = model.get_output_tensor_details(self._key)
        self._given = {n: model.create_input_buffer_by_name(self._key, n) for n in self.inputs}
        self._made = {n: model.create_output_buffer_by_name(self._key, n) for n in self._outputs}

    def run(self, batch: Mapping[str, Array]) -> dict[str, Array]:
        for name, buffer in self._given.items():
            buffer.write(batch[name])
        self._model.run_by_name(self._key, self._given, self._made)
        return {
            name: self._made[name].read(math.prod(one["shape"]), np.float32).reshape(one["shape"])
            for name, one in self._outputs.items()
        }


def serve() -> None:
    networks: list[_CompiledNetwork] = []

    @cache
    def environment() -> Environment:
        folder = str(_windows_accelerator_folder()) if sys.platform == "win32" else None
        return Environment.create(runtime_path=folder)

    def answer(request: bytes | tuple[int, Mapping[str, Array]]) -> object:
        try:
            if not isinstance(request, bytes):
                return networks[request[0]].run(request[1])
            networks.append(_CompiledNetwork(request, environment()))
        except RuntimeError:
            return None
        return len(networks) - 1, networks[-1].inputs

    answer_requests(answer)


def _windows_accelerator_folder() -> Path:
    """A folder that holds the accelerator beside Direct3D's shader compiler, which it needs.

    LiteRT's wheel lacks the compiler, so it comes from one of Microsoft's. Neither package's folder
    may be written to, so the first call copies both libraries into the user's cache.
    """
    versions = "-".join(map(version, WINDOWS_LIBRARIES))
    folder = user_cache_path("MaculaMap", appauthor=False) / versions
    folder.mkdir(parents=True, exist_ok=True)
    for package, name in WINDOWS_LIBRARIES.items():
        if not (folder / name).exists():
            with replacing(folder / name) as scratch:
                shutil.copyfile(str(files(package) / name), scratch)
    return folder


if __name__ == "__main__":
    serve()
