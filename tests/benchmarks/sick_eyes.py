"""Check signs and map together, on eyes whose labels no bundled model learned from.

    python tests/benchmarks/sick_eyes.py DATA SHEETS

It prints the tables of docs/validation.md, and writes contact sheets to the folder SHEETS.
"""

import sys
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from maculamap import Estimator, RefusalError, Sign
from maculamap.arrays import resize_square
from maculamap.datasets.fingerprints import KnownPhotos, augmented_hashes
from maculamap.datasets.graded import list_graded
from maculamap.evaluation.tables import table
from maculamap.macula.locate import find_macula
from maculamap.parallel import on_all_cores
from maculamap.photos.reading import load_photo
from maculamap.signs.model import bundled_signs_model
from maculamap.signs.names import CENTRAL_MM
from maculamap.thickness.colours import TOPCON

ESTIMATOR, SIGNS = Estimator(), bundled_signs_model()
RAISED_UM, TILE_PX = 40, 192
GROUPS = {
    "idrid": ("exudate grade 2",),
    "rahim": ("diabetic maculopathy",),
    "odir": ("severe non", "macular epiretinal", "dry age", "pathological myopia"),
    "caothang": ("macular oedema", "vascular occlusion", "macular degeneration"),
    "jsiec": ("serous", "retinal detachment"),
    "holes": ("macular hole",),
}
SHARES = {
    "Any sign": lambda e: bool(e.signs),
    "Fluid": lambda e: Sign.FLUID in e.signs,
    "Hole": lambda e: Sign.HOLE in e.signs,
    "Central exudate": lambda e: e.exudate_mm is not None and e.exudate_mm <= CENTRAL_MM,
    "1 mm² raised": lambda e: (e.rise_um >= RAISED_UM).sum() * e.grid.mm_per_px**2 >= 1,
    "Pixels hatched": lambda e: e.hatched_share,
}


def row(name, estimates):
    shares = (f"{100 * np.mean(list(map(one, estimates))):.0f}" for one in SHARES.values())
    centres = [e.sectors()["centre"] for e in estimates if "centre" in e.sectors()]
    medians = np.median([(one.value_um, one.high_um - one.low_um) for one in centres], axis=0)
    return name, str(len(estimates)), *shares, *(f"{um:.0f}" for um in medians)


def tile(estimate, caption):
    """The crop, the crop with its signs, and the map with its hatching."""
    photo = estimate.macula.patch_at(TILE_PX).rgb
    marked, signs = photo.copy(), estimate.signs
    layers = [(mask, (255, 255, 255)) for sign, mask in signs.regions.items() if sign != "vascular"]
    layers += zip(signs.lesion_masks.values(), [(0, 255, 255), (80, 80, 255)], strict=True)
    for mask, colour in layers:
        large = (resize_square(mask.astype(np.float32), TILE_PX) > 0.3).astype(np.uint8)
        cv2.drawContours(marked, cv2.findContours(large, cv2.RETR_LIST, 2)[0], -1, colour)
    painted = TOPCON.paint(estimate.thickness_um)[..., :3].copy()
    painted[estimate.hatched & (np.indices(estimate.hatched.shape).sum(0) % 6 == 0)] = 0
    strip = np.hstack([photo, marked, resize_square(painted, TILE_PX)])
    text = f"{caption[:28]} | {' '.join(signs)} {signs.swelling_score:.2f}"
    return cv2.putText(strip, text, (3, 14), 0, 0.45, (255, 255, 255))


def write_sheets(tiles, folder, name, across=3, down=9):
    tiles = tiles + [0 * tiles[0]] * (-len(tiles) % (across * down))
    for number, page in enumerate(np.reshape(tiles, (-1, down, across, *tiles[0].shape))):
        sheet = np.vstack([np.hstack(line) for line in page])
        cv2.imwrite(str(folder / f"{name}-{number}.jpg"), sheet[..., ::-1])


def unseen(folder, findings):
    """The normal photos and those with these findings, of patients new to the encoder."""
    known = KnownPhotos(SIGNS.manifest.fingerprints)
    listed = [
        one
        for one in list_graded(folder)
        if SIGNS.label_rules.is_normal(one.findings)
        or any(name in " ".join(one.findings) for name in findings)
    ]

    def is_new(one):
        try:
            patch = find_macula(load_photo(one.path)).patch
        except RefusalError:
            return None
        return known.recognise(augmented_hashes(patch)) is None

    new = list(zip(listed, on_all_cores(is_new, listed), strict=True))
    learned = {one.patient for one, own in new if own is False} - {""}
    chosen = [one for one, own in new if own and one.patient not in learned]
    outcomes = ESTIMATOR.estimate_many([one.path for one in chosen])
    return [(one.findings, outcome.estimate) for one, outcome in zip(chosen, outcomes, strict=True)]


def stage_steps_um(estimate):
    stages = estimate.stages_um[:, estimate.grid.distances_mm() <= 1.5]
    return [np.nanmean(abs(a - b)) for a, b in (*pairwise(stages), stages[[0, -1]])]


def main(data, sheets):
    sheets.mkdir(parents=True, exist_ok=True)
    rows, tiles, steps = [], [], []
    for source, findings in GROUPS.items():
        cases = unseen(data / source, findings)
        groups = {"healthy": [e for own, e in cases if SIGNS.label_rules.is_normal(own)]}
        groups |= {name: [e for own, e in cases if name in " ".join(own)] for name in findings}
        for name, estimates in groups.items():
            if estimates:
                rows.append(row(f"{source}: {name}", estimates))
                tiles += [tile(estimate, f"{source} {name}") for estimate in estimates[:5]]
        steps += [stage_steps_um(e) for _, e in cases if SHARES["Central exudate"](e)]
    write_sheets(tiles, sheets, "unseen")
    shares = (f"{name}, %" for name in SHARES)
    print(table([("Eyes", "Photos", *shares, "Median centre, µm", "Its interval's width"), *rows]))
    print(
        f"\nIn {len(steps)} eyes with a central exudate, the second stage moves the central 3 mm "
        "by {:.1f} µm, the third by {:.1f}, and both by {:.1f}.".format(*np.mean(steps, axis=0))
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
