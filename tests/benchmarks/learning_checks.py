"""Fine-tune the bundled model on made-up rules, and print what it learned and what it kept.

    python tests/benchmarks/learning_checks.py DATA [RULE ...] [--centres]

DATA holds odir/, clinic/ and idrid/.
"""

import csv
import random
import subprocess
import tempfile
from pathlib import Path

import click
import numpy as np
from learning_rules import RULES, crops_of, maps_of, write_dataset
from timing import maculamap

from maculamap import Corrections, Estimator, evaluate
from maculamap.evaluation.results import verdict_of
from maculamap.evaluation.tables import table

PAIRS, OTHER_PAIRS, GRADED = 100, 60, 30
COLUMNS = (
    *("Rule", "Error, µm", "Average eye's", "Lower by, %", "Than the start, %"),
    *("Another camera, %", "Its eyes without signs, %", "Exudates: AUC", "Learned", "Terms"),
)


def photos(data, table_name, keep=lambda row: True):
    """One photo of each patient, in a fixed random order."""
    with (data / table_name).open() as stream:
        rows = {row.get("patient", row["file"]): row for row in csv.DictReader(stream) if keep(row)}
    chosen = [(data / table_name).parent / "photos" / row["file"] for row in rows.values()]
    random.Random(0).shuffle(chosen)
    return chosen


def estimates(estimator, crops):
    outcomes = estimator.estimate_many(crops.values(), Corrections(whole=True))
    return [outcome.estimate for outcome in outcomes]


def exudate_auc(estimator, graded):
    """How often an eye with exudates near the fovea gets a thicker centre than one without any."""
    sick, well = (
        np.array([one.sectors()["centre"].value_um for one in estimates(estimator, crops)])
        for crops in graded
    )
    return f"{(sick[:, None] > well).mean():.2f}"


def gain_percent(eyes):
    errors_um = np.mean([(eye.error_um, eye.average_eye_error_um) for eye in eyes], axis=0)
    return f"{100 * (1 - errors_um[0] / errors_um[1]):.0f}"


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("rules", nargs=-1, type=click.Choice(RULES))
@click.option("--centres", is_flag=True, help="Give only central values as the truth.")
def main(data, rules, centres):
    own = crops_of(photos(data, "odir/labels.csv"), PAIRS)
    others = crops_of(photos(data, "clinic/photos.csv"), OTHER_PAIRS)
    graded = [
        crops_of(
            photos(data, "idrid/landmarks.csv", lambda r, g=g: r["exudate_grade"] == g), GRADED
        )
        for g in "20"
    ]
    bundled = Estimator()
    has_signs = [bool(one.signs) for one in estimates(bundled, others)]
    plain = {f"{stem}.png" for stem, has in zip(others, has_signs, strict=True) if not has}
    print(f"The bundled model's AUC for exudates is {exudate_auc(bundled, graded)}.")
    print(f"{len(plain)} of the other camera's {len(others)} photos have no signs.", flush=True)
    rows = []
    for rule in rules or RULES:
        with tempfile.TemporaryDirectory() as scratch:
            pairs, other_pairs = (
                write_dataset(
                    Path(scratch, name), crops, maps_of(rule, crops, own), centres_only=centres
                )
                for name, crops in (("own", own), ("others", others))
            )
            model = Path(scratch, "model")
            command = maculamap("train", pairs, "--from", "bundled", "--out", model)
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            tuned, eyes = Estimator(model), evaluate(other_pairs, model).eyes
            manifest = tuned.model.manifest
            error = manifest.figures.error
            rows.append(
                (
                    *(rule, f"{error.model_um:.1f}", f"{error.average_eye_um:.1f}"),
                    *(f"{one.gain_percent:.0f}" for one in (error, manifest.start)),
                    *map(gain_percent, (eyes, [eye for eye in eyes if eye.file in plain])),
                    exudate_auc(tuned, graded),
                    "yes" if verdict_of(manifest).learned else "no",
                    str(manifest.tuning.terms),
                )
            )
        print(table([COLUMNS, *rows]), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
