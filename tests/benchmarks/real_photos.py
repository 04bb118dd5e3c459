"""Check the whole path on real photos: refusals, the eye, and other cameras.

    python tests/benchmarks/real_photos.py DATA SHEETS

DATA holds idrid/ and clinic/. Contact sheets of clinic/ are written to the folder SHEETS, and the
tables of docs/validation.md are printed.
"""

import sys
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from cameras import CAMERA_CHANGES
from maculamap import Estimator, RefusalError
from maculamap.clinic.examination import examine
from maculamap.clinic.review import Review
from maculamap.evaluation.tables import table
from maculamap.photos.folders import files_under
from maculamap.photos.reading import load_photo
from maculamap.tables.rows import read_table

TILE_PX, ACROSS, DOWN = 150, 12, 8
ESTIMATOR = Estimator()
CLEAN, WARNED = "Estimated", "Estimated, with a warning"
WRONG_AS_PUBLISHED = {"0064", "0438", "0511", "0711", "0729", "0793", "0803"}
"""The clinic set's eye is wrong for these, by a model's reading of the pictures."""


def outcome(examination):
    if examination.estimate is None:
        return examination.refusal
    return WARNED if examination.estimate.warnings else CLEAN


def outcome_table(idrid, clinic):
    counts = Counter(idrid), Counter(clinic)
    rows = [
        (text, *(str(count[text]) for count in counts))
        for text, _ in sum(counts, Counter()).most_common()
    ]
    shares = (f"{100 * (c[CLEAN] + c[WARNED]) / c.total():.1f}%" for c in counts)
    return table([("Outcome", "IDRiD", "Clinic set"), *rows, ("Share estimated", *shares)])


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
    outcomes, tiles, eyes = [], {"estimated": [], "refused": []}, []
    for row in read_table(folder / "photos.csv", ["file", "eye"]):
        examination = examine(folder / "photos" / row.text("file"), Review(), ESTIMATOR.model)
        outcomes.append(outcome(examination))
        tiles["estimated" if examination.estimate else "refused"].append(tile(examination))
        if examination.estimate and row.cells["eye"]:
            eyes.append((row.text("file"), examination.eye == row.cells["eye"]))
    for name, some in tiles.items():
        write_sheets(some, sheets, name)
    differing = {Path(file).stem for file, agrees in eyes if not agrees}
    print("Eyes that differ from the table:", *sorted(differing))
    wrong = differing ^ (WRONG_AS_PUBLISHED & {Path(file).stem for file, _ in eyes})
    about_eyes = (
        f"In the clinic set, the eye agrees with the published one in {len(eyes) - len(differing)} "
        f"of {len(eyes)} estimated photos, and in {len(eyes) - len(wrong)} once "
        f"{len(WRONG_AS_PUBLISHED)} published labels are corrected (model-labelled)."
    )
    return outcomes, about_eyes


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
    rows = [
        (
            name,
            "Photos",
            "Mean move, µm",
            "Largest",
            "As a share of the distance from the average eye",
            "Largest",
        )
    ]
    for change, found in moves.items():
        um, share = np.array(found).T
        figures = um.mean(), um.max(), share.mean(), share.max()
        rows.append((change, str(len(um)), *(f"{figure:.2f}" for figure in figures)))
    return table(rows)


def main(data, sheets):
    sheets.mkdir(parents=True, exist_ok=True)
    idrid, clinic = (list(files_under(data / name / "photos")) for name in ("idrid", "clinic"))
    outcomes = [outcome(examine(path, Review(), ESTIMATOR.model)) for path in idrid]
    clinic_outcomes, about_eyes = check_clinic(data / "clinic", sheets)
    print(outcome_table(outcomes, clinic_outcomes), about_eyes, sep="\n\n", end="\n\n")
    print(check_cameras("Every 5th of IDRiD", idrid[::5]), end="\n\n")
    print(check_cameras("Every 8th of the clinic set", clinic[::8]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
