from datetime import date

import numpy as np
import pytest
from pydicom import uid

import oct_files
from maculamap import Eye
from maculamap.errors import MapError, PhotoError
from maculamap.oct.form import MapForm
from maculamap.oct.reading import is_companion, list_scans, read_oct_map, read_scans
from maculamap.oct.reports import documents
from maculamap.photos.reading import load_photo, read_details
from oct_files import DAY, item, macula_map
from support import save_dicom

FORM = MapForm(mm_per_degree=0.29)
WRITERS = {
    "fda": oct_files.write_fda,
    "vol": oct_files.write_vol,
    "e2e": oct_files.write_e2e,
    "xml": oct_files.write_xml,
    "dcm": oct_files.write_thickness_dicom,
}


def error_um(oct_map):
    """The mean distance from the map that the files were written from."""
    truth_um = macula_map(len(oct_map.thickness_um), oct_map.field_mm, oct_map.fovea)
    return np.nanmean(abs(oct_map.thickness_um - truth_um))


@pytest.mark.parametrize("kind", WRITERS)
def test_a_device_file_gives_its_map_upright_with_patient_eye_and_date(tmp_path, kind):
    (scan,) = read_scans(WRITERS[kind](tmp_path / "no extension"), FORM)
    details, oct_map = scan.header.details, scan.oct_map
    assert (details.patient.id, details.patient.birth_date) == ("H2048", date(1961, 2, 5))
    assert (details.taken, details.eye, oct_map.eye) == (DAY, Eye.OS, Eye.OS)
    assert oct_map.field_mm == pytest.approx(6, abs=0.01)
    assert error_um(oct_map) < 1
    assert np.isfinite(oct_map.thickness_um).mean() > 0.98
    assert "6.0 mm wide" in oct_map.description


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("share", [0.002, 0.3, 0.8])
def test_a_cut_off_file_is_refused(tmp_path, kind, share):
    content = (path := WRITERS[kind](tmp_path / f"scan.{kind}")).read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(MapError):
        read_scans(path, FORM)


@pytest.mark.parametrize("kind", ["vol", "xml"])
def test_a_tilted_or_narrow_raster_lies_where_it_was_scanned(tmp_path, kind):
    tilted = read_oct_map(WRITERS[kind](tmp_path / "a", tilt_degrees=7))
    narrow = read_oct_map(WRITERS[kind](tmp_path / "b", height_mm=4.5))
    assert max(error_um(tilted), error_um(narrow)) < 1
    assert tilted.field_mm == pytest.approx(6.69, abs=0.01)
    assert np.isfinite(narrow.thickness_um).mean() == pytest.approx(0.76, abs=0.02)


def test_another_reader_finds_the_same_in_the_heidelberg_files_that_these_tests_write(tmp_path):
    from eyepy.io import HeE2eReader
    from eyepy.io.he.vol_reader import vol_format

    (start, _, inner, outer), *_ = oct_files.b_scans(25)
    with HeE2eReader(oct_files.write_e2e(tmp_path / "a.e2e")) as reader:
        (series,) = reader.series
        first = series.slices[0]
        assert chr(int(series.laterality())) == "L"
        assert np.multiply(first.get_meta()["start_pos"], 0.29) == pytest.approx(start, abs=0.01)
        assert first.get_layers()[0][1:] == pytest.approx(inner[1:])
    vol = vol_format.parse_file(oct_files.write_vol(tmp_path / "a.vol", count=25))
    assert (vol.patient_id, vol.scan_position, vol.scale_y) == ("H2048", "OS", 0.00387)
    assert (vol.visit_date[:10], vol.dob[:10]) == (str(DAY), "1961-02-05")
    assert (vol.bscans[0].start_x, vol.bscans[0].start_y) == pytest.approx(start + 4.4)
    assert np.array_equal(vol.bscans[0].layer_segmentations, [inner, outer])


def test_a_vol_is_read_by_its_b_scans_own_sizes_as_eyepy_writes_it(tmp_path):
    content = bytearray((path := oct_files.write_vol(tmp_path / "a.vol")).read_bytes())
    content[100:104] = (61440).to_bytes(4, "little")
    path.write_bytes(content)
    assert error_um(read_oct_map(path)) < 1


def test_an_e2e_lists_each_volume(tmp_path):
    path = oct_files.write_e2e(tmp_path / "a.e2e", eyes="RL")
    assert [scan.oct_map.eye for scan in read_scans(path, FORM)] == [Eye.OD, Eye.OS]
    with pytest.raises(MapError, match="holds 2 scans"):
        read_oct_map(path)


