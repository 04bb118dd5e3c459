import csv
import io
import shutil
import subprocess
from dataclasses import replace

import msgspec
import numpy as np
import pytest
import trimesh
from PIL import Image

from maculamap import Corrections, Eye
from maculamap.arrays import unpack_arrays
from maculamap.bundles.figures import ValueWithInterval
from maculamap.clinic.examination import examine
from maculamap.clinic.review import Review
from maculamap.estimate.estimator import FOR_SCREENING
from maculamap.macula.findings import Finding, FindingId, Severity
from maculamap.photos.details import Patient
from maculamap.signs.manifest import HEALTHY, GroupFigures, SourceFigures
from maculamap.signs.model import bundled_signs_model
from maculamap.thickness.colours import OCT_COLOURS, TOPCON
from maculamap_app.drawing.canvas import new_picture
from maculamap_app.drawing.map_picture import signs_within
from maculamap_app.drawing.palette import ALARM_GROUND, PAPER
from maculamap_app.drawing.scenes import ESTIMATE, scenes_of
from maculamap_app.drawing.summary import NOT_MEASURED, sign_rates, summary_of
from maculamap_app.exports import pictures
from maculamap_app.exports.export_data import export_data_of
from maculamap_app.exports.formats import FORMATS
from sick_eye import (
    EXUDATE,
    MEMBRANE,
    SAID,
    exudate_outline,
    map_of,
    place_of,
    shown_text,
    sickened,
    stripes,
    without_signs,
)
from support import save

needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler is not installed")


@pytest.fixture(scope="module")
def sick(estimator, rgb, tmp_path_factory):
    path = save(tmp_path_factory.mktemp("eye") / "eye.png", rgb)
    examination = examine(path, Review(), estimator.model)
    return replace(examination, estimate=sickened(examination.estimate))


def render(name, *examinations, **options):
    files = FORMATS[name].render([export_data_of(one, **options) for one in examinations])
    return files[FORMATS[name].suffixes[0]]


def pages_of(pdf):
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True)
    return [" ".join(page.split()) for page in text.stdout.decode().split("\f")[:-1]]


def sheet_of(examination, **options):
    return np.asarray(Image.open(io.BytesIO(render("png", examination, **options))))


def test_an_eye_without_signs_is_never_called_normal(estimate):
    text = summary_of(without_signs(estimate)).text
    assert text.startswith("No signs seen in the macula, which does not rule out swelling. ")
    assert [word for word in ("normal", "healthy", "%", "hatched") if word in text.lower()] == []


@pytest.mark.parametrize("anonymous", [False, True])
@pytest.mark.parametrize("name", ["pdf", "png", "dicom", "glb"])
def test_every_drawn_export_says_what_the_photo_shows(name, anonymous, sick, monkeypatch):
    shown = shown_text(monkeypatch)
    render(name, sick, anonymous=anonymous)
    assert [part for part in SAID if part not in " ".join(shown)] == []


@pytest.mark.parametrize("note", [FOR_SCREENING, ""], ids=["narrow", "wide"])
@pytest.mark.parametrize("name", ["pdf", "png", "dicom"])
def test_an_export_says_that_a_narrow_interval_is_for_screening(name, note, sick, monkeypatch):
    shown, estimate = shown_text(monkeypatch), without_signs(sick.estimate)
    render(name, replace(sick, estimate=replace(estimate, interval_note=note)))
    assert (FOR_SCREENING in " ".join(shown)) == bool(note)


def test_a_turntable_says_what_the_photo_shows_and_is_hatched(sick, monkeypatch):
    monkeypatch.setattr(pictures, "TURNTABLE_FRAMES", 2)
    shown = shown_text(monkeypatch)
    gif = pictures.turntable_gif(scenes_of(sick.estimate, TOPCON)[ESTIMATE], 8)
    assert [part for part in SAID if part not in " ".join(shown)] == []
    assert place_of(stripes(np.asarray(Image.open(io.BytesIO(gif)).convert("RGB"))))


def test_files_for_programs_hold_the_signs(sick):
    rows = list(csv.DictReader(io.StringIO(render("csv", sick).decode("utf-8-sig"))))
    fields = {(row["signs"], row["swelling_score"], row["exudate_mm"]) for row in rows}
    assert fields == {("vascular;membrane", "0.93", "1.6")}
    hatched = {row["region"] for row in rows if row["hatched"] == "yes"}
    assert hatched == {"outer_superior", "outer_nasal", "volume"}
    arrays = unpack_arrays(render("npz", sick))
    assert (arrays["signs"], arrays["swelling_score"]) == ("vascular;membrane", 0.934)
    assert (arrays["exudate_mm"], arrays["other_mask"].any()) == (1.58, False)
    for name, place in (("exudates_mask", EXUDATE), ("membrane_mask", MEMBRANE)):
        assert place_of(arrays[name]) == pytest.approx(place, abs=0.02)
    assert np.array_equal(arrays["hatched"], sick.estimate.hatched)
    assert b"vascular;membrane 0.93 1.6mm" in render("stl", sick)[:80]
    extras = trimesh.load_scene(io.BytesIO(render("glb", sick)), "glb").metadata
    assert (extras["swelling_score"], extras["exudate_mm"]) == (0.93, 1.6)
    well = unpack_arrays(render("npz", replace(sick, estimate=without_signs(sick.estimate))))
    assert (well["signs"], np.isnan(well["exudate_mm"])) == ("", True)


