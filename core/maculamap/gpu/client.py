"""Start the GPU's child process, and send it networks to compile and batches to run."""

import atexit
import os
import re
import tempfile
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn

from maculamap.arrays import Array
from maculamap.errors import DeviceError
from maculamap.installation import module_command
from maculamap.processes import ChildProcess
from maculamap_resources import LANDMARK_MODEL

PROCESS_MODULE = "maculamap.gpu.server"
TIMEOUT_S = 60.0
KNOWN_GOOD_NETWORK = LANDMARK_MODEL / "network.tflite"
"""Every working accelerator takes it, which tells a faulty GPU from an unsuitable network."""
WEBGPU_ADAPTER = re.compile(r"Selected adapter: (.+), arch=.*backend=(.+), adapterType=(.*)")
"""LiteRT names its adapter in its log, and nowhere else."""
METAL_ADAPTER = "Created a Metal device"

_starting = threading.Lock()


@dataclass(frozen=True)
class Adapter:
    """A graphics processor, or a driver that imitates one on the CPU."""

    name: str
    is_software: bool


@dataclass(frozen=True)
class LoadedNetwork:
    """A network that is compiled for the GPU."""

    number: int
    inputs: dict[str, Any]
    adapter: Adapter


class Gpu:
    """One child process. Any thread may call it, and requests run one at a time.

    One that takes over `TIMEOUT_S` is killed. After any failure, every request raises DeviceError.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._failure = ""
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = ChildProcess(module_command(PROCESS_MODULE), self._log)

    def load(self, content: bytes) -> LoadedNetwork | None:
        """Compile a .tflite file's content. None if the accelerator cannot run all of it.

        Raises DeviceError if there is no GPU that works.
        """
        with self._lock:
            answer = self._ask(content)
            self._log.seek(0)
            adapter = adapter_in(self._log.read().decode(errors="replace"))
            if answer is not None:
                number, inputs = answer
                return LoadedNetwork(number, inputs, adapter or Adapter("an unnamed adapter", True))
            if not adapter:
                self.give_up("No GPU with a suitable driver was found")
            if self._ask(KNOWN_GOOD_NETWORK.read_bytes()) is None:
                self.give_up(f"The GPU ({adapter.name}) could not start")
            return None

    def run(self, network: LoadedNetwork, batch: Mapping[str, Array]) -> dict[str, Array]:
        answer: dict[str, Array] | None = self._ask((network.number, batch))
        if answer is None:
            self.give_up("The GPU's driver failed")
        return answer

    def give_up(self, why: str) -> NoReturn:
        """End the process, and raise DeviceError now and at each later request."""
        with self._lock:
            self._failure = self._failure or f"{why}, so the CPU is used instead."
            self.close()
            raise DeviceError(self._failure)

    def close(self) -> None:
        self._process.close()
        self._log.close()

    def _ask(self, request: object) -> Any:
        with self._lock:
            if self._failure:
                raise DeviceError(self._failure)
            watchdog = threading.Timer(TIMEOUT_S, self._process.kill)
            watchdog.daemon = True
            watchdog.start()
            try:
                return self._process.ask(request)
            except EOFError:
                self.give_up("The GPU's driver crashed or stopped answering")
            finally:
                watchdog.cancel()


def shared_gpu() -> Gpu:
    """This program's GPU. Its process starts at the first call."""
    with _starting:
        return _gpu_of(os.getpid())


def adapter_in(log: str) -> Adapter | None:
    """The adapter that LiteRT chose, read from its log."""
    if found := WEBGPU_ADAPTER.search(log):
        name, backend, kind = found.groups()
        return Adapter(f"{name}, through {backend}", "Software" in kind)
    return Adapter("Apple's GPU, through Metal", False) if METAL_ADAPTER in log else None


@cache
def _gpu_of(_process_id: int) -> Gpu:
    """A forked process must not share its parent's pipes, so it gets a GPU process of its own."""
    gpu = Gpu()
    atexit.register(gpu.close)
    return gpu
