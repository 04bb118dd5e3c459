import re
from dataclasses import replace
from datetime import date
from pathlib import Path

import cv2
import numpy as np
import pytest

from maculamap.clinic.keys import review_key
from maculamap.clinic.review import Attachment, Review
from maculamap.clinic.store import Store
from maculamap.datasets.importing.matching import pair_by_patient
from maculamap.datasets.importing.records import FilePart, ScanRecord
from maculamap.datasets.importing.sources import Gathered
from maculamap.datasets.pairs import open_dataset
from maculamap.installation import data_folder
from maculamap.macula.locate import find_macula
from maculamap.oct.maps import OctMap
from maculamap.oct.reading import read_oct_map
from maculamap.photos.details import Details, Patient
from maculamap.photos.reading import load_photo
from maculamap.progress import progress_bar
from maculamap.thickness.etdrs import Sector
from oct_files import write_e2e, write_fda
from support import bump, save, save_dicom, table_rows

PATTERN = "--pattern", "{id}_{date}*"
INK = (255, 0, 255)


@pytest.fixture
def importing(run, tmp_path):
    def run_import(*arguments, out="pairs"):
        return run("dataset", "import", *arguments, "--out", tmp_path / out)

    return run_import


def sheet(folder, text):
    (folder / "oct.csv").write_text(f"Hospital Number,Date,Eye,CST (µm)\n{text}", "utf-8")
    return folder / "oct.csv"


def by_source(folder, column):
    """A column of pairs.csv, by the name of each pair's photo."""
    rows = {row["file"][:-4]: row for row in rows_of(folder / "pairs/pairs.csv")}
    key = rows_of(folder / "pairs-key.csv")
    return {re.split(r"[/\\]", one["photo"])[-1]: rows[one["pair"]][column] for one in key}


def rows_of(path):
    return [{k.lstrip("\ufeff"): v for k, v in row.items()} for row in table_rows(path)]


def reasons(folder):
    rows = rows_of(folder / "pairs-left-out.csv")
    return {row["part"] or re.split(r"[/\\]", row["file"])[-1]: row["reason"] for row in rows}


def test_photos_are_paired_by_patient_eye_and_nearest_date(importing, tmp_path, rgb):
    photos = tmp_path / "photos"
    for name in ("007_20240301", "007_20240310", "8_20240301", "9_20240301", "IMG"):
        save(photos / f"{name}.jpg", rgb)
    save(photos / "007_20240301_other.jpg", rgb[:, ::-1])
    (photos / "007_20240304.jpg").touch()
    rows = "7,2024-02-20,L,210\n7,2024-03-04,L,220\n7,2024-03-15,R,230\n8,2024-03-16,L,240\n"
    outcome = importing(photos, sheet(tmp_path, rows + "90,2024-03-01,L,250"), *PATTERN)
    assert outcome.exit_code == 0, outcome.output
    assert by_source(tmp_path, "oct_centre_um") == {
        "007_20240301.jpg": "220.0",
        "007_20240301_other.jpg": "230.0",
    }
    assert reasons(tmp_path) == {
        "007_20240304.jpg": "unreadable",
        "007_20240310.jpg": "another was paired instead",
        "row 2": "another was paired instead",
        "8_20240301.jpg": "too many days apart",
        "row 5": "too many days apart",
        "9_20240301.jpg": "photo without a scan",
        "row 6": "scan without a photo",
        "IMG.jpg": "no patient ID",
    }
    pairs = list(open_dataset(tmp_path / "pairs").pairs())
    assert {pair.eye: pair.truth_sectors_um[Sector.CENTRE] for pair in pairs} == {
        "OS": 220,
        "OD": 230,
    }
    left, seen = next(pair.crop for pair in pairs if pair.eye == "OS"), find_macula(load_photo(rgb))
    assert np.abs(left.rgb.astype(int) - seen.patch_at(128).rgb)[left.inside].mean() < 2


