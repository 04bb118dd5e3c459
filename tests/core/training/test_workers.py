import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from maculamap import Estimator
from tiny_runs import TINY, recipe_file

WITHOUT_A_NETWORK = ["unshare", "--user", "--map-root-user", "--net"]


def test_two_workers_share_each_step_and_resume_from_the_chiefs_checkpoint(dataset, tmp_path):
    if not shutil.which("unshare") or subprocess.call([*WITHOUT_A_NETWORK, "ip", "-V"]):
        pytest.skip("Keeping the workers to loopback needs a network namespace.")
    text = "cross_validate = false\n" + TINY.replace("stages = 2", "stages = 1")
    text = text.replace("lesion_cells = [4, 32]\n", "")
    recipe_file(tmp_path, text.replace("[4, 4, 4]", "[4, 4, 4], dropout = 0.2"))
    script = Path(__file__).with_name("two_workers.py")
    outcome = subprocess.run(
        [*WITHOUT_A_NETWORK, sys.executable, script, tmp_path, dataset],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert outcome.returncode == 0, outcome.stderr
    resumed = outcome.stderr.partition("RESUMING")[2]
    assert resumed.count("Training on 2 CPUs") == 2
    assert re.search(r"U-Net 1.* [1-4]/4", resumed)
    assert not re.search(r"U-Net 1.* 0/4", resumed)
    chief, other = (json.loads((tmp_path / f"weights-{n}.json").read_text()) for n in (0, 1))
    assert chief == pytest.approx(other, rel=1e-6)
    assert Estimator(tmp_path / "model-0").model.manifest.figures.patients == 3
    assert not (tmp_path / "model-1").exists()
