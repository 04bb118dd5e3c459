"""How often `evaluate` claims skill on shuffled truth, and how often where it is plain.

python tests/benchmarks/skill_checks.py DATASET...
"""

import sys
from pathlib import Path

import numpy as np

from maculamap.datasets.pairs import open_dataset
from maculamap.estimate.model import BUNDLED, load_model
from maculamap.evaluation.cases import Case, run_on_pair
from maculamap.evaluation.scoring import paired_values
from maculamap.evaluation.tables import table
from maculamap.stats.oct_error import skill_of

SIZES, DRAWS = (5, 10, 20, 50, 150), 200


def shuffled(eyes, rng):
    others = rng.permutation(len(eyes))
    return [eye._replace(oct_um=eyes[n].oct_um) for eye, n in zip(eyes, others, strict=True)]


def plain(eyes, rng):
    """The truth is the estimate, with an offset and noise of a quarter of the estimates' spread."""
    spread_um = np.ma.masked_invalid([eye.estimate_um for eye in eyes]).std(axis=0).filled(0)
    return [
        eye._replace(oct_um=eye.estimate_um + 40 + spread_um * rng.normal(0, 0.25, len(spread_um)))
        for eye in eyes
    ]


def claimed(eyes, size, truth, rng):
    samples = ([eyes[n] for n in rng.permutation(len(eyes))[:size]] for _ in range(DRAWS))
    return np.mean([skill_of(truth(sample, rng)).is_clear for sample in samples])


def main():
    model, rng = load_model(BUNDLED), np.random.default_rng(0)
    for folder in map(Path, sys.argv[1:]):
        cases = (
            Case(p, run_on_pair(model.generator, p), model.templates, model.manifest.calibration)
            for p in open_dataset(folder).pairs()
        )
        eyes = list(map(paired_values, cases))
        rows = [
            (str(size), *(f"{claimed(eyes, size, truth, rng):.1%}" for truth in (shuffled, plain)))
            for size in SIZES
            if size <= len(eyes)
        ]
        print(f"{folder.name}\n\n{table([('Photos', 'Shuffled', 'Plain'), *rows])}\n")


if __name__ == "__main__":
    main()
