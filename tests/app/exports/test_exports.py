import csv
import io
import re
import shutil
import subprocess
from dataclasses import replace

import msgspec
import numpy as np
import pydicom
import pytest
import trimesh
from PIL import Image

from driving import red_spot
from maculamap import Corrections
from maculamap.clinic.examination import examine
from maculamap.clinic.review import Review
from maculamap.macula.findings import Finding, FindingId
from maculamap.macula.quality import BLANK, BRIGHTNESS, RESOLUTION, SHADOW, SHARPNESS
from maculamap.photos.details import Patient
from maculamap.thickness.colours import TOPCON
from maculamap_app.drawing.scenes import illustration_scene
from maculamap_app.exports import pictures
from maculamap_app.exports.export_data import export_data_of
from maculamap_app.exports.formats import FORMATS
from sick_eye import map_of, shown_text
from support import bump, save, save_dicom, with_map

PATIENT = {"PatientName": "Tëst^<b>患者</b>", "PatientID": "=42", "StudyDate": "20260304"}
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler is not installed")


@pytest.fixture
def examined(estimator, rgb, tmp_path):
    def examine_file(name="a.dcm", pixels=rgb, review=None):
        path = tmp_path / name
        path = save_dicom(path, pixels, **PATIENT) if path.suffix == ".dcm" else save(path, pixels)
        return examine(path, review or Review(notes={"": "<i>See again</i>"}), estimator.model)

    return examine_file


def render(name, *examinations, **options):
    return FORMATS[name].render([export_data_of(one, **options) for one in examinations])


def pdf_text(files):
    text = subprocess.run(
        ["pdftotext", "-", "-"], input=files[".pdf"], capture_output=True, check=True
    )
    assert text.stdout.count(b"\f") == 1
    return " ".join(text.stdout.decode().split())


@needs_poppler
def test_the_report_is_one_page_with_patient_notes_intervals_error_and_caveat(examined, rgb):
    left, right = examined(), examined("b.dcm", rgb[:, ::-1])
    text, model = pdf_text(render("pdf", right, left)), left.estimate.model
    expected = [
        "Tëst, <b>",
        "=42",
        "<i>See again</i>",
        "OD (right eye)",
        "OS (left eye)",
    ]
    expected += [model.caveat, f"off by {model.manifest.figures.error.model_um:.0f} µm"]
    expected += [reading.range_text for reading in left.estimate.sectors().values()]
    assert [part for part in expected if part not in text] == []


