"""Every score here is made up for the test, except the paper's published counts."""

import csv
import json

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from simulated_studies import coverage, truth_of
from support import pdf_pages

PAPER_COUNTS = {"1": (0, 16, 21, 13), "2": (4, 15, 16, 15)}


@pytest.fixture
def report(run, tmp_path):
    def of(rows, header="grader,case,score"):
        path = tmp_path / "scores.csv"
        path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]), "utf-8")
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
    text = run("study", "report", tmp_path / "scores.csv").stdout
    assert ("| 0.96" in text, "0.955" in text) == (True, False)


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


def test_names_stay_text_in_the_pdf_and_the_tidy_csv_reads_back(report, run, tmp_path):
    expected = report(
        [
            (grader, case, (case + n) % 4)
            for n, grader in enumerate(["<b>A", "=B", "$\\x$", "眼"])
            for case in range(9)
        ]
    )
    pdf, tidy = tmp_path / "a.pdf", tmp_path / "tidy.csv"
    run("study", "report", tmp_path / "scores.csv", "--pdf", pdf, "--csv", tidy)
    assert "<b>A and =B" in " ".join(pdf_pages(pdf.read_bytes()))
    assert "\n'=B," in tidy.read_text("utf-8")
    again = json.loads(run("study", "report", tidy, "--json").stdout)
    assert list(again["graders"].values()) == list(expected["graders"].values())
    assert run("study", "report", tidy, "--csv", tidy).exit_code == 2


def test_leading_zeros_and_a_column_for_each_grader_change_nothing(report):
    scores = {"Grader 1": [0, 1, 2, 3, "U", 2], "Grader 2": [0, 2, 2, 3, 1, ""]}
    long = [
        (grader, f"{case:0{digits}}", score)
        for digits, (grader, own) in zip((1, 3), scores.items(), strict=True)
        for case, score in enumerate(own)
    ]
    expected = report([*long[:-1], ("grader 2.", "5.0", "NaN")])
    wide = report(zip(range(6), *scores.values(), strict=True), "Case ID,Grader 1,Grader 2")
    assert (expected["cases"], expected["agreement"][0]["n"]) == (6, 4)
    assert (wide["graders"], wide["agreement"]) == (expected["graders"], expected["agreement"])


@pytest.mark.parametrize(
    "other", ["visit", "Visit No.", "followUp", "Site", "Image quality", "Sex"]
)
@pytest.mark.parametrize("graders", [["Ann", "Dr Li"], ["Grader 1", "reader_2"]])
def test_a_column_that_describes_the_case_is_no_grader(report, other, graders):
    found = report(
        ["----", *((case, 1, 2, 3) for case in range(3))], ",".join(["case", other, *graders])
    )
    assert found["cases"] == 3
    assert {name: one["mean"] for name, one in found["graders"].items()} == dict(
        zip(graders, (2, 3), strict=True)
    )


def test_a_doubtful_column_is_asked_about(report, run, tmp_path):
    assert "“ETDRS level” of scores.csv may or may not" in report(
        [(1, 1, 2)], "case,Grader 1,ETDRS level"
    )
    named = run("study", "report", tmp_path / "scores.csv", "--grader", "grader 1", "--json")
    assert list(json.loads(named.stdout)["graders"]) == ["Grader 1"]


def test_a_masked_study_has_no_positives(report, run, tmp_path):
    arms = "Another patient's estimate", "Model"
    rows = [("A", case, n + 1, arm, "masked") for case in range(6) for n, arm in enumerate(arms)]
    found = report(rows, "grader,case,score,arm,protocol")
    assert (found["graders"]["A"]["positives"], found["differences"][0]["mean"]) == (None, 1)
    text = run("study", "report", tmp_path / "scores.csv", "--csv", tmp_path / "a.csv").stdout
    assert "ositive" not in text + (tmp_path / "a.csv").read_text("utf-8")


