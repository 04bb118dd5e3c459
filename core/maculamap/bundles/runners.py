"""Run a bundle's network on one picture: with LiteRT on the CPU, with TensorFlow on a GPU."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from enum import StrEnum
from functools import cache
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from maculamap.arrays import Array
from maculamap.bundles.bundle import Bundle
from maculamap.bundles.manifest import LITERT_FILE, Manifest
from maculamap.errors import DeviceError
from maculamap.installation import IS_DESKTOP_BUNDLE, NEEDS_PYTHON, command_to_add
from maculamap.quiet import without_native_chatter

Network = Callable[[Array], Array]

NVIDIA_DRIVER_FILES = (Path("/dev/nvidiactl"), Path("/dev/dxg"))
WORTH_A_GPU_BYTES = 50_000_000
"""A smaller network finishes a thousand photos on the CPU while TensorFlow is still loading."""

_this_thread = threading.local()


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    GPU = "gpu"


class LiteRtNetwork:
    """Safe to call from several threads: each gets an interpreter of its own."""

    _has_announced_itself = False
    """LiteRT prints a note when a process makes its first interpreter."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._local = threading.local()
        if not LiteRtNetwork._has_announced_itself:
            with without_native_chatter():
                self._start()
            LiteRtNetwork._has_announced_itself = True

    def __call__(self, picture: Array) -> Array:
        if not hasattr(self._local, "interpreter"):
            self._start()
        local = self._local
        local.interpreter.set_tensor(local.input, picture[None].astype(np.float32, copy=False))
        local.interpreter.invoke()
        output: Array = local.interpreter.get_tensor(local.output)[0]
        return output

    def _start(self) -> None:
        interpreter = Interpreter(model_content=self._content, num_threads=1)
        interpreter.allocate_tensors()
        self._local.input = interpreter.get_input_details()[0]["index"]
        self._local.output = interpreter.get_output_details()[0]["index"]
        self._local.interpreter = interpreter


def run_both(network: Network, picture: Array, mirrored: Array) -> tuple[Array, Array]:
    """A picture and its mirror image at once, on two cores. The second output is mirrored back."""
    if getattr(_this_thread, "works_alone", False):
        return network(picture), network(mirrored)[:, ::-1]
    second = _helpers(os.getpid()).submit(network, mirrored)
    return network(picture), second.result()[:, ::-1]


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
    content = bundle.read(LITERT_FILE)
    if device is Device.GPU or (device is Device.AUTO and len(content) > WORTH_A_GPU_BYTES):
        reason = why_no_gpu()
        if reason is None:
            from maculamap.bundles import gpu

            if gpu.is_available():
                return gpu.TensorFlowNetwork(bundle, "/GPU:0")
            reason = f"TensorFlow cannot load CUDA; install it with `{command_to_add('gpu')}`"
        if device is Device.GPU:
            raise DeviceError(f"The GPU cannot be used: {reason}.")
    return LiteRtNetwork(content)