@pytest.mark.parametrize("born", [date(1938, 7, 31), date(1961, 2, 5), date(2003, 1, 9)])
def test_an_e2e_of_several_volumes_gives_a_birth_date_of_any_year(tmp_path, born):
    preamble = b"E2EMultipleVolumeFile".ljust(64, b"\0")
    (scan,) = read_scans(oct_files.write_e2e(tmp_path / "a", born=born, preamble=preamble), FORM)
    patient = scan.header.details.patient
    assert (patient.name, patient.birth_date, error_um(scan.oct_map) < 1) == (
        "Doe, Jane",
        born,
        True,
    )


def test_the_centre_of_an_xmls_grid_is_in_the_localizers_pixels(tmp_path):
    oct_map = read_oct_map(oct_files.write_xml(tmp_path / "a.xml", centre_px=(460, 370)))
    assert oct_map.fovea == pytest.approx((0.5 + 0.66 / 6, 0.5 - 0.33 / 6))


def test_a_large_macular_hole_is_not_taken_for_a_disc(tmp_path):
    assert error_um(read_oct_map(oct_files.write_vol(tmp_path / "a", opening_mm=0.9))) < 1


@pytest.mark.parametrize(
    "changes",
    [
        {"mode": 6},
        {"fixation": 0},
        {"fovea": (0.6, 0.45), "stated": (0.6, 0.45, 0.5, 0.5)},
        {"fovea": (0.6, 0.45), "stated": (0.3, 0.3, 0.6, 0.45)},
        {"fovea": (0.66, 0.5), "stated": (0.66, 0.5, 0, 0), "fixation": 3, "size_mm": (12.0, 12.0)},
    ],
)
def test_an_fda_lies_as_it_was_scanned_around_its_own_fovea(tmp_path, changes):
    oct_map = read_oct_map(oct_files.write_fda(tmp_path / "a.fda", **changes))
    assert oct_map.fovea == pytest.approx(changes.get("fovea", (0.5, 0.5)))
    assert error_um(oct_map) < 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<HEDX>" + "<a/>" * 600_000 + "</HEDX>", "limit of 500,000 elements"),
        ('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "no volume scan"),
    ],
    ids=["elements", "entities"],
)
def test_an_xml_that_would_fill_the_memory_is_not_parsed(tmp_path, text, cause):
    (tmp_path / "a.xml").write_text(text)
    with pytest.raises(MapError, match=cause):
        list_scans(tmp_path / "a.xml")


def test_a_pdf_is_given_up_at_its_limit_and_the_next_is_read(tmp_path, monkeypatch):
    heavy = oct_files.write_pdf(tmp_path / "a.pdf", ("0 0 m 9 9 l S " * 1_000_000, None))
    monkeypatch.setattr(documents, "MAX_REQUEST_S", 0.02)
    with pytest.raises(MapError) as refusal:
        list_scans(heavy)
    monkeypatch.setattr(documents, "MAX_REQUEST_S", 5)
    assert refusal.value.id == documents.TOO_HEAVY
    report = oct_files.write_pdf(tmp_path / "b.pdf", oct_files.cirrus_page())
    assert list_scans(report)[0].details.taken == DAY


def test_a_colour_photo_under_the_tomography_class_is_a_photo(tmp_path, rgb):
    tags = {"SOPClassUID": uid.OphthalmicTomographyImageStorage, "Modality": "OPT"}
    assert load_photo(save_dicom(tmp_path / "a", rgb, **tags)).width == rgb.shape[1]
    with pytest.raises(PhotoError, match="OCT scan"):
        load_photo(oct_files.write_thickness_dicom(tmp_path / "b", **tags))


def test_an_e2es_degrees_are_as_long_as_the_user_says(tmp_path):
    path = oct_files.write_e2e(tmp_path / "a.e2e")
    with pytest.raises(MapError, match="only in degrees"):
        read_oct_map(path)
    assert read_oct_map(path, MapForm(mm_per_degree=0.348)).field_mm == pytest.approx(7.2)


def test_each_scan_of_an_xml_export_is_its_own_patients(tmp_path):
    first, second = (
        oct_files.write_xml(tmp_path / "a.xml", height_mm=mm).read_text() for mm in (6, 3)
    )
    other = second.partition("<BODY>")[2].replace("H2048", "Ü7")
    text = first.replace("Doe", "Müller-Ðòé").replace("</BODY></HEDX>", other)
    for encoding in ("UTF-8", "ISO-8859-1"):
        (tmp_path / "a.xml").write_text(text.replace("UTF-8", encoding), encoding)
        assert {
            scan.header.details.patient.id: round(np.isfinite(scan.oct_map.thickness_um).mean(), 1)
            for scan in read_scans(tmp_path / "a.xml")
        } == {"H2048": 1, "Ü7": 0.5}