@needs_poppler
def test_an_anonymous_report_keeps_the_warning_and_nothing_that_names(examined, rgb):
    review = Review(Corrections(fovea=examined().estimate.macula.fovea), {"": "See again"})
    text = pdf_text(
        files := render("pdf", examined(pixels=rgb // 5, review=review), anonymous=True)
    )
    assert not re.search(rb"Date ?[(=]|D:20", files[".pdf"])
    assert "too dark" in text
    assert [part for part in ("Tëst", "=42", "a.dcm", "See again", "2026") if part in text] == []


@pytest.mark.parametrize("whole", [False, True])
def test_an_anonymous_picture_shows_no_text_that_the_camera_burned_in(whole, examined, rgb):
    marked, review = rgb[100:600, 100:600].copy(), Review(Corrections(whole=whole))
    marked[10:40, 10:100] = 255, 0, 255

    def magenta(**options):
        png = render("png", examined("a.png", marked, review), **options)[".png"]
        red, green, blue = np.moveaxis(np.asarray(Image.open(io.BytesIO(png))).astype(int), 2, 0)
        return ((red > 150) & (blue > 150) & (green < 110)).sum()

    assert magenta() > 100
    assert magenta(anonymous=True) == 0


@pytest.mark.skipif(not shutil.which("dciodvfy"), reason="dicom3tools is not installed")
@pytest.mark.parametrize("case", ["dicom", "both eyes", "typed", "unknown eye", "anonymous"])
def test_dciodvfy_finds_no_error(case, examined, rgb, tmp_path):
    examinations = {
        "both eyes": lambda: [examined("b.dcm", rgb[:, ::-1]), examined()],
        "typed": lambda: [
            examined("a.png", review=Review(patient=Patient("a\\b" * 40, "Ä, B^C=" * 20)))
        ],
        "unknown eye": lambda: [
            examined("a.png", rgb[170:530, 170:530], Review(Corrections(whole=True)))
        ],
    }.get(case, lambda: [examined()])()
    for content in render("dicom", *examinations, anonymous=case == "anonymous").values():
        (tmp_path / "out.dcm").write_bytes(content)
        verdict = subprocess.run(
            ["dciodvfy", tmp_path / "out.dcm"], capture_output=True, check=False
        )
        lines = verdict.stderr.decode(errors="replace").splitlines()
        assert {"SCImage", "EncapsulatedPDF"} & set(lines)
        assert [line for line in lines if "Error" in line] == []


def test_dicom_joins_the_sources_study_unless_the_patient_was_retyped(examined, tmp_path):
    examination = examined()
    source = pydicom.dcmread(tmp_path / "a.dcm")
    report, picture = (
        pydicom.dcmread(io.BytesIO(c)) for c in render("dicom", examination).values()
    )
    for made in (report, picture):
        assert (made.StudyInstanceUID, made.PatientName) == (
            source.StudyInstanceUID,
            source.PatientName,
        )
    assert (picture.ImageType[0], picture.Laterality, report.ImageLaterality) == (
        "DERIVED",
        "L",
        "L",
    )
    retyped = replace(examination, review=Review(patient=Patient("43")))
    made = pydicom.dcmread(io.BytesIO(render("dicom", retyped)[".report.dcm"]))
    assert (made.PatientID, made.StudyInstanceUID == source.StudyInstanceUID) == ("43", False)


def test_the_csv_is_safe_and_says_what_the_window_dims(examined):
    examination = examined()
    rows = list(csv.DictReader(io.StringIO(render("csv", examination)[".csv"].decode("utf-8-sig"))))
    assert (len(rows), rows[0]["patient_id"]) == (10, "'=42")
    sectors = examination.estimate.sectors()
    assert {row["region"]: (row["estimate"], row["beats_average_eye"]) for row in rows[:9]} == {
        name: (reading.value_text, "no" if reading.range_only else "yes")
        for name, reading in sectors.items()
    }


def test_a_bump_at_the_upper_left_is_there_in_every_export(examined):
    examination = examined()
    bumped = replace(examination, estimate=with_map(examination.estimate, bump(0.25, 0.25)))
    solid = trimesh.load_mesh(io.BytesIO(render("stl", bumped)[".stl"]), "stl")
    assert solid.is_volume
    assert solid.vertices[solid.vertices[:, 2].argmax()] == pytest.approx(
        [-1.75, 1.75, 3.52], abs=0.05
    )
    surface = trimesh.load_scene(io.BytesIO(render("glb", bumped)[".glb"]), "glb").geometry[
        "macula"
    ]
    top = surface.vertices[:, 1].argmax()
    assert surface.vertices[top] * 1000 == pytest.approx([-1.75, 3.52, -1.75], abs=0.05)
    assert surface.visual.to_color().vertex_colors[top, 1] < 100
    sheet = np.asarray(Image.open(io.BytesIO(render("png", bumped)[".png"])))
    assert red_spot(map_of(sheet)) == pytest.approx((0.25, 0.25), abs=0.01)
    across, down = red_spot(
        sheet[-116 - pictures.PANEL : -116, -pictures.GAP - pictures.PANEL :][:, 90:]
    )
    assert (across < 0.45, down < 0.4) == (True, True)


def test_the_turntable_turns_and_loops(monkeypatch):
    monkeypatch.setattr(pictures, "TURNTABLE_FRAMES", 8)
    gif = Image.open(io.BytesIO(pictures.turntable_gif(illustration_scene("Oedema", TOPCON), 8)))
    assert (gif.n_frames, gif.info["loop"]) == (8, 0)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("stages", [1, 5])
def test_every_export_names_its_model_and_says_that_it_lost(name, stages, examined, monkeypatch):
    examination, change = examined(), msgspec.structs.replace
    estimate, model = examination.estimate, examination.estimate.model
    figures = model.manifest.figures
    error = change(figures.error, gain_percent=change(figures.error.gain_percent, value=-3.0))
    manifest = change(model.manifest, name="Ward 7", figures=change(figures, error=error))
    loser = replace(model, bundle=replace(model.bundle, manifest=manifest))
    stages_um = np.stack([estimate.thickness_um] * stages)
    limits = (BLANK, RESOLUTION, BRIGHTNESS, SHADOW, SHARPNESS)
    findings = tuple(Finding(FindingId.DARK, limit.refusal) for limit in limits)
    estimate = replace(estimate, model=loser, stages_um=stages_um, findings=findings)
    shown = shown_text(monkeypatch)
    files = render(name, replace(examination, estimate=estimate))
    assert tuple(files) == FORMATS[name].suffixes
    said = " ".join([*shown, *(content.decode(errors="ignore") for content in files.values())])
    assert "Ward 7" in said
    assert ("Lost to the average eye" if name == "stl" else loser.caveat) in said
    assert [text for text in shown if "…" in text] == []
