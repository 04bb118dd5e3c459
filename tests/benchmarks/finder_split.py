"""Copy the photos that the bundled finder learns from without labels.

    python tests/benchmarks/finder_split.py DATA OUT

DATA holds caothang/ and odir/. Numbers that end in 0 or 5 are kept back to measure on, and those
that end in 1 to set limits on. ODIR is split by patient; this copy has none of the first kind.
Cao Thang names no patients, so `finder_checks.py` groups its repeats.
"""

import shutil
import sys
from pathlib import Path

SETS = "caothang", "odir"


def part_of(name, file):
    number = int(file.partition("_")[0]) if name == "odir" else int(Path(file).stem, 16)
    return "test" if number % 5 == 0 else "limits" if number % 10 == 1 else "training"


if __name__ == "__main__":
    data, out = map(Path, sys.argv[1:])
    for name in SETS:
        (out / name).mkdir(parents=True)
        for path in (data / name / "photos").iterdir():
            if part_of(name, path.name) == "training":
                shutil.copyfile(path, out / name / path.name)
