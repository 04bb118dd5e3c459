"""Check the bundled finder on sick eyes and odd pictures that it never saw.

    python tests/benchmarks/finder_checks.py DATA

DATA holds idrid/, caothang/ and odir/. The tables of docs/validation.md are printed.
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from finder_split import part_of
from scipy.cluster.hierarchy import DisjointSet

from maculamap import Corrections, RefusalError
from maculamap.datasets.fingerprints import fingerprint
from maculamap.datasets.landmarks import read_landmarks
from maculamap.datasets.repeats import find_copies, find_visits, vessels_of
from maculamap.datasets.splits import patient_folds
from maculamap.evaluation.tables import table
from maculamap.macula.detection import guessed_crop
from maculamap.macula.findings import FindingId
from maculamap.macula.locate import detect
from maculamap.macula.placement import place_macula
from maculamap.photos.photo import Photo
from maculamap.photos.reading import load_photo
from maculamap.progress import progress_bar
from maculamap.tables.rows import read_table
from maculamap.training.recipes.loading import load_recipe
from odd_pictures import ODD

ALARMS = {cause for cause, _ in ODD.values()}
POOR_PHOTO = {FindingId.BLURRED, FindingId.DARK, FindingId.SHADOW}
CAOTHANG = "macular_oedema", "vascular_occlusion", "macular_degeneration"
ODIR = "normal fundus", "myopia", "macular degeneration", "severe", "occlusion"
ODD_PHOTOS = 80
"""From each set, for each way of spoiling them."""


class Outcome:
    def __init__(self, photo):
        self.detection = detect(photo)
        try:
            findings, self.refusal = place_macula(self.detection, Corrections()).findings, None
        except RefusalError as error:
            findings, self.refusal = [error.finding], error.id
        self.causes = {finding.id for finding in findings}


def share(flags):
    return f"{100 * np.mean(flags):.1f}%"


def idrid(folder):
    recipe = load_recipe("landmarks")
    examples, patients = read_landmarks(folder)
    folds = patient_folds(patients, recipe.folds, recipe.seed)
    return {"all": [Outcome(e.photo) for e, fold in zip(examples, folds, strict=True) if not fold]}


def caothang(folder):
    """Less the photos of any eye that is also among those that the finder learned from."""
    rows, crops = list(read_table(folder / "labels.csv", ["file", "opacity", *CAOTHANG])), []
    for row in rows:
        photo = load_photo(folder / "photos" / row.text("file"))
        landmarks = detect(photo).landmarks
        crops.append(photo.patch(landmarks.crop if landmarks else guessed_crop(photo), 128))
    vessels, eyes = [vessels_of(crop) for crop in crops], DisjointSet(range(len(rows)))
    copies = list(find_copies([fingerprint(crop) for crop in crops], vessels))
    for link in (*copies, *find_visits(vessels, copies, progress_bar)):
        eyes.merge(link.first, link.second)
    parts = [part_of("caothang", row.text("file")) for row in rows]
    outcomes = [
        (row, Outcome(load_photo(folder / "photos" / row.text("file"))))
        for index, row in enumerate(rows)
        if parts[index] == "test" and all(parts[i] != "training" for i in eyes.subset(index))
    ]
    clear = [(row, outcome) for row, outcome in outcomes if not row.number("opacity")]
    return {
        "all": [outcome for _, outcome in outcomes],
        "any of the next three, no opacity": [
            o for row, o in clear if any(map(row.number, CAOTHANG))
        ],
    } | {
        f"{label.replace('_', ' ')}, no opacity": [o for row, o in clear if row.number(label)]
        for label in CAOTHANG
    }


def odir(folder):
    outcomes = [
        (row.text("diagnosis"), Outcome(load_photo(folder / "photos" / row.text("file"))))
        for row in read_table(folder / "labels.csv", ["file", "diagnosis"])
        if part_of("odir", row.text("file")) != "training"
    ]
    return {"all": [outcome for _, outcome in outcomes]} | {
        word.replace("severe", "severe retinopathy"): [o for text, o in outcomes if word in text]
        for word in ODIR
    }


def refusal_table(sets):
    rows = [
        (
            f"{name}: {group}",
            str(len(outcomes)),
            share([bool(o.refusal) for o in outcomes]),
            share([o.refusal in POOR_PHOTO for o in outcomes]),
            share([FindingId.APPROXIMATE_FOVEA in o.causes for o in outcomes]),
        )
        for name, groups in sets.items()
        for group, outcomes in groups.items()
    ]
    return table([("Photos", "Count", "Refused", "As dark or blurred", "Approximate"), *rows])


def odd_table(sets):
    rng, columns = np.random.default_rng(0), []
    for groups in sets.values():
        everyone = groups["all"]
        usable = [
            o.detection for o in everyone if not (o.refusal or FindingId.STRETCHED in o.causes)
        ]
        column = [
            share([bool(o.causes & ALARMS - {FindingId.STRETCHED}) for o in everyone]),
            share([FindingId.STRETCHED in o.causes for o in everyone]),
        ]
        for cause, spoil in ODD.values():
            chosen = [usable[index] for index in rng.permutation(len(usable))[:ODD_PHOTOS]]
            pictures = (spoil(one.photo.reduced(1), one.landmarks, rng) for one in chosen)
            outcomes = (Outcome(Photo.from_rgb(np.ascontiguousarray(rgb))) for rgb in pictures)
            column.append(share([cause in outcome.causes for outcome in outcomes]))
        columns.append(column)
    names = "As published, called stretched", *map(str.capitalize, ODD)
    names = "As published, called odd otherwise", *names
    return table([("Pictures", *sets), *zip(names, *columns, strict=True)])


def main(data):
    sets = {
        "IDRiD": idrid(data / "idrid"),
        "Cao Thang": caothang(data / "caothang"),
        "ODIR": odir(data / "odir"),
    }
    print(refusal_table(sets), odd_table(sets), sep="\n\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