def test_the_dataset_names_nobody(importing, run, tmp_path, rgb):
    tags = {"PatientName": "Zebra^Zoe", "StudyDate": "20190817", "ImageLaterality": "L"}
    for number, place in enumerate([(8, 30), (220, 380)]):
        written = cv2.putText(
            rgb.copy(), "Zebra 17 Aug 2019", place, cv2.FONT_HERSHEY_SIMPLEX, 0.7, INK, 2
        )
        save_dicom(tmp_path / f"photos/Zebra{number}", written, PatientID=f"QX55{number}", **tags)
        (tmp_path / "oct").mkdir(exist_ok=True)
        np.save(tmp_path / f"oct/QX55{number}_20190818_OS.npy", bump(0.7, 0.5))
    options = "--pattern", "{id}_{date}_{eye}", "--answer", "width=6"
    assert importing(tmp_path / "photos", tmp_path / "oct", *options).exit_code == 0
    assert reasons(tmp_path)["Zebra1"] == "unusable photo"
    files = sorted((tmp_path / "pairs").rglob("*.*"))
    assert [file.name for file in files] == ["dataset.toml", "00001.png", "00001.npz", "pairs.csv"]
    assert not any(re.search(rb"Zebra|QX55|2019", file.read_bytes()) for file in files)
    assert np.abs(load_photo(files[1]).overview.astype(int) - INK).sum(axis=2).min() > 150
    (pair,) = open_dataset(tmp_path / "pairs").pairs()
    assert (pair.oct_map.field_mm, pair.oct_map.thickness_um) == (6, pytest.approx(bump(0.7, 0.5)))
    checked = run("dataset", "check", tmp_path / "pairs", "--out", tmp_path / "check")
    assert (checked.exit_code, "6 mm" in checked.stdout) == (0, True)


def test_nothing_is_paired_where_it_could_be_another_persons_or_eye(importing, tmp_path, rgb):
    def photo(name, patient_id, side="L", **tags):
        tags |= {"PatientID": patient_id, "StudyDate": "20240301", "ImageLaterality": side}
        save_dicom(tmp_path / "photos" / name, rgb, **tags)

    photo("a", "1", PatientName="Roe^Ann")
    photo("b", "1", PatientName="Poe^Bob")
    photo("c", "02")
    photo("d", "002")
    photo("e", "3", side="R")
    rows = "1,2024-03-01,L,250\n2,2024-03-01,L,250\n3,2024-03-01,R,250"
    assert importing(tmp_path / "photos", sheet(tmp_path, rows)).exit_code == 1
    assert [reasons(tmp_path)[name] for name in "abcde"] == [
        *["one ID, two people"] * 4,
        "unusable photo",
    ]
    assert not (tmp_path / "pairs").exists()
    importing(tmp_path / "photos", tmp_path / "oct.csv", "--answer", "same-person=yes")
    assert list(by_source(tmp_path, "patient")) == ["a"]


def test_no_width_is_assumed(importing, tmp_path, rgb):
    for patient in ("H2048", "B1"):
        save(tmp_path / f"photos/{patient}_20240321.jpg", rgb)
    (tmp_path / "oct").mkdir()
    (tmp_path / "oct/dataset.toml").write_text('oct_device = "Ours"')
    np.save(tmp_path / "oct/B1_20240321_OS.npy", bump(0.7, 0.5))
    write_e2e(tmp_path / "oct/export.e2e")
    arguments = [tmp_path / "photos", tmp_path / "oct", *PATTERN]
    arguments += "--oct-pattern", "{id}_{date}_{eye}"
    for key, answer in (("width", "8,8 mm"), ("degree", "0.348")):
        outcome = importing(*arguments)
        assert (outcome.exit_code, f'--answer "{key}=' in outcome.output) == (2, True)
        arguments += "--answer", f"{key}={answer}"
    importing(*arguments)
    widths = by_source(tmp_path, "oct_field_mm")
    assert widths == {"B1_20240321.jpg": "8.8", "H2048_20240321.jpg": "7.2"}


def test_an_ambiguous_date_stops_the_import_until_it_is_answered(importing, tmp_path, rgb):
    photo = save(tmp_path / "photos/1_20240403.jpg", rgb)
    arguments = photo.parent, sheet(tmp_path, "1,03/04/2024,L,250"), *PATTERN
    outcome = importing(*arguments)
    assert (outcome.exit_code, sorted(p.name for p in tmp_path.iterdir())) == (
        2,
        ["oct.csv", "photos"],
    )
    assert '--answer "dates=day-first"  (3 April 2024)' in outcome.output
    assert importing(*arguments, "--answer", "dates=month-first").exit_code == 1
    assert (
        importing(*arguments, "--answer", "dates=day-first", "--answer", "device=cirrus").exit_code
        == 0
    )
    assert open_dataset(tmp_path / "pairs").oct_device == "Zeiss Cirrus"


def test_undated_photos_are_paired_only_when_the_user_says_so(importing, tmp_path, rgb):
    photo = save(tmp_path / "photos/1.jpg", rgb)
    arguments = photo.parent, sheet(tmp_path, "1,2024-03-01,L,250"), "--pattern", "{id}"
    assert (importing(*arguments).exit_code, reasons(tmp_path)["1.jpg"]) == (1, "no date")
    assert importing(*arguments, "--answer", "undated=yes").exit_code == 0


