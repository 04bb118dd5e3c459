"""Whether a study's masking and its intervals hold.

    python tests/benchmarks/study_validity.py PAIRS [STUDIES]

PAIRS is a dataset with at least 100 eyes. STUDIES is how many to simulate of each kind and size.
"""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from maculamap.estimate.model import load_model
from maculamap.evaluation.tables import table
from maculamap.studies.creation import create_study
from maculamap.studies.questions import Protocol
from simulated_studies import SCENARIOS, coverage, told_apart, truth_of
from support import study_design

PATIENTS = 5, 10, 30, 100


def main(pairs, studies=1000):
    model = load_model()
    for cases in (50, 100):
        with tempfile.TemporaryDirectory() as folder:
            design = study_design(Protocol.MASKED, cases=cases)
            study = create_study(Path(pairs), Path(folder), [model], design)
            found, old = told_apart(study), told_apart(study, model.templates.average_um)
        print(f"{cases} cases: arm told in {found:.0%}, and with the average eye in {old:.0%}.")
    for scenario in SCENARIOS:
        truth = truth_of(scenario)
        held = [coverage(scenario, patients, int(studies), truth) for patients in PATIENTS]
        rows = [(name, *(f"{one[name]:.1%}" for one in held)) for name in truth]
        print(f"\n{table([(scenario, *(f'{n} patients' for n in PATIENTS)), *rows])}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
