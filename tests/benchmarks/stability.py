"""Measure how far the crop and the sectors move when a photo is saved again or turned a little.

    python tests/benchmarks/stability.py DATA [PHOTOS_PER_GROUP] [MODEL]

Each version of a photo goes from its file to its sectors through `Estimator`. The photos that
moved most are listed below each table.
"""

import math
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from photo_groups import photo_groups, spread

from maculamap import Estimator, RefusalError
from maculamap.estimate.model import BUNDLED
from maculamap.evaluation.tables import table
from maculamap.parallel import on_all_cores

LIMIT_UM = 10
JPEG_QUALITY, DEGREES, GAIN = 95, 3, 0.85
HEADINGS = (
    *("Photos", "Count", "Refused only once", f"A sector moves over {LIMIT_UM} µm"),
    *("Largest move, µm", "Fovea: median, largest, mm", "Crop's size: median, largest"),
)


class Move(NamedTuple):
    sector_um: float
    fovea_mm: float
    size_share: float
    file: str


def saved_again(bgr, stem):
    """The altered file, and the affine matrix from the original's pixels to its own."""
    cv2.imwrite(path := f"{stem}.jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))
    return path, np.eye(2, 3)


def turned_and_darkened(bgr, stem):
    matrix = cv2.getRotationMatrix2D(np.divide(bgr.shape[1::-1], 2), DEGREES, 1)
    turned = cv2.warpAffine(bgr, matrix, bgr.shape[1::-1])
    cv2.imwrite(path := f"{stem}.bmp", cv2.convertScaleAbs(turned, alpha=GAIN))
    return path, matrix


ALTERATIONS = {
    f"Saved again as JPEG at quality {JPEG_QUALITY}": saved_again,
    f"Turned {DEGREES}° and darkened {1 - GAIN:.0%}": turned_and_darkened,
}


def estimated(estimator, path):
    try:
        return estimator.estimate(path)
    except RefusalError:
        return None


def move_between(before, after, matrix):
    old, new = before.sectors(), after.sectors()
    # Sectors are matched by their clinical names, so a swap of the eye would count as a move.
    moves_um = [abs(old[name].value_um - new[name].value_um) for name in old.keys() & new.keys()]
    crop, new_crop = before.macula.crop, after.macula.crop
    moved_px = math.dist(matrix @ (*crop.centre, 1), new_crop.centre)
    return Move(
        max(moves_um, default=0),
        moved_px / crop.size_px * before.macula.field_mm,
        abs(new_crop.size_px / crop.size_px - 1),
        before.file_name,
    )


def outcomes(estimator, path):
    """For each alteration a `Move`, or where there is none, how many versions were refused."""
    before, bgr, found = estimated(estimator, path), cv2.imread(path), []
    with tempfile.TemporaryDirectory() as scratch:
        for alter in ALTERATIONS.values():
            file, matrix = alter(bgr, Path(scratch) / "photo")
            after = estimated(estimator, file)
            refusals = (before is None) + (after is None)
            found.append(refusals or move_between(before, after, matrix))
    return found


def row(name, found):
    moves = [one for one in found if isinstance(one, Move)]
    sectors_um, foveas_mm, sizes = np.transpose([move[:3] for move in moves])
    return (
        *(name, str(len(moves)), str(found.count(1))),
        *(f"{np.mean(sectors_um > LIMIT_UM):.1%}", f"{sectors_um.max():.0f}"),
        f"{np.median(foveas_mm):.2f}, {foveas_mm.max():.2f}",
        f"{np.median(sizes):.1%}, {sizes.max():.1%}",
    )


def main(data, count="40", model=BUNDLED):
    measure = partial(outcomes, Estimator(model))
    groups = {
        name: list(on_all_cores(measure, [one.path for one in spread(photos, int(count))]))
        for name, photos in photo_groups(Path(data)).items()
        if not name.endswith(("hazy", "ungraded"))
    }
    groups["all"] = [photo for photos in groups.values() for photo in photos]
    for index, title in enumerate(ALTERATIONS):
        rows = [row(name, [one[index] for one in photos]) for name, photos in groups.items()]
        print(f"## {title}", table([HEADINGS, *rows]), sep="\n\n", end="\n\n")
        moves = [one[index] for one in groups["all"] if isinstance(one[index], Move)]
        for move in sorted(moves, reverse=True)[:5]:
            print(f"{move.file}: {move.sector_um:.0f} µm, fovea {move.fovea_mm:.2f} mm")


if __name__ == "__main__":
    main(*sys.argv[1:])
