import hashlib
import re
import shutil
import sys

import pytest

from maculamap_app.doctor import checks
from maculamap_resources import THICKNESS_MODEL
from systems import skip_without_opengl

VERDICT = re.compile(r"^(\S.*?)  +(ok|note|FAILED) +(.*)", re.MULTILINE)
WITHOUT_LIBGL = """
import sys
from maculamap_app.runtime.gl_probe import probe

class Failing:
    def find_spec(name, *_):
        raise ImportError("libGL.so.1: cannot open shared object file")

sys.meta_path.insert(0, Failing)
sys.exit(probe())
"""
WITHOUT_A_SERVER = """
import os, sys
from maculamap_app.runtime.gl_probe import probe

os.environ["QT_QPA_PLATFORM"] = "absent"
sys.exit(probe())
"""


def findings(result):
    return {subject: (verdict, text) for subject, verdict, text in VERDICT.findall(result.output)}


def test_a_sound_install_passes_and_draws_in_3d(run):
    skip_without_opengl()
    result = run("doctor")
    verdicts = {subject: verdict for subject, (verdict, _) in findings(result).items()}
    assert verdicts.pop("GPU") != "FAILED"
    assert verdicts.pop("Archive") == "note"
    subjects = (
        "Thickness model",
        "Landmark model",
        "Signs model",
        "Manual",
        "Sample photo",
        "OpenGL",
        "3D view",
    )
    assert verdicts == dict.fromkeys(subjects, "ok")
    assert result.exit_code == 0
    digest = hashlib.sha256((THICKNESS_MODEL / "network.tflite").read_bytes()).hexdigest()
    assert f"{digest}  network.tflite" in result.output
    assert re.search(r"^numpy +\d", result.output, re.MULTILINE)


def test_a_damaged_model_fails_but_having_no_display_does_not(run, tmp_path, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    model = shutil.copytree(THICKNESS_MODEL, tmp_path / "model")
    (model / "network.tflite").write_bytes(b"cut off")
    result = run("doctor", "--model", model)
    assert result.exit_code == 1
    assert "network.tflite has been changed" in findings(result)["Thickness model"][1]
    assert result.output.endswith("Failed: Thickness model, Sample photo.\n")


@pytest.mark.parametrize(
    ("driver", "verdict", "words"),
    [
        ("import os; os.kill(os.getpid(), 9)", "note", "draws 3D without it"),
        (WITHOUT_LIBGL, "FAILED", "libGL.so.1"),
        (WITHOUT_A_SERVER, "note", "display cannot be reached"),
    ],
)
def test_a_probe_that_dies_is_reported(run, monkeypatch, driver, verdict, words):
    monkeypatch.setattr(checks, "probe_command", lambda: [sys.executable, "-c", driver])
    monkeypatch.setattr(checks, "_predict", lambda *_: "Not run.")
    found = findings(run("doctor"))
    assert found["OpenGL"][0] == verdict
    assert words in found["OpenGL"][1]
    assert "3D view" not in found
