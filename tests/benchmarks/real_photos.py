"""Check the whole path on real photos: refusals, the eye, other cameras, and oedema on OCT.

    python tests/benchmarks/real_photos.py DATA SHEETS

DATA holds idrid/ and clinic/. Contact sheets of clinic/ are written to the folder SHEETS.
"""

import sys
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from scipy.stats import mannwhitneyu

from maculamap import Estimator, RefusalError
from maculamap.datasets.tables import read_table
from maculamap.evaluation.alterations import CAMERA_CHANGES
from maculamap.evaluation.tables import table
from maculamap.photos.folders import files_under
from maculamap.photos.reading import load_photo
from maculamap.reviews.examination import examine
from maculamap.reviews.review import Review

TILE_PX, ACROSS, DOWN = 150, 12, 8
ESTIMATOR = Estimator()


def outcome(examination):
    if examination.estimate is None:
        return examination.refusal
    return "warning" if examination.estimate.warnings else "ok"


def report_outcomes(name, outcomes):
    counts = Counter(outcomes)
    print(f"\n{name}: {100 * (counts['ok'] + counts['warning']) / len(outcomes):.1f}% estimated")
    for text, count in counts.most_common():
        print(f"  {count:4} {text}")


def tile(examination):
    field = examination.photo.field_square
    rgb = examination.photo.patch(field, TILE_PX).rgb.copy()

    def pixel(point):
        return tuple(round(part * TILE_PX) for part in field.fractions_of(point))

    if estimate := examination.estimate:
        macula = estimate.macula
        cv2.rectangle(rgb, pixel(macula.crop.corner), pixel(macula.crop.point_at(1, 1)), (255,) * 3)
        for point in (macula.fovea, macula.disc):
            cv2.circle(rgb, pixel(point), 2, (0, 255, 255), -1)
    return cv2.putText(rgb, examination.path.stem, (2, 12), 0, 0.4, (255, 255, 255))


def write_sheets(tiles, folder, name):
    count = ACROSS * DOWN
    tiles = tiles + [np.zeros_like(tiles[0])] * (-len(tiles) % count)
    for number, page in enumerate(np.reshape(tiles, (-1, DOWN, ACROSS, *tiles[0].shape))):
        sheet = np.vstack([np.hstack(line) for line in page])
        cv2.imwrite(str(folder / f"{name}-{number}.jpg"), sheet[..., ::-1])


def check_clinic(folder, sheets):
    outcomes, tiles, eyes, oedema = [], {"estimated": [], "refused": []}, [], []
    for row in read_table(folder / "photos.csv", ["file", "patient", "eye", "oct_dme"]):
        examination = examine(folder / "photos" / row.text("file"), Review(), ESTIMATOR.model)
        outcomes.append(outcome(examination))
        tiles["estimated" if examination.estimate else "refused"].append(tile(examination))
        if examination.estimate and row.cells["eye"]:
            eyes.append((row.text("file"), examination.eye == row.cells["eye"]))
        if examination.estimate and row.cells["oct_dme"]:
            centre = examination.estimate.sectors()["centre"]
            oedema.append((row.number("oct_dme"), centre.value_um, centre.high_um))
    report_outcomes("clinic", outcomes)
    print(f"  Of {len(eyes)} eyes, these differ from the table:", *(f for f, ok in eyes if not ok))
    has_oedema, *scores = np.array(oedema).T
    for name, values in zip(("estimate", "upper end"), scores, strict=True):
        sick, well = values[has_oedema == 1], values[has_oedema == 0]
        auc = mannwhitneyu(sick, well).statistic / (len(sick) * len(well))
        print(
            f"  oct_dme by the centre's {name}: AUC {auc:.2f}; mean {sick.mean():.0f} µm in "
            f"{len(sick)} with oedema, of which {(sick > 300).sum()} are over 300, "
            f"and {well.mean():.0f} µm in {len(well)} without"
        )
    for name, some in tiles.items():
        write_sheets(some, sheets, name)


def check_cameras(name, paths):
    def distance(first, second):
        return np.nanmean(np.abs(first - second))

    changes = CAMERA_CHANGES | {"mirrored": lambda rgb: rgb[:, ::-1]}
    moves = {change: [] for change in changes}
    for path in paths:
        rgb = load_photo(path).reduced(1)
        try:
            before = ESTIMATOR.estimate(rgb)
        except RefusalError:
            continue
        own = distance(before.thickness_um, before.average_eye_um)
        for change, alter in changes.items():
            try:
                after = ESTIMATOR.estimate(alter(rgb)).thickness_um
            except RefusalError:
                continue
            moved = distance(before.thickness_um, after[:, ::-1] if change == "mirrored" else after)
            moves[change].append((moved, moved / own))
    rows = [(name, "Photos", "Mean move, µm", "Largest", "Mean share of distance", "Largest")]
    for change, found in moves.items():
        um, share = np.array(found).T
        figures = um.mean(), um.max(), share.mean(), share.max()
        rows.append((change, str(len(um)), *(f"{figure:.2f}" for figure in figures)))
    print("\n" + table(rows))


def main(data, sheets):
    sheets.mkdir(parents=True, exist_ok=True)
    idrid = list(files_under(data / "idrid/photos"))
    report_outcomes("idrid", [outcome(examine(path, Review(), ESTIMATOR.model)) for path in idrid])
    check_clinic(data / "clinic", sheets)
    check_cameras("idrid", idrid[::5])
    check_cameras("clinic", list(files_under(data / "clinic/photos"))[::8])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
