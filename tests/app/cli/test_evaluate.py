import json
import shutil

import numpy as np
import pytest
from PIL import Image

import maculamap
from maculamap.datasets.listing import write_dropped
from support import make_pairs, pdf_pages, table_rows


@pytest.fixture
def dataset(tmp_path):
    return make_pairs(tmp_path / "pairs", patients=6)


def test_evaluate_writes_its_files_and_replaces_none(run, dataset, tmp_path):
    picture, table, report = (tmp_path / name for name in ("cases.png", "eyes.csv", "report.pdf"))
    command = "evaluate", dataset, "--picture", picture, "--csv", table, "--report", report
    printed = run(*command).stdout
    assert "Constant: the mean picture" in printed
    red, green, blue = np.moveaxis(np.array(Image.open(picture), int), -1, 0)
    assert np.mean(green > np.maximum(red, blue) + 30) > 0.25

    rows = table_rows(table)
    assert [row["file"] for row in rows] == [f"{number:03}.png" for number in range(12)]
    bias_um = np.mean([int(row["centre_um"]) - int(row["oct_centre_um"]) for row in rows])
    evaluation = maculamap.evaluate(str(dataset))
    assert evaluation.agreement["centre"].bias_um.value == pytest.approx(bias_um, abs=1)
    assert evaluation.report in printed
    text = " ".join(pdf_pages(report.read_bytes()))
    assert all(words in text for words in ("Specificity", "Pearson's r", evaluation.verdict))
    assert ("P0" in text, "verage eye" in text + evaluation.summary) == (False, False)
    assert maculamap.export(evaluation, tmp_path / "same.csv")[0].read_bytes() == table.read_bytes()
    assert "name a new" in run(*command).stderr


def test_a_spreadsheets_sectors_are_the_truth_at_the_devices_threshold(run, dataset, tmp_path):
    shutil.rmtree(dataset / "heightmap")
    (dataset / "dataset.toml").write_text('oct_device = "Spectralis"')
    (dataset / "pairs.csv").write_text(
        "file,patient,eye_id,oct_centre_um,oct_inner_nasal_um\n"
        "000,=A,OD,310,\n001,=A,OS,620,333\n002,B,OD,250,\n003,B,OS,,340\n"
    )
    files = "--csv", tmp_path / "eyes.csv", "--picture", tmp_path / "cases.png"
    result = json.loads(run("evaluate", dataset, "--json", *files).stdout)
    assert (result["thickening"]["thickened"], result["thickening"]["not_thickened"]) == (1, 2)
    assert (result["pictures"], result["figures"]["photos_without_map"]) == (None, 4)
    assert set(result["figures"]["sectors"]) == {"centre", "inner_nasal"}
    first, second, *_ = table_rows(tmp_path / "eyes.csv")
    assert (first["patient"][0], first["oct_inner_nasal_um"]) == ("'", "")
    assert (second["eye"], second["oct_centre_um"], second["oct_inner_nasal_um"]) == (
        "OS",
        "620",
        "333",
    )
    assert float(first["error_um"]) == pytest.approx(abs(310 - int(first["centre_um"])), abs=0.6)
    assert "thickened from 300 µm" in run("evaluate", dataset, "--threshold", 300).stdout


def test_skill_is_claimed_against_the_datasets_median_and_not_for_a_level(run, dataset):
    eyes = maculamap.evaluate(dataset).eyes
    centres_um = np.array([eye.sectors["centre"].value_um for eye in eyes])
    following_um = 400 + 3 * (centres_um - centres_um.mean())
    shutil.rmtree(dataset / "heightmap")
    for truths_um, expected in ((following_um, True), (800 - following_um, False)):
        rows = [f"{e.file},{e.file},{um:.2f}" for e, um in zip(eyes, truths_um, strict=True)]
        (dataset / "pairs.csv").write_text("\n".join(["file,patient,oct_centre_um", *rows]))
        assert json.loads(run("evaluate", dataset, "--json").stdout)["has_skill"] is expected


def test_every_photo_is_accounted_for_and_no_row_rests_on_a_handful(dataset):
    shutil.rmtree(dataset / "heightmap")
    rows = [f"{n:03},P{n},OD,{400 if n < 3 else 250},{300 if n < 4 else ''}" for n in range(12)]
    for stem in ("broken", "dropped", "unlisted"):
        (dataset / f"fundus/{stem}.png").write_bytes(b"No picture")
    write_dropped(dataset, ["dropped"])
    (dataset / "pairs.csv").write_text(
        "\n".join(
            [
                "file,patient,eye_id,oct_centre_um,oct_inner_nasal_um",
                *rows,
                "broken,Q,OD,250,",
                "dropped,R,OD,250,",
            ]
        )
    )
    found = maculamap.evaluate(dataset)
    assert (found.figures.photos, list(found.left_out.values())) == (12, [1, 1, 1])
    assert (found.left_out_photos, found.agreement["inner_nasal"].eyes) == (3, 4)
    assert (found.signs.thickened, found.signs.not_thickened) == (3, 9)
    assert "| Centre" in found.report
    absent = "Inner nasal", "Sensitivity", "Specificity", "AUC", "narrow intervals"
    assert [words for words in absent if words in found.report] == []
