import pickle
import re
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from gpus import assert_runs_on_the_gpu
from maculamap import Estimator
from maculamap.bundles import runners
from maculamap.bundles.devices import Device, on_device
from maculamap.bundles.runners import DeviceNetwork, LiteRtNetwork
from maculamap.gpu import client as gpu
from maculamap.installation import module_command
from maculamap_resources import DISCRIMINATOR, DRAWN_SAMPLE_PHOTO, LANDMARK_MODEL
from systems import IS_WINDOWS
from tiny_runs import unpack_earlier_models

FINDER = (LANDMARK_MODEL / "network.tflite").read_bytes()
CASE = {"image": np.random.default_rng(0).random((128, 128, 3))}


@pytest.fixture
def on_the_gpu(monkeypatch):
    """The networks that have answered from the GPU process, once for each answer."""
    answers, run = [], gpu.Gpu.run

    def counted(self, network, batch):
        outputs = run(self, network, batch)
        answers.append(network.number)
        return outputs

    monkeypatch.setattr(gpu.Gpu, "run", counted)
    return answers


def test_every_bundled_network_runs_on_the_gpu_as_on_the_cpu(lavapipe, on_the_gpu, caplog):
    estimators = [Estimator(device=device) for device in ("gpu", "cpu")]
    on_cpu = estimators[1].estimate(DRAWN_SAMPLE_PHOTO)
    assert not on_the_gpu
    on_gpu = estimators[0].estimate(DRAWN_SAMPLE_PHOTO)
    assert not caplog.messages
    assert set(on_the_gpu) == {0, 1, 2}  # The finder, the encoder and the generator.
    for name in ("thickness_um", "low_um", "high_um"):
        np.testing.assert_allclose(getattr(on_gpu, name), getattr(on_cpu, name), rtol=0, atol=0.5)
    assert on_gpu.swelling_score == pytest.approx(on_cpu.swelling_score, abs=1e-3)
    assert_runs_on_the_gpu(DISCRIMINATOR)
    adapter = DeviceNetwork(FINDER, "Finder").on_gpu.adapter
    assert adapter.name.startswith("llvmpipe")
    assert adapter.is_software


def test_a_model_of_version_0_2_runs_on_the_cpu_and_says_so(lavapipe, tmp_path, caplog):
    network = DeviceNetwork(
        (unpack_earlier_models(tmp_path) / "um/network.tflite").read_bytes(), "Old"
    )
    with on_device(Device.GPU):
        for _ in range(2):
            np.testing.assert_equal(network(CASE), network.on_cpu(CASE))
    (sentence,) = caplog.messages
    assert sentence.startswith("The model “Old” runs on the CPU")
    assert DeviceNetwork(FINDER, "Finder").on_gpu.adapter  # The others still have the GPU.


@pytest.mark.parametrize(
    ("habit", "words"),
    [
        ("absent", "No GPU"),
        ("unfit", "(Made-up 9000, through Vulkan) could not start,"),
        ("fails", "driver failed"),
        ("crashes", "driver crashed"),
        ("hangs", "stopped answering"),
        ("wrong", "differ from the CPU's"),
    ],
)
def test_a_bad_driver_gives_one_sentence_and_the_cpu(
    habit, words, made_up_driver, caplog, monkeypatch
):
    made_up_driver(habit)
    networks = [DeviceNetwork(FINDER, name) for name in "AB"]
    if habit == "hangs":
        assert networks[0].on_gpu.adapter
        monkeypatch.setattr(gpu, "TIMEOUT_S", 0.1)
    with on_device(Device.GPU):
        for network in networks * 3:
            np.testing.assert_equal(network(CASE), network.on_cpu(CASE))
    (sentence,) = caplog.messages
    assert words in sentence
    assert sentence.endswith("so the CPU is used instead.")


@pytest.mark.parametrize(
    ("habit", "is_taken"),
    [("quick", True), ("slow", False), ("software", False), ("absent", False)],
)
def test_auto_takes_only_a_real_gpu_that_is_faster(
    habit, is_taken, made_up_driver, on_the_gpu, caplog, monkeypatch
):
    made_up_driver(habit)
    network, threads = DeviceNetwork(FINDER, "Finder"), set(threading.enumerate())
    run_on_cpu = LiteRtNetwork.__call__
    if habit != "slow":
        monkeypatch.setattr(LiteRtNetwork, "__call__", lambda *a: time.sleep(0.2) or run_on_cpu(*a))
    with on_device(Device.AUTO):
        network(CASE)
        assert not gpu._gpu_of.cache_info().currsize  # A short job starts no process.
        monkeypatch.setattr(runners, "WORTH_TRYING_A_GPU_S", -1)
        network(CASE)
        for trial in set(threading.enumerate()) - threads:
            trial.join()
        on_the_gpu.clear()
        network(CASE)
    assert bool(on_the_gpu) == is_taken
    assert not caplog.messages


@pytest.mark.skipif(not IS_WINDOWS, reason="Only Direct3D needs a shader compiler")
def test_windows_loads_the_accelerator_from_beside_the_shader_compiler():
    command, request = module_command(gpu.PROCESS_MODULE), pickle.dumps(b"no network")
    log = subprocess.run(command, input=request, capture_output=True).stderr
    accelerator = Path(re.search(r"accelerator\((.+WebGpu.+)\)", log.decode())[1])
    assert b"name=GPU WebGPU" in log
    assert accelerator.with_name("dxcompiler.dll").is_file()


def test_metal_is_a_real_gpu():
    assert not gpu.adapter_in("I0000 environment.mm] Created a Metal device.").is_software