def test_the_pictures_beside_an_xml_export_are_known_as_its_own(tmp_path):
    oct_files.write_xml(tmp_path / "export.xml")
    assert (is_companion(tmp_path / "3.tif"), is_companion(tmp_path / "map.tif")) == (True, False)


@pytest.mark.parametrize("deepest", ["RETINA_2", "RETINA_3"])
def test_an_older_fda_is_measured_to_the_top_of_the_pigment_epithelium(tmp_path, deepest):
    layers = {"RETINA_1": 0, "RETINA_2": 0.9, "RETINA_3": 0.9, "RETINA_4": 1.1, deepest: 1}
    assert error_um(read_oct_map(oct_files.write_fda(tmp_path / "a.fda", layers=layers))) < 1


def test_an_fdas_colour_photo_is_a_photo(tmp_path, rgb):
    path = oct_files.write_fda(tmp_path / "a.fda", photo=rgb, eye=0)
    photo = load_photo(path)
    assert np.abs(photo.reduced(1).astype(int) - rgb).mean() < 2
    assert photo.details == read_details(path) == list_scans(path)[0].details
    assert (photo.details.eye, list_scans(path)[0].has_photo) == (Eye.OD, True)
    with pytest.raises(PhotoError, match="holds no colour photo"):
        load_photo(oct_files.write_fda(path))


def test_a_dicom_map_is_turned_upright_with_its_fovea(tmp_path):
    plain = read_oct_map(oct_files.write_thickness_dicom(tmp_path / "a", (0.4, 0.55)))
    assert (plain.fovea, error_um(plain) < 1) == (pytest.approx((0.4, 0.55)), True)
    path = oct_files.write_thickness_dicom(
        tmp_path / "b", (0.4, 0.55), PatientOrientation=["R", "H"]
    )
    assert read_oct_map(path).fovea == pytest.approx((0.6, 0.45))
    assert read_oct_map(path).thickness_um == pytest.approx(plain.thickness_um[::-1, ::-1])


def coded(keyword, code):
    return {f"{keyword}Sequence": [item(CodeValue=code)]}


@pytest.mark.parametrize(
    ("kind", "changes", "cause"),
    [
        ("fda", {"layers": {"CORNEA_1": 0}}, "no layer boundaries"),
        ("fda", {"size_mm": (12.0, 9.0)}, "where its fovea is"),
        ("fda", {"size_mm": (6.0, 0.0)}, "line, circle or star"),
        ("vol", {"count": 1}, "line, circle or star"),
        ("vol", {"count": 7}, "too far to make a map"),
        ("fda", {"mode": 3}, "radial scan"),
        ("fda", {"fixation": 1}, "optic disc"),
        ("fda", {"fixation": 15}, "front of the eye"),
        ("fda", {"fixation": 3, "size_mm": (12.0, 12.0)}, "where its fovea is"),
        ("fda", {"fixation": 0, "fovea": (0.85, 0.5)}, "where its fovea is"),
        ("vol", {"opening_mm": 1.5}, "optic disc"),
        ("vol", {"shape": lambda x, y: np.where(np.hypot(x, y) < 0.35, -150, 300)}, "optic disc"),
        ("vol", {"shape": lambda x, y: 300 - 30 * np.cos(2 * np.arctan2(y, x))}, "optic disc"),
        ("xml", {"structure": "ONH"}, "optic disc"),
        ("e2e", {"structure": "ONH"}, "optic disc"),
        ("dcm", {"SeriesDescription": "Optic Disc Cube 200x200"}, "optic disc"),
        ("dcm", {"SOPClassUID": "1.2.840.10008.5.1.4.1.1.66.8", "Modality": "SEG"}, "Height Map"),
        ("e2e", {"shape": 2}, "no volume scan"),
        ("xml", {"count": 1}, "no volume scan"),
        ("dcm", {"PixelSpacing": None}, "width is unknown"),
        ("dcm", {"RealWorldValueMappingSequence": []}, "what its values are"),
        ("dcm", coded("RetinalThicknessDefinitionCode", "111925"), "single layers"),
        ("dcm", coded("OphthalmicThicknessMapTypeCode", "111932"), "deviation from normal"),
        ("dcm", coded("PrimaryAnatomicStructure", "81016008"), "optic disc"),
        ("dcm", coded("PrimaryAnatomicStructure", "111934"), "not centred on the macula"),
    ],
)
def test_a_file_without_a_macular_map_gets_its_sentence(tmp_path, kind, changes, cause):
    with pytest.raises(MapError, match=cause):
        read_scans(WRITERS[kind](tmp_path / "scan", **changes))