def test_sensitivity_and_specificity_are_paired_and_come_first(report, run, tmp_path):
    # Each eye's OCT, and its answers from the photo alone and with the estimate.
    eyes = ["yyy"] * 4 + ["yny"] * 5 + ["ynn", "yuy"] + ["nnn"] * 6 + ["nny"] * 2
    rows = [
        ("A", case, answer, arm, oct_says, "thickening", "yn"[case % 2])
        for case, (oct_says, *answers) in enumerate(eyes)
        for arm, answer in zip(("Photo alone", "Photo with estimate"), answers, strict=True)
    ]
    found = report(rows, "grader,case,score,arm,reference,protocol,model_thickened")["accuracy"]

    def values(paired):
        return [
            paired["n"],
            *(paired[k]["value"] for k in ("alone", "with_estimate", "difference")),
        ]

    assert values(found["overall"]["sensitivity"]) == pytest.approx([10, 0.4, 0.9, 0.5])
    assert values(found["overall"]["specificity"]) == pytest.approx([8, 1, 0.75, -0.25])
    assert values(found["ungradable_as_thickened"]["sensitivity"])[:2] == [11, 5 / 11]
    model = [found["model"][measure]["value"] for measure in ("sensitivity", "specificity")]
    assert (model, found["model_signs"]) == (pytest.approx([6 / 11, 0.5]), None)
    assert found["overall"]["confusion"]["Photo alone"] == [[8, 0, 0], [6, 4, 1]]
    text = run("study", "report", tmp_path / "scores.csv", "--csv", tmp_path / "a.csv").stdout
    assert text.split("\n\n")[2].startswith("Primary endpoint\nWith the estimate, sensitivity rose")
    assert "specificity did not clearly change: -25 (" in text
    assert (
        json.loads(run("study", "report", tmp_path / "a.csv", "--json").stdout)["accuracy"] == found
    )


def test_a_table_can_answer_questions_of_its_own(run, tmp_path):
    (tmp_path / "q.toml").write_text(
        '[[question]]\nkind = "scale"\ntext = "How sharp?"\nstart = 1\npositive_from = 4\n'
        'options = ["Bad", "Poor", "Fair", "Good", "Best"]\n'
    )
    (tmp_path / "a.csv").write_text("case,A\n1,5\n2,good\n3,1\n4,2\n")
    options = "--questions", tmp_path / "q.toml", "--csv", tmp_path / "b.csv", "--json"
    found = json.loads(run("study", "report", tmp_path / "a.csv", *options).stdout)["graders"]["A"]
    assert (found["mean"], found["positive_percent"], found["positives"]["mean"]) == (3, 50, 4.5)
    rows = list(csv.DictReader((tmp_path / "b.csv").read_text("utf-8-sig").splitlines()))
    assert [rows[1][key] for key in ("score", "answer", "class")] == ["4", "Good", "positive"]
    assert "own questions" in run("study", "report", tmp_path / "b.csv").stderr


def test_pages_are_numbered_and_repeat_a_long_tables_head_without_losing_a_row(
    report, run, tmp_path
):
    rows = [("A", case, case % 4, f"note {case} " + "long " * (case % 30)) for case in range(90)]
    report(rows, "grader,case,score,comment")
    run("study", "report", tmp_path / "scores.csv", "--pdf", tmp_path / "a.pdf")
    pages = pdf_pages((tmp_path / "a.pdf").read_bytes())
    assert all(f"page {n} of {len(pages)}" in page for n, page in enumerate(pages, start=1))
    assert all(f"note {case}" in " ".join(pages) for case in range(90))
    assert "Case Arm By Answer Comment" in pages[-1]


def test_intervals_hold_with_five_patients():
    held = coverage("thickening", 5, 60, truth_of("thickening", 1500))
    assert len(held) == 18
    assert (np.mean(list(held.values())) > 0.94, min(held.values()) > 0.87) == (True, True)
