"""Count refusals and warnings in hazy, healthy and sick eyes, and the photos that pass unremarked.

    python tests/benchmarks/photo_quality.py DATA [PHOTOS_PER_GROUP]

The limit for haze was set on one half of the patients, and this reports on the other.
"""

import sys
import zlib
from pathlib import Path

import numpy as np
from photo_groups import photo_groups, spread

from maculamap import Estimator
from maculamap.evaluation.tables import table
from maculamap.macula.findings import FindingId

COLUMNS = "Refused", "Called hazy", "Any warning", "No warning and no sign"


def flags(outcome):
    if (estimate := outcome.estimate) is None:
        return True, False, False, False
    causes = {finding.id for finding in estimate.findings}
    return False, FindingId.HAZY in causes, bool(causes), not (causes or estimate.signs)


def main(data, count="100"):
    estimator, rows = Estimator(), []
    for name, photos in photo_groups(Path(data)).items():
        unseen = [one.path for one in photos if zlib.crc32(one.patient.encode()) % 2]
        found = [flags(one) for one in estimator.estimate_many(spread(unseen, int(count)))]
        rows.append((name, str(len(found)), *(f"{share:.0%}" for share in np.mean(found, axis=0))))
    print(table([("Photos", "Count", *COLUMNS), *rows]))


if __name__ == "__main__":
    main(*sys.argv[1:])
