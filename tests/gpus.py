"""Fixtures for the GPU: Mesa's real driver in software, and made-up drivers that misbehave.

Run as a program, this is a GPU process whose driver is made up.
"""

import os
import sys
import time
from pathlib import Path

import pytest

LAVAPIPE = Path(__file__).parents[1] / ".tools" / "lavapipe"
"""Where `packaging/run.py --test` installs it."""
ADAPTER = "Selected adapter: Made-up 9000, arch=a, vendor=b, backend=Vulkan, adapterType={}"


@pytest.fixture
def fresh_gpu():
    """A GPU process that this test starts, and a default device that it may change."""
    from maculamap.bundles import devices
    from maculamap.gpu import client as gpu

    gpu._gpu_of.cache_clear()
    devices.set_default_device(devices.Device.CPU)
    yield
    devices.set_default_device(devices.Device.CPU)
    if gpu._gpu_of.cache_info().currsize:
        gpu.shared_gpu().close()
    gpu._gpu_of.cache_clear()


@pytest.fixture
def lavapipe(fresh_gpu, monkeypatch):
    drivers = list(LAVAPIPE.glob("share/vulkan/icd.d/lvp_icd*.json"))
    if sys.platform != "linux" or not drivers:
        pytest.skip("`packaging/run.py --test` installs lavapipe where Linux has micromamba")
    monkeypatch.setenv("VK_ICD_FILENAMES", str(drivers[0]))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(LAVAPIPE / "lib"))


@pytest.fixture
def made_up_driver(fresh_gpu, monkeypatch):
    def install(habit):
        command = [sys.executable, __file__, habit]
        monkeypatch.setattr("maculamap.gpu.client.module_command", lambda _: command)

    return install


def assert_runs_on_the_gpu(path):
    """GpuNetwork raises unless every operation is on the GPU, and agrees with the CPU."""
    import numpy as np
    from ai_edge_litert.interpreter import Interpreter

    from maculamap.bundles.runners import DeviceNetwork

    content, rng = path.read_bytes(), np.random.default_rng(0)
    details = Interpreter(model_content=content).get_signature_runner().get_input_details()
    inputs = {name: 0.1 * rng.random(one["shape"]) for name, one in details.items()}
    network = DeviceNetwork(content, path.name)
    inputs = inputs if len(inputs) > 1 else {"image": inputs.popitem()[1]}
    assert network.on_gpu(inputs).keys() == network.on_cpu(inputs).keys()


def _serve(habit):
    from ai_edge_litert.interpreter import Interpreter

    from maculamap.gpu import server

    class MadeUp:
        runs = 0

        def __init__(self, content, _environment):
            if habit == "absent":
                raise RuntimeError("No adapters found")
            kind = "CPU / Software" if habit == "software" else "Discrete GPU"
            print(ADAPTER.format(kind), flush=True)
            if habit == "unfit":
                raise RuntimeError("Failed to compile")
            self._run = Interpreter(model_content=content).get_signature_runner()
            self.inputs = self._run.get_input_details()

        def run(self, batch):
            MadeUp.runs += 1
            if habit == "crashes" and MadeUp.runs == 3:
                os._exit(139)
            if habit == "fails":
                raise RuntimeError("Device lost")
            time.sleep({"hangs": 600, "slow": 0.2}.get(habit, 0))
            return {name: one + (habit == "wrong") for name, one in self._run(**batch).items()}

    server._CompiledNetwork = MadeUp
    server.serve()


if __name__ == "__main__":
    _serve(sys.argv[1])
