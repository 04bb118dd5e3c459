"""Run a bundle's network on one case with LiteRT, on the CPU or on a GPU."""

import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from maculamap.arrays import Array
from maculamap.bundles import format_1
from maculamap.bundles.bundle import Bundle
from maculamap.bundles.devices import Device, current_device, report_fallback
from maculamap.bundles.manifest import LITERT_FILE, Manifest
from maculamap.errors import DeviceError
from maculamap.processes import silenced_stderr

if TYPE_CHECKING:
    from maculamap.gpu.client import Adapter, Gpu, LoadedNetwork

Tensors = dict[str, Array]
"""A network's inputs or outputs by name, in the shapes that its manifest declares."""
Network = Callable[[Mapping[str, Array]], Tensors]

WORTH_TRYING_A_GPU_S = 10.0
"""The CPU time that a network takes before `auto` tries the GPU, which needs seconds to start."""
CHECK_EVERY = 50
"""The GPU's first result, and one in this many after it, is compared with the CPU's."""
AGREEMENT = 5e-4
"""How far the two may differ, as a share of an output's largest value: 0.5 µm in 1,000."""
TIMED_RUNS = 5


class LiteRtNetwork:
    """A network on the CPU, which any thread may call."""

    _has_announced_itself = False
    """LiteRT prints a note when a process makes its first interpreter."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self._local = threading.local()
        if not LiteRtNetwork._has_announced_itself:
            with silenced_stderr():
                Interpreter(model_content=content).allocate_tensors()
            LiteRtNetwork._has_announced_itself = True

    def __call__(self, inputs: Mapping[str, Array]) -> Tensors:
        local = self._local
        if not hasattr(local, "inputs"):
            interpreter = Interpreter(model_content=self.content, num_threads=1)
            local.run = interpreter.get_signature_runner()
            local.inputs = local.run.get_input_details()
        return _unbatched(local.run(**_batched(inputs, local.inputs)))


class GpuNetwork:
    """A network wholly on the GPU, checked against the CPU. Raises DeviceError where it is not."""

    def __init__(self, on_cpu: LiteRtNetwork, name: str) -> None:
        self._on_cpu, self._name = on_cpu, name
        self._lock = threading.Lock()
        self._loaded: dict[Gpu, LoadedNetwork | None] = {}
        self._calls = count()

    @property
    def adapter(self) -> "Adapter":
        return self._load()[1].adapter

    def __call__(self, inputs: Mapping[str, Array]) -> Tensors:
        gpu, loaded = self._load()
        with self._lock:  # No other thread gets a result before the first has been checked.
            outputs = _unbatched(gpu.run(loaded, _batched(inputs, loaded.inputs)))
            if next(self._calls) % CHECK_EVERY == 0 and not _agree(outputs, self._on_cpu(inputs)):
                gpu.give_up("The GPU's results differ from the CPU's")
        return outputs

    def _load(self) -> "tuple[Gpu, LoadedNetwork]":
        from maculamap.gpu.client import shared_gpu  # Most runs never need it.

        with self._lock:
            if (gpu := shared_gpu()) not in self._loaded:
                self._loaded[gpu] = gpu.load(self._on_cpu.content)
        if not (loaded := self._loaded[gpu]):
            raise DeviceError(
                f"The model “{self._name}” runs on the CPU, since the GPU cannot take it; "
                "that is so of every model that version 0.2 trained."
            )
        return gpu, loaded


class DeviceNetwork:
    """A network that runs on the current device, and on the CPU whenever the GPU fails it."""

    def __init__(self, content: bytes, name: str) -> None:
        self.on_cpu = LiteRtNetwork(content)
        self.on_gpu = GpuNetwork(self.on_cpu, name)
        self._cpu_s = 0.0
        self._callers: set[int] = set()
        self._trial = threading.Lock()
        """Taken for good by the thread that starts the one trial of the GPU."""
        self._gpu_is_faster = False

    def __call__(self, inputs: Mapping[str, Array]) -> Tensors:
        device = current_device()
        if device is Device.GPU or (device is Device.AUTO and self._gpu_is_faster):
            try:
                return self.on_gpu(inputs)
            except DeviceError as error:
                report_fallback(str(error))
        start = time.thread_time()
        outputs = self.on_cpu(inputs)
        if device is Device.AUTO and not self._trial.locked():
            self._cpu_s += time.thread_time() - start
            self._callers.add(threading.get_ident())
            if self._cpu_s > WORTH_TRYING_A_GPU_S and self._trial.acquire(blocking=False):
                case = {name: np.array(one) for name, one in inputs.items()}
                threading.Thread(target=self._try_gpu, args=[case], daemon=True).start()
        return outputs

    def _try_gpu(self, inputs: Mapping[str, Array]) -> None:
        """The GPU takes one case at a time, so it must beat all the cores that are in use."""
        with suppress(DeviceError):
            if not self.on_gpu.adapter.is_software:
                cores = min(len(self._callers), os.cpu_count() or 1)
                gpu_s, cpu_s = (shortest_run_s(one, inputs) for one in (self.on_gpu, self.on_cpu))
                self._gpu_is_faster = gpu_s * cores < cpu_s


def load_network(bundle: Bundle[Manifest], file: str = LITERT_FILE) -> Network:
    """A network of the bundle, which takes and gives its tensors by name."""
    network = DeviceNetwork(bundle.read(file), bundle.manifest.name)
    if bundle.manifest.has_stacked_output:
        return lambda inputs: format_1.unstacked(network(inputs), bundle.manifest.outputs)
    return network


def shortest_run_s(network: Network, inputs: Mapping[str, Array]) -> float:
    from timeit import repeat

    return min(repeat(partial(network, inputs), repeat=TIMED_RUNS, number=1))


def mirror(tensors: Mapping[str, Array]) -> Tensors:
    """Swap left and right in every picture and map. Other values stay as they are."""
    return {name: one[:, ::-1] if one.ndim > 1 else one for name, one in tensors.items()}


def _batched(inputs: Mapping[str, Array], details: Mapping[str, Any]) -> Tensors:
    """A case as LiteRT takes it. A lone input is the `image`, whatever its file calls it."""
    return {
        name: np.asarray(inputs[name if len(details) > 1 else "image"], np.float32).reshape(
            one["shape"]
        )
        for name, one in details.items()
    }


def _unbatched(outputs: Tensors) -> Tensors:
    return {name: output.squeeze() for name, output in outputs.items()}


def _agree(outputs: Tensors, expected: Tensors) -> bool:
    return all(
        np.allclose(outputs[name], one, 0, AGREEMENT * max(1, np.abs(one).max()), equal_nan=True)
        for name, one in expected.items()
    )