def test_maps_that_were_attached_in_the_viewer_are_added(importing, tmp_path, rgb):
    oct_map = OctMap(bump(0.6, 0.5), "A map", 6, "OS", (0.6, 0.5))
    attached = replace(Attachment.from_map(oct_map), is_confirmed=True)
    maps = {"a": attached, "b": Attachment.from_map(oct_map), "c": attached}
    maps["d"] = replace(attached, patient=Patient("Okapi"))
    maps["20240301"] = replace(attached, dates=(date(2024, 4, 1),))
    for shift, (name, one) in enumerate(maps.items()):
        path = save(tmp_path / f"photos/{name}.png", rgb[shift:])
        review = Review(patient=Patient("Zebra"), oct=one)
        Store(data_folder()).save(review_key(path, load_photo(path)), Review(), review)
    save(tmp_path / "photos/c.png", rgb[9:])
    assert importing("--attached", "--pattern", "{date}").exit_code == 0
    assert reasons(tmp_path) == {
        "b.png": "attached map not confirmed",
        "c.png": "unreadable",
        "d.png": "one ID, two people",
        "20240301.png": "too many days apart",
    }
    (pair,) = open_dataset(tmp_path / "pairs").pairs()
    assert pair.truth_um[63:65, 63:65] == pytest.approx(440, abs=2)


def test_a_devices_file_brings_its_own_photo(importing, tmp_path, rgb):
    (tmp_path / "oct").mkdir()
    write_fda(tmp_path / "oct/scan.fda", photo=rgb)
    assert importing(tmp_path / "oct").exit_code == 0
    (pair,) = open_dataset(tmp_path / "pairs").pairs()
    assert (pair.eye, pair.oct_device, pair.oct_map.field_mm) == ("OS", "Topcon", 6)
    assert pair.oct_map.thickness_um == pytest.approx(
        read_oct_map(tmp_path / "oct/scan.fda").thickness_um, nan_ok=True
    )


def test_one_folder_may_hold_the_photos_and_the_spreadsheet(importing, tmp_path, rgb):
    folder = save(tmp_path / "clinic/1_20240301_OS.jpg", rgb).parent
    sheet(folder, "1,2024-03-01,L,250")
    outcome = importing(folder, folder, "--pattern", "{id}_{date}_{eye}", "--answer", "device=x")
    assert (outcome.exit_code, outcome.stderr, reasons(tmp_path)) == (0, "", {})


def test_a_row_with_another_name_or_birth_date_is_not_paired_by_its_id(importing, tmp_path, rgb):
    tags = {"PatientName": "Roe^Ann", "PatientBirthDate": "19530817", "StudyDate": "20240301"}
    for number in "123":
        save_dicom(tmp_path / "photos" / number, rgb, PatientID=number, **tags)
    rows = "1,Ann Roe,17/08/53", "2,Bob Poe,17/08/53", "3,Ann Roe,18/08/53"
    lines = ["MRN,Name,DOB,Date,Eye,CST", *(f"{row},2024-03-01,L,250" for row in rows)]
    (tmp_path / "oct.csv").write_text("\n".join(lines))
    outcome = importing(tmp_path / "photos", tmp_path / "oct.csv")
    assert list(by_source(tmp_path, "patient")) == ["1"]
    assert re.search(r"row 2 +Ann Roe.*1953-08-17 +1 March 2024 +left +centre 250", outcome.stdout)
    importing(tmp_path / "photos", tmp_path / "oct.csv", "--answer", "same-person=yes", out="again")
    assert {row["patient"] for row in rows_of(tmp_path / "again-key.csv")} == {"1", "2"}


def test_the_patients_order_cannot_be_rebuilt_from_their_ids():
    found = Gathered(
        scans=[
            ScanRecord(FilePart(Path(str(n))), Details(Patient(str(n)), eye="OD"), None)
            for n in range(1, 30)
        ]
    )
    first, second = (
        [left_out for _, left_out in pair_by_patient(found, 14, None, progress_bar)[0]]
        for _ in range(2)
    )
    assert first != second


def test_an_encrypted_patient_is_asked_for(importing, tmp_path, rgb):
    photo = save(tmp_path / "photos/7_20240321.jpg", rgb)
    arguments = photo.parent, write_fda(tmp_path / "a.fda", id=b""), *PATTERN
    outcome = importing(*arguments)
    assert (outcome.exit_code, '--answer "a.fda:id=' in outcome.output) == (1, True)
    assert importing(*arguments, "--answer", "a.fda:id=007").exit_code == 0
