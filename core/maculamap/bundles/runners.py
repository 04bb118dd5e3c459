"""Run a bundle's network on one case: with LiteRT on the CPU, with TensorFlow on a GPU."""

import os
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from enum import StrEnum
from functools import cache
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from maculamap.arrays import Array
from maculamap.bundles import format_1
from maculamap.bundles.bundle import Bundle
from maculamap.bundles.manifest import LITERT_FILE, Manifest
from maculamap.errors import DeviceError
from maculamap.installation import IS_DESKTOP_BUNDLE, NEEDS_PYTHON, command_to_add
from maculamap.quiet import silenced_stderr

Tensors = dict[str, Array]
"""A network's inputs or outputs by name, in the shapes that its manifest declares."""
Network = Callable[[Mapping[str, Array]], Tensors]

NVIDIA_DRIVER_FILES = (Path("/dev/nvidiactl"), Path("/dev/dxg"))
WORTH_A_GPU_BYTES = 50_000_000
"""A smaller network finishes a thousand photos on the CPU while TensorFlow is still loading."""

_this_thread = threading.local()


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    GPU = "gpu"


class LiteRtNetwork:
    """A network on the CPU, which any thread may call. A lone input is always the `image`."""

    _has_announced_itself = False
    """LiteRT prints a note when a process makes its first interpreter."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._local = threading.local()
        if not LiteRtNetwork._has_announced_itself:
            with silenced_stderr():
                Interpreter(model_content=content).allocate_tensors()
            LiteRtNetwork._has_announced_itself = True

    def __call__(self, inputs: Mapping[str, Array]) -> Tensors:
        if not hasattr(self._local, "run"):
            self._start()
        batch = {
            own_name: np.asarray(inputs[name], np.float32).reshape(shape)
            for name, (own_name, shape) in self._local.inputs.items()
        }
        return {name: output.squeeze() for name, output in self._local.run(**batch).items()}

    def _start(self) -> None:
        self._local.run = Interpreter(
            model_content=self._content, num_threads=1
        ).get_signature_runner()
        details = self._local.run.get_input_details()
        self._local.inputs = {
            name if len(details) > 1 else "image": (name, one["shape"])
            for name, one in details.items()
        }


def run_both(
    network: Network, inputs: Mapping[str, Array], mirrored: Mapping[str, Array]
) -> tuple[Tensors, Tensors]:
    """The outputs for a case and for its mirror image, on two cores. Maps are mirrored back."""
    if getattr(_this_thread, "works_alone", False):
        return network(inputs), mirror(network(mirrored))
    second = _helpers(os.getpid()).submit(network, mirrored)
    return network(inputs), mirror(second.result())


def mirror(tensors: Mapping[str, Array]) -> Tensors:
    """Swap left and right in every picture and map. Other values stay as they are."""
    return {name: one[:, ::-1] if one.ndim > 1 else one for name, one in tensors.items()}


def work_alone() -> None:
    """Keep this thread's mirror images to itself. Where all cores are busy, a helper only waits."""
    _this_thread.works_alone = True


@cache
def _helpers(_process_id: int) -> ThreadPoolExecutor:
    """A forked process inherits no threads, so it gets a pool of its own."""
    return ThreadPoolExecutor(4, thread_name_prefix="mirror")


def why_no_gpu() -> str | None:
    """The reason that there can be no GPU, where that is known without loading TensorFlow."""
    if IS_DESKTOP_BUNDLE:
        return f"it {NEEDS_PYTHON}"
    if sys.platform != "linux":
        return "TensorFlow can use a GPU only on Linux, or in WSL on Windows"
    if not any(path.exists() for path in NVIDIA_DRIVER_FILES):
        return "this machine has no NVIDIA GPU with a driver"
    return None


def load_network(bundle: Bundle[Manifest], device: Device) -> Network:
    """The bundle's network, which takes and gives what its manifest declares."""
    network, manifest = _on_device(bundle, device), bundle.manifest
    if manifest.format_version == 1:
        return lambda inputs: format_1.unstacked(network(inputs), manifest.outputs)
    return network


def _on_device(bundle: Bundle[Manifest], device: Device) -> Network:
    content = bundle.read(LITERT_FILE)
    if device is Device.GPU or (device is Device.AUTO and len(content) > WORTH_A_GPU_BYTES):
        reason = why_no_gpu()
        if reason is None:
            from maculamap.bundles import gpu

            if gpu.is_available():
                return gpu.load_on_gpu(bundle)
            reason = f"TensorFlow cannot load CUDA; install it with `{command_to_add('gpu')}`"
        if device is Device.GPU:
            raise DeviceError(f"The GPU cannot be used: {reason}.")
    return LiteRtNetwork(content)
