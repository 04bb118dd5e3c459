"""How well repeat photos of one eye are found without labels, alone and in a crowd.

    python tests/benchmarks/repeat_eyes.py DATA [SIZE]

The crowd is made of the maculae in DATA/idrid and DATA/clinic, mirrored and turned in steps of 20°,
so that none shows an eye of DATA/pairs. With SIZE 0 there is none.
"""

import itertools
import resource
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from maculamap.datasets.landmarks import read_maculae
from maculamap.datasets.pairs import open_dataset
from maculamap.thickness.illustrations import illustrations


def crowd(data):
    crops = [m.patch.rgb for m in read_maculae([data / "idrid/photos", data / "clinic/photos"])]
    for degrees, side, rgb in itertools.product(range(0, 360, 20), (1, -1), crops):
        matrix = cv2.getRotationMatrix2D((63.5, 63.5), degrees, 1)
        yield cv2.warpAffine(rgb[:, ::side, ::-1], matrix, (128, 128))


def main(data, size):
    eyes = {pair.stem: pair.eye_id for pair in open_dataset(data / "pairs").listed}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for kind in "fundus", "heightmap":
            shutil.copytree(data / "pairs" / kind, folder / kind, copy_function=shutil.copyfile)
            (folder / kind).chmod(0o700)
        (folder / "dataset.toml").write_text('photos = "crops"')  # Turning blanks all corners.
        flat_um = illustrations()["Healthy pit"][::4, ::4]
        for number, bgr in enumerate(itertools.islice(crowd(data), max(size - len(eyes), 0))):
            cv2.imwrite(folder / f"fundus/crowd{number}.jpg", bgr)
            np.save(folder / f"heightmap/crowd{number}.npy", flat_um)
        started = time.process_time()
        found = {pair.stem: pair.patient for pair in open_dataset(folder).pairs()}
        seconds = time.process_time() - started

    couples = Counter(
        (eyes[one] == eyes[other], found[one] == found[other])
        for one, other in itertools.combinations(eyes, 2)
    )
    own = {found[stem] for stem in eyes}
    strangers = sum(group in own for stem, group in found.items() if stem not in eyes)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(found)} pairs in {seconds:.0f} s of processor time, and {peak_mb:.0f} MB at most")
    for name, is_same in ("one eye", True), ("two eyes", False):
        total = couples[is_same, True] + couples[is_same, False]
        print(f"Couples of photos of {name} that were joined: {couples[is_same, True]} of {total}")
    print(f"Photos of the crowd that were joined to one of these eyes: {strangers}")
    print(f"The largest group: {max(Counter(found.values()).values())} photos")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0)
