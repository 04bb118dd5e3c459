"""Score the generator's teacher on the B-scans of each series, after fitting it on the others.

    python tests/benchmarks/clinic_figures.py DATA SHEETS

The generator copies the teacher, whose fit takes seconds. The model's card has the generator's own
figures, by folds of patients. The bundled model's contact sheets, with B-scans, go to SHEETS.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from sick_eyes import ESTIMATOR, TILE_PX, tile, write_sheets

from maculamap.datasets.bscans import read_bscans
from maculamap.datasets.cache import cache_dataset
from maculamap.datasets.pairs import open_dataset
from maculamap.estimate.outputs import Output
from maculamap.evaluation.bscans import ScanCase, scan_report, score_scans
from maculamap.signs.model import find_signs
from maculamap.tables.rows import read_table
from maculamap.training.data.training_data import TrainingData
from maculamap.training.data.training_set import Chosen, TrainingSet
from maculamap.training.recipes.loading import load_recipe


def with_a_series_left_out(data):
    pairs, cases = np.arange(len(data.dataset.pairs)), []
    for series in sorted({one.series for one in data.scans}):
        left_out = {one.patient for one in data.scans if one.series == series}
        others = [index for index, one in enumerate(data.scans) if one.patient not in left_out]
        samples = TrainingSet(data, Chosen(pairs, others), load_recipe("bundled"))
        for index, one in enumerate(data.scans, start=len(pairs)):
            if one.series == series:
                maps, signs = samples.teacher(data.views[index].cues(0)), find_signs(one.crop)
                output = Output(maps["target"][None], maps["below"], maps["above"], 30)
                cases.append(
                    ScanCase(one, output, samples.templates, bool(signs), signs.swelling_score)
                )
    return cases


def write_contact_sheets(folder, scans, sheets):
    """Every eye with retinopathy, and every sixth without."""
    bscans = {row.text("file"): row.cells["bscan"] for row in read_table(folder / "photos.csv", [])}
    shown = [one for n, one in enumerate(scans) if one.has_retinopathy or n % 6 == 0]
    tiles = []
    for one in sorted(shown, key=lambda one: (not one.has_oedema, not one.has_retinopathy)):
        estimate = ESTIMATOR.estimate(folder / "photos" / one.file)
        caption = f"OCT {one.rings_um[0]:.0f}, {estimate.sectors()['centre'].text[:3]}"
        bscan = cv2.resize(cv2.imread(folder / "bscans" / bscans[one.file]), (TILE_PX, TILE_PX))
        tiles.append(np.hstack([tile(estimate, caption + " DME" * one.has_oedema), bscan]))
    sheets.mkdir(parents=True, exist_ok=True)
    write_sheets(tiles, sheets, "clinic")


def main(data, sheets):
    scans = list(read_bscans([data / "clinic"]))
    pairs = cache_dataset(open_dataset(data / "pairs").pairs())
    print("Intervals are not calibrated here.\n")
    print(scan_report(score_scans(with_a_series_left_out(TrainingData(pairs, scans=scans)))))
    write_contact_sheets(data / "clinic", scans, sheets)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
