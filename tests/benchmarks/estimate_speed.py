"""Time the estimate and `predict`, each beside its baseline. Run it on a quiet machine.

python tests/benchmarks/estimate_speed.py FOLDER_OF_LARGE_JPEGS
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from maculamap import Estimator
from maculamap.estimate.estimator import estimate_macula
from maculamap.evaluation.tables import table
from maculamap_resources import SAMPLE_PHOTO

BATCH = 200


def median_ms(job, repeats):
    job()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return lambda: subprocess.run(command, check=True, capture_output=True)


def paper_generator():
    import tensorflow as tf

    from maculamap.training.networks import Generator
    from maculamap.training.recipes import GeneratorShape, UNetShape

    shape = UNetShape((64, 128, 256, 512, 512, 512, 512), dropout=0.5)
    network = Generator(GeneratorShape(shape, shape)).shipped()
    compiled, crop = tf.function(network), np.zeros((1, 128, 128, 3), np.float32)
    return lambda: compiled(crop).numpy()


def main(photos, scratch):
    estimator, large = Estimator(), sorted(photos.glob("*.jpg"))
    macula = estimator.estimate(SAMPLE_PHOTO).macula
    (scratch / "many").mkdir()
    many = [shutil.copyfile(large[n % len(large)], scratch / f"many/{n}.jpg") for n in range(BATCH)]
    predict = "-m", "maculamap_app", "predict", "--out", scratch / "out"
    paper = "paper's generator", median_ms(paper_generator(), 20)
    imported = "import tensorflow", median_ms(python("-c", "import tensorflow"), 3)
    read = "cv2.imread of each", median_ms(lambda: [cv2.imread(str(p)).shape for p in many], 1)
    jobs = [
        (
            "One crop to map, stages, interval",
            lambda: estimate_macula(macula, estimator.model),
            300,
            paper,
        ),
        ("Python: the sample's file to map", lambda: estimator.estimate(SAMPLE_PHOTO), 20, paper),
        ("Python: a large JPEG to map", lambda: estimator.estimate(large[0]), 20, paper),
        ("predict one, npz", python(*predict, "--export", "npz", large[0]), 5, imported),
        ("predict one, png and npz", python(*predict, large[0]), 5, imported),
        (f"predict {BATCH}, npz", python(*predict, "--export", "npz", scratch / "many"), 1, read),
        (f"predict {BATCH}, png and npz", python(*predict, scratch / "many"), 1, read),
    ]
    rows = [("Work", "ms", "Baseline", "Its ms", "Times faster")]
    for name, job, repeats, (baseline, baseline_ms) in jobs:
        ms = median_ms(job, repeats)
        rows.append((name, f"{ms:.1f}", baseline, f"{baseline_ms:.0f}", f"{baseline_ms / ms:.1f}"))
    print(table(rows))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
