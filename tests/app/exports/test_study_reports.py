"""Every score here is made up for the test, except the paper's published counts."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

PAPER_COUNTS = {"1": (0, 16, 21, 13), "2": (4, 15, 16, 15)}


@pytest.fixture
def report(run, tmp_path):
    def of(rows, header="grader,case,score"):
        path = tmp_path / "scores.csv"
        path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
        outcome = run("study", "report", path, "--json")
        return json.loads(outcome.stdout) if outcome.exit_code == 0 else outcome.stderr

    return of


def test_the_papers_counts_give_the_papers_figures(report, run, tmp_path):
    rows = [
        (g, *pair) for g, n in PAPER_COUNTS.items() for pair in enumerate(np.repeat(range(4), n))
    ]
    one, two = report(rows)["graders"].values()
    figures = [[g["n"], g["mean"], g["sd"], g["positive_percent"]] for g in (one, two)]
    assert np.ravel(figures) == pytest.approx(
        [50, 1.94, 0.7669, 100, 50, 1.84, 0.9553, 92], abs=5e-5
    )
    assert [two["positives"]["mean"], two["positives"]["sd"]] == pytest.approx(
        [2, 0.8165], abs=5e-5
    )
    assert "0.9553" in run("study", "report", tmp_path / "scores.csv").stdout


@pytest.mark.parametrize("levels", [[0, 1, 2, 3], [0, 1, 3], [2, 3]])
def test_agreement_matches_scikit_learn_also_where_a_score_is_never_used(report, levels):
    rng = np.random.default_rng(0)
    first = rng.choice(levels, 80)
    second = np.where(rng.random(80) < 0.5, first, rng.choice(levels, 80))
    rows = [
        (g, case, score)
        for g, own in (("A", first), ("B", second))
        for case, score in enumerate(own)
    ]
    (found,) = report(rng.permutation(rows).tolist())["agreement"]
    expected = cohen_kappa_score(first, second, labels=range(4), weights="quadratic")
    assert (found["raw"], found["weighted_kappa"]) == pytest.approx(
        ((first == second).mean(), expected)
    )
    assert found["weighted_kappa_interval"][0] < expected < found["weighted_kappa_interval"][1]


def test_a_paired_difference_has_scipys_interval_over_patients(report):
    scores = np.random.default_rng(0).integers(0, 4, (60, 2))
    rows = [
        ("A", f"{patient}-{eye}", score, arm, patient)
        for patient, both in enumerate(scores)
        for arm, score in zip("XY", both, strict=True)
        for eye in range(4)
    ]
    found = report(rows, "grader,case,score,arm,patient")["differences"][0]
    steps = scores[:, 0] - scores[:, 1]
    expected = stats.bootstrap([steps], np.mean, method="percentile", rng=0).confidence_interval
    assert (found["n"], found["mean"]) == (240, pytest.approx(steps.mean()))
    assert found["interval"] == pytest.approx(expected, abs=0.05)


def test_unfinished_ungradable_and_undefined_are_never_zero(report, run, tmp_path):
    rows = [
        ("A", 1, 2),
        ("A", 2, 2),
        ("A", 3, "Ungradable"),
        ("B", 1, 2),
        ("B", 2, 2),
        ("B", 3, 0),
        ("C", 1, ""),
    ]
    results = report(rows)
    a, c = results["graders"]["A"], results["graders"]["C"]
    assert (a["n"], a["mean"], a["ungradable"], a["finished"]) == (2, 2, 1, True)
    assert (c["mean"], c["sd"], c["positive_percent"], c["finished"]) == (None, None, None, False)
    assert [(x["raw"], x["weighted_kappa"]) for x in results["agreement"][:2]] == [
        (1, None),
        (None, None),
    ]
    text = run("study", "report", tmp_path / "scores.csv").stdout
    assert ("Not finished: C." in text, "undefined" in text) == (True, True)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([("A", 1, 4)], "write 0, 1, 2, 3"),
        ([("A", 1, 1.5)], "1.5"),
        ([("A", 1, 1), ("a", 1, 2)], "a second time"),
    ],
)
def test_a_faulty_table_names_the_cause(report, rows, cause):
    assert cause in report(rows)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler is not installed")
def test_names_stay_text_in_the_pdf_and_the_tidy_csv_reads_back(report, run, tmp_path):
    expected = report(
        [
            (grader, case, (case + n) % 4)
            for n, grader in enumerate(["<b>A", "=B"])
            for case in range(9)
        ]
    )
    pdf, tidy = tmp_path / "a.pdf", tmp_path / "tidy.csv"
    run("study", "report", tmp_path / "scores.csv", "--pdf", pdf, "--csv", tidy)
    assert "<b>A and =B" in subprocess.check_output(["pdftotext", pdf, "-"], text=True)
    assert "\n'=B," in tidy.read_text("utf-8")
    again = json.loads(run("study", "report", tidy, "--json").stdout)
    assert list(again["graders"].values()) == list(expected["graders"].values())
    assert run("study", "report", tidy, "--csv", tidy).exit_code == 2
