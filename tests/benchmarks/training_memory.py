"""The most memory that `train` takes, on made-up datasets of these sizes.

python tests/benchmarks/training_memory.py DATA 3500 35000
"""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from repeat_eyes import crowd

from maculamap.thickness.illustrations import illustrations


def write_pairs(folder, crops):
    rng, healthy_um = np.random.default_rng(0), illustrations()["Healthy pit"][::4, ::4]
    for kind in "fundus", "heightmap":
        (folder / kind).mkdir()
    (folder / "dataset.toml").write_text('photos = "crops"')
    for number, bgr in enumerate(crops):
        cv2.imwrite(folder / f"fundus/{number}.jpg", bgr)
        np.save(folder / f"heightmap/{number}.npy", healthy_um + rng.uniform(-60, 60))


def main(data, sizes):
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            write_pairs(Path(scratch), itertools.islice(crowd(data), size))
            arguments = "train", scratch, "--out", f"{scratch}/model", "--steps", "400"
            child = subprocess.Popen([sys.executable, "-m", "maculamap_app", *arguments])
            _, status, usage = os.wait4(child.pid, 0)
        minutes, peak_mb = (usage.ru_utime + usage.ru_stime) / 60, usage.ru_maxrss / 1024
        print(f"{size} pairs: exit {status}, {peak_mb:.0f} MB, {minutes:.1f} processor minutes")


if __name__ == "__main__":
    main(Path(sys.argv[1]), map(int, sys.argv[2:]))
