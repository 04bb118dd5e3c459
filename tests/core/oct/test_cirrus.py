from datetime import date

import numpy as np
import pytest
from pydicom import uid

from maculamap import Eye
from maculamap.errors import MapError, UnknownPageError
from maculamap.oct.reading import list_scans, read_oct_map, read_scans
from maculamap.oct.reports.documents import open_document
from maculamap.oct.scans import with_settled_dates
from maculamap.thickness.etdrs import EtdrsGrid, Sector, sector_means
from oct_files import DAY, cirrus_page, item, macula_map, words, write_pdf
from support import save


def sector_errors_um(oct_map, truth_um):
    read, true = (sector_means(um, oct_map.etdrs_grid) for um in (oct_map.thickness_um, truth_um))
    return np.abs([read[sector] - true[sector] for sector in Sector])


@pytest.mark.parametrize(
    ("offset_um", "page"),
    [
        (0, {}),
        (0, {"eye": "OS", "corner": (90, 20), "grey": 5, "fovea": (0.45, 0.54)}),
        (-50, {"grey": 210, "cube": (200, 200)}),
        (-110, {"grey": 30}),
        (110, {"corner": (30, 55)}),
    ],
)
def test_a_report_is_read_with_no_settings(tmp_path, offset_um, page):
    fovea = page.get("fovea", (0.5, 0.5))
    truth_um = macula_map(fovea=fovea) + offset_um
    (scan,) = read_scans(write_pdf(tmp_path / "a.pdf", cirrus_page(truth_um, **page)))
    details, oct_map = scan.header.details, scan.oct_map
    assert (details.patient.id, details.patient.name) == ("H2048", "Doe, Jane")
    assert (details.taken, details.patient.birth_date) == (DAY, date(1961, 2, 5))
    assert (oct_map.eye, oct_map.field_mm) == (Eye(page.get("eye", "OD")), 6)
    assert oct_map.fovea == pytest.approx(fovea, abs=0.005)
    centre_um, *rings_um = sector_errors_um(oct_map, truth_um)
    assert centre_um < 10
    assert max(rings_um) < 7
    true_um = sector_means(truth_um, EtdrsGrid(6, *fovea))
    assert scan.oct_map.printed_um == pytest.approx(true_um, abs=0.5)


def test_the_printed_figures_check_the_map_and_never_move_it(tmp_path):
    def read(printed_offset_um):
        page = cirrus_page(printed_um=macula_map() + printed_offset_um)
        return read_oct_map(write_pdf(tmp_path / "a.pdf", page)).thickness_um

    assert np.array_equal(read(0), read(6))
    with pytest.raises(MapError, match="does not agree with the page"):
        read(30)


def test_a_swelling_beyond_the_bar_reads_as_its_top_and_says_so(tmp_path):
    x_mm, y_mm = np.meshgrid(*[np.linspace(-3, 3, 162)] * 2)
    truth_um = 290 + 350 * np.exp(-(x_mm**2 + y_mm**2) / 1.5)
    oct_map = read_oct_map(write_pdf(tmp_path / "a.pdf", cirrus_page(truth_um)))
    assert sector_errors_um(oct_map, np.minimum(truth_um, 500)).max() < 4
    assert "may be thicker" in oct_map.description


def test_a_hole_that_the_cross_hides_is_refused_and_not_filled_in(tmp_path):
    radius_mm = np.hypot(*np.meshgrid(*[np.linspace(-3, 3, 162)] * 2))
    truth_um = np.where(radius_mm < 0.25, 20, 300 + 160 * np.exp(-(radius_mm**2)))
    with pytest.raises(MapError, match="its centre reads"):
        read_oct_map(write_pdf(tmp_path / "a.pdf", cirrus_page(truth_um)))


def test_a_picture_of_the_page_gives_the_same_scan(tmp_path):
    pdf = write_pdf(tmp_path / "a.pdf", cirrus_page(eye="OS"))
    (scan,) = read_scans(save(tmp_path / "a.jpg", open_document(pdf).page(0).rgb))
    details = scan.header.details
    assert (details.patient.id, details.taken, details.eye) == ("H2048", DAY, Eye.OS)
    assert sector_errors_um(scan.oct_map, read_oct_map(pdf).thickness_um).max() < 3


def test_a_report_within_dicom_is_of_that_files_patient(tmp_path):
    pdf = write_pdf(tmp_path / "a.pdf", cirrus_page()).read_bytes()
    file = item(SOPClassUID=uid.EncapsulatedPDFStorage, SOPInstanceUID="1.2", PatientID="A-77")
    file.EncapsulatedDocument = pdf
    file.save_as(tmp_path / "a.dcm", implicit_vr=True, enforce_file_format=True)
    (scan,) = read_scans(tmp_path / "a.dcm")
    assert (scan.header.details.patient.id, scan.oct_map.eye) == ("A-77", Eye.OD)


def test_each_page_is_a_scan_and_only_other_pages_settle_a_doubtful_date(tmp_path):
    doubtful, cover = cirrus_page(taken="3/4/2024", eye="OS"), (words("Letter", 80, 80), None)
    (alone,) = with_settled_dates(list_scans(write_pdf(tmp_path / "a.pdf", doubtful)))
    assert (alone.details.taken, alone.dates) == (None, (date(2024, 3, 4), date(2024, 4, 3)))
    both = write_pdf(tmp_path / "b.pdf", cover, cirrus_page(taken="21/3/2024"), doubtful)
    found = [
        (h.index, h.details.eye, h.details.taken) for h in with_settled_dates(list_scans(both))
    ]
    assert found == [(1, Eye.OD, DAY), (2, Eye.OS, date(2024, 4, 3))]


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ({"signal": "1/10"}, "scan failed: its signal strength is 1/10"),
        ({"thickness_um": np.full((162, 162), 60.0)}, "failed"),
        ({"title": "Ganglion Cell OU Analysis: Macular Cube 512x128"}, '"Ganglion Cell OU'),
        ({"title": "Macula Thickness OU: Macular Cube 512x128"}, "one eye at a time"),
    ],
)
def test_a_failed_scan_or_another_report_gets_its_sentence(tmp_path, page, cause):
    with pytest.raises(MapError, match=cause):
        read_scans(write_pdf(tmp_path / "a.pdf", cirrus_page(**page)))


def test_any_other_pdf_has_to_be_marked(tmp_path):
    with pytest.raises(UnknownPageError):
        list_scans(write_pdf(tmp_path / "a.pdf", (words("Letter", 80, 80), None)))