def test_outlines_and_hatching_lie_where_the_signs_are(sick):
    sheet = sheet_of(sick, anonymous=True)
    photo = map_of(np.roll(sheet, pictures.PANEL + pictures.GAP, axis=1))
    assert place_of(exudate_outline(photo) & (np.arange(400) > 200)) == pytest.approx(
        EXUDATE, abs=0.04
    )
    assert place_of(stripes(map_of(sheet))) == pytest.approx(MEMBRANE, abs=0.04)
    scene = scenes_of(sick.estimate, OCT_COLOURS)[ESTIMATE]
    assert place_of(stripes(replace(scene, vessels=None).colours)) == pytest.approx(
        MEMBRANE, abs=0.04
    )


def test_anonymous_masks_trace_nothing_where_the_picture_is_left_out(sick):
    shown = np.ones((512, 512), bool)
    shown[256:] = False
    signs = signs_within(sick.estimate.signs, shown)
    assert [mask.any() for mask in signs.lesion_masks.values()] == [False, False]
    assert [mask.any() for mask in signs.regions.values()] == [False, True]


@pytest.mark.parametrize("severity", Severity)
def test_a_grave_finding_is_an_alarm_with_its_own_sentence(severity, sick, monkeypatch):
    findings = (Finding(FindingId.NO_MACULA, "No macula was found.", severity),)
    shown = shown_text(monkeypatch)
    sheet = sheet_of(replace(sick, estimate=replace(sick.estimate, findings=findings)))
    assert "No macula was found." in shown
    alarm_px = (sheet == list(bytes.fromhex(ALARM_GROUND[1:]))).all(axis=2).sum()
    assert (alarm_px > 10_000) == (severity is not Severity.WARNING)


def test_nasal_is_the_discs_side_whatever_the_label_says(sick, estimator, monkeypatch):
    mislabelled = sick.revised(Review(Corrections(eye=Eye.OD)), estimator.model)
    shown = shown_text(monkeypatch)
    render("pdf", mislabelled)
    assert [text for text in shown if text in ("N", "T")] == ["N", "T"] * 3
    assert any(text.startswith("OD (right eye)") for text in shown)


@needs_poppler
@pytest.mark.parametrize("eyes", [1, 2])
def test_the_report_loses_no_line_of_long_notes(eyes, sick):
    words = [f"word{number}." for number in range(900)]
    notes = "\n".join(words[:80]) + "\n\n" + " ".join(words[80:]) + " 😀 " + "§" * 400 + " END"
    noted = replace(sick, review=Review(notes={"": notes}, patient=Patient("P17")))
    pages = pages_of(render("pdf", *[noted] * eyes))
    found = " ".join(pages)
    assert [word for word in (*words, "END") if found.count(word) != eyes] == []
    assert found.count("§") == 400 * eyes
    for number, page in enumerate(pages, start=1):
        needed = "P17", sick.estimate.model.caveat, f"page {number} of {len(pages)}"
        assert [part for part in needed if part not in page] == []


@pytest.mark.parametrize("name", ["تجربة, واحد", "\u202eOne", "परीक्षण, एक", "ᯀᯂᯅ"])
def test_an_id_reads_the_same_beside_a_name_in_any_script(name):
    def last_pixels(text):
        with new_picture(700, 30, PAPER) as canvas:
            box = canvas.painter.viewport().toRectF()
            canvas.text(box, text, 20, align=pictures.Align.AlignRight | pictures.Align.AlignTop)
            ink = (canvas.pixels()[:, -125:, 0] < 128).sum(axis=0)
        return ink - ink.mean()

    expected, drawn = (last_pixels(Patient("2024-03-9917", one).label) for one in ("One", name))
    assert np.corrcoef(expected, drawn)[0, 1] > 0.9


def test_the_report_quotes_measured_rates_and_leaves_out_tiny_groups():
    def source(**shares):
        groups = {
            {"healthy": HEALTHY}.get(name, name): GroupFigures(
                photos, ValueWithInterval(share, 0, 1), {}, 0
            )
            for name, (photos, share) in shares.items()
        }
        return SourceFigures({}, groups)

    figures = {
        "a": source(healthy=(90, 0.04), occlusion=(40, 0.9), hole=(30, 0.5)),
        "b": source(healthy=(50, 0.08), occlusion=(5, 0.2), pucker=(30, 0.7)),
    }
    diagnoses = {"vascular": "occlusion", "membrane": "pucker", "hole": "hole"}
    rules = {sign: {"present": [name]} for sign, name in diagnoses.items()}
    model = bundled_signs_model()
    recipe = {"labels": model.manifest.recipe["labels"] | {"rules": rules}}

    def measured(figures):
        manifest = msgspec.structs.replace(model.manifest, figures=figures, recipe=recipe)
        return replace(model, bundle=replace(model.bundle, manifest=manifest))

    assert sign_rates(measured(figures)).endswith(
        "90% of eyes with vascular disease, 70% of eyes with a macular membrane, "
        "50% of eyes with a macular hole, 4–8% of healthy maculae (false alarms)."
    )
    assert sign_rates(measured({})) == NOT_MEASURED
