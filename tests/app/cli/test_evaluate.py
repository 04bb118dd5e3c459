import numpy as np
from PIL import Image

from support import make_pairs


def test_evaluate_draws_its_cases_and_replaces_no_file(run, tmp_path):
    dataset = make_pairs(tmp_path / "pairs", patients=2)
    command = "evaluate", dataset, "--picture", tmp_path / "cases.png"
    assert "Constant: the mean picture" in run(*command).stdout
    red, green, blue = np.moveaxis(np.array(Image.open(tmp_path / "cases.png"), int), -1, 0)
    assert np.mean((green > 200) & (red + blue < 300)) > 0.25
    assert "new .png" in run(*command).stderr
