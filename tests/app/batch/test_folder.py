"""What a batch leaves in its folder, and what it takes from the viewer's reviews."""

import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pydicom
import pytest

from clinics import PATTERN, Desk, take_photo
from maculamap import Corrections, Eye, Sign, Turn
from maculamap.clinic.entries import DecisionKind
from maculamap.clinic.keys import review_key
from maculamap.clinic.review import Review
from maculamap.clinic.store import Store
from maculamap.installation import data_folder
from maculamap.photos.details import Patient
from maculamap.photos.reading import load_photo
from support import BY_HAND, pdf_pages, save, save_dicom, table_rows
from systems import IS_WINDOWS


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def predict(run, out):
    def call(*arguments, export="npz"):
        outcome = run("predict", *arguments, "--out", out, "--export", export)
        outcome.rows = table_rows(out / "results.csv") if outcome.exit_code < 2 else []
        return outcome

    return call


def files_in(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("[!.]*.*"))


def review(path, **parts):
    Store(data_folder()).save(review_key(path, load_photo(path)), Review(), Review(**parts))


def test_the_table_ends_with_the_signs(predict, estimator, photo_file):
    (row,), estimate = predict(photo_file).rows, estimator.estimate(photo_file)
    assert list(row)[-4:] == ["caveat", "signs", "swelling_score", "exudate_mm"]
    assert [Sign(name) for name in row["signs"].split(";") if name] == list(estimate.signs)
    assert float(row["swelling_score"]) == pytest.approx(estimate.swelling_score, abs=0.005)


@pytest.mark.parametrize("quarters", [1, 3])
def test_the_turn_that_is_suggested_puts_the_photo_right(predict, rgb, tmp_path, quarters):
    (upright,) = predict(save(tmp_path / "a.png", rgb)).rows
    (refused,) = predict(path := save(tmp_path / "b.png", np.rot90(rgb, quarters))).rows
    assert refused["message"].endswith(f"Try --turn {90 * quarters}.")
    (row,) = predict(path, "--turn", 90 * quarters).rows
    assert row | {"file": "", "result": ""} == upright | {"file": "", "result": ""}


def test_a_saved_review_applies_unless_a_flag_says_otherwise(predict, rgb, tmp_path, out):
    source = save_dicom(tmp_path / "a.dcm", rgb, PatientID="WRONG")
    review(source, corrections=replace(BY_HAND, eye=Eye.OD), patient=Patient("RIGHT", "", "NORTH"))

    def outcome(*flags):
        (row,) = predict(source, *flags).rows
        return row["eye"], row["crop_size"] == "355.0", row["message"].partition("review: ")[2]

    assert outcome() == ("OD", True, "patient, eye, crop.")
    assert outcome("--eye", "OS") == ("OS", True, "patient, crop.")
    assert outcome("--crop", "auto") == ("OD", False, "patient, eye.")
    assert outcome("--no-reviews") == ("OS", False, "")
    assert "saved review" in predict(source, export="dicom").stderr
    filed = pydicom.dcmread(out / "a.report.dcm")
    assert (filed.PatientID, filed.IssuerOfPatientID) == ("RIGHT", "NORTH")
    assert filed.StudyInstanceUID != pydicom.dcmread(source).StudyInstanceUID


def test_another_turn_drops_the_saved_crop(predict, photo_file):
    review(photo_file, corrections=Corrections(crop=BY_HAND.crop, turn=Turn.HALF))
    (row,) = predict(photo_file, "--turn", "0").rows
    assert (row["status"], row["message"]) == ("ok", "")


def test_a_report_prints_no_decision_that_has_lapsed(predict, rgb, tmp_path, out):
    source = save(tmp_path / "in/7_20260304_OS.png", rgb)
    Desk(source.parent, data_folder()).decide("7", DecisionKind.ROUTINE)
    printed = []
    for _ in range(2):
        predict(source, "--pattern", PATTERN, export="pdf")
        printed.append("Routine" in pdf_pages(out / f"{source.stem}.pdf")[0])
        take_photo(source.with_name("7_20260304_OD.png"))
    assert printed == [True, False]


def test_a_review_under_another_id_is_named_and_not_applied(predict, rgb, tmp_path):
    review(save_dicom(tmp_path / "a.dcm", rgb, PatientID="1"), corrections=BY_HAND)
    (row,) = predict(save_dicom(tmp_path / "a.dcm", rgb, PatientID="2")).rows
    assert (row["status"], row["crop_size"] == "355.0") == ("warning", False)
    assert "another patient" in row["message"]


def test_a_damaged_store_stops_the_run_and_names_the_way_on(predict, photo_file):
    data_folder().mkdir(parents=True)
    (data_folder() / "reviews.sqlite").write_bytes(b"not a database" * 99)
    assert "--no-reviews" in predict(photo_file).stderr
    assert predict(photo_file, "--no-reviews").exit_code == 0


def test_a_pattern_names_the_patient(predict, rgb, tmp_path, out):
    predict(save(tmp_path / "77_20240311.jpg", rgb), "--pattern", "{id}_{date}", export="dicom")
    filed = pydicom.dcmread(out / "77_20240311.picture.dcm")
    assert (filed.PatientID, filed.StudyDate) == ("77", "20240311")


def test_exports_that_the_table_contradicts_are_moved_aside(predict, photo_file, rgb, out):
    other = save(photo_file.with_name("other.jpg"), rgb)
    predict(photo_file, other, export="npz,csv")
    (out / "mine.csv").touch()
    first = (out / "eye.csv").read_bytes()
    assert "Outdated" in predict(photo_file, "--eye", "OD").stdout
    save(photo_file, rgb // 9)
    assert predict(photo_file).exit_code == 1
    assert files_in(out) == [
        *("mine.csv", "other.csv", "other.npz", "results.csv"),
        *("superseded/1/eye.csv", "superseded/2/eye.npz"),
    ]
    assert (out / "superseded/1/eye.csv").read_bytes() == first
    assert len(predict(out.parent).rows) == 3


def test_a_ledger_of_version_0_2_still_finds_its_results(predict, photo_file, out):
    predict(photo_file)
    key = (out / ".maculamap.json").read_text()[2:34]
    (out / ".maculamap.json").write_text(f'{{"{key}": "eye"}}')
    assert predict(photo_file, export="csv").rows[0]["result"] == "eye"
    assert files_in(out) == ["eye.csv", "results.csv", "superseded/1/eye.npz"]


def test_a_locked_table_gets_a_neighbour(predict, photo_file, out, monkeypatch):
    predict(photo_file)
    rename = Path.replace

    def as_on_windows(source, target):
        if target.name == "results.csv":
            raise PermissionError(13, "Permission denied")
        return rename(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        outcome = predict(photo_file, "--eye", "OD")
    assert (outcome.exit_code, "results.new.csv" in outcome.stderr) == (2, True)
    assert table_rows(out / "results.new.csv")[0]["eye"] == "OD"
    predict(photo_file)
    assert files_in(out) == ["eye.npz", "results.csv", "superseded/1/results.new.csv"]


@pytest.mark.parametrize("ending", [signal.SIGTERM] + ([] if IS_WINDOWS else [signal.SIGKILL]))
def test_a_killed_batch_leaves_a_table_and_no_hidden_name(predict, rgb, tmp_path, out, ending):
    """The signal comes in the middle of writing the last photo's file."""
    script = f"""
import os, pathlib, time
from maculamap_app.batch import folder
from maculamap_app.cli import main
folder.MAX_SAVING_SHARE, rename = 1, pathlib.Path.replace
def replace(source, target):
    if target.name == "Zebra2.csv":
        while "Zebra1" not in target.with_name("results.csv").read_text():
            time.sleep(0.01)
        os.kill(os.getpid(), {ending.value})
    return rename(source, target)
pathlib.Path.replace = replace
main()
"""
    photos = [save_dicom(tmp_path / f"Zebra{n}", rgb, PatientID="Zebra") for n in (1, 2)]
    arguments = "predict", *photos, "--out", out, "--export", "csv"
    assert subprocess.run([sys.executable, "-c", script, *arguments], timeout=120).returncode
    assert table_rows(out / "results.csv")[0]["result"] == "Zebra1"
    assert not [file for file in out.glob(".*") if b"Zebra" in file.read_bytes()]
    predict(*photos, export="csv")
    assert files_in(out) == ["Zebra1.csv", "Zebra2.csv", "results.csv"]


def test_anonymous_and_named_results_never_share_a_folder(run, photo_file, tmp_path):
    def exit_code(folder, *flags):
        arguments = "--out", tmp_path / folder, "--export", "csv", *flags
        return run("predict", photo_file, *arguments).exit_code

    assert [exit_code("a"), exit_code("a", "--anonymous")] == [0, 2]
    assert [exit_code("b", "--anonymous"), exit_code("b", "--anonymous"), exit_code("b")] == [
        0,
        0,
        2,
    ]
    (tmp_path / "b/From the viewer.pdf").touch()
    assert exit_code("b", "--anonymous") == 2


def test_anonymous_dicom_has_a_new_id_no_day_and_denies_no_writing(predict, rgb, tmp_path, out):
    signed = cv2.putText(rgb.copy(), "Roe, Jane", (250, 270), 0, 0.7, (255, 255, 255), 2)
    photos = [save_dicom(tmp_path / n, p, PatientID="7") for n, p in (("a", rgb), ("b", signed))]
    predict(*photos, "--anonymous", export="dicom")
    files = [pydicom.dcmread(path) for path in sorted(out.glob("*.dcm"))]
    assert [one.get("BurnedInAnnotation") for one in files] == [None, "NO", None, "YES"]
    assert "" != files[0].PatientID == files[1].PatientID != files[2].PatientID
    assert not [e for one in files for e in one if e.VR in ("DA", "DT", "TM") and e.value]
