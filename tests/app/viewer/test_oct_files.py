from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from driving import LEFT, answer, dialog, drop, press, refocus, settle, wait_until
from maculamap import Eye
from maculamap.oct.form import named_scale
from maculamap.thickness.etdrs import Sector
from maculamap_app.ui.pages.mark_dialog import MarkDialog
from oct_files import cirrus_page, macula_map, other_page, write_e2e, write_fda, write_pdf
from support import save, save_dicom


@pytest.fixture
def left_eye(tmp_path, rgb):
    tags = {"PatientID": "H2048", "StudyDate": "20240320", "ImageLaterality": "L"}
    return save_dicom(tmp_path / "photos/left.dcm", rgb, **tags)


def attached(window):
    wait_until(lambda: window.session.review.oct)
    settle(window)
    return window.session.review.oct


def agree(window):
    box = dialog(window, QMessageBox)
    text, (button,) = box.text(), set(box.buttons()) - {box.defaultButton()}
    button.click()
    return text


def test_a_cirrus_report_needs_only_one_click(viewer, left_eye, tmp_path):
    window = viewer(left_eye)
    drop(
        window,
        write_pdf(tmp_path / "a.pdf", cirrus_page(), cirrus_page(eye="OS", fovea=(0.45, 0.5))),
    )
    scan, board = attached(window), window.oct_page
    assert (scan.eye, scan.field_mm, round(scan.fovea[0], 2)) == (Eye.OS, 6, 0.45)
    assert board.confirmation.whose.text() == "Doe, Jane · ID H2048 · 2024-03-21"
    board.confirmation.confirm.click()
    settle(window)
    assert (board.table.isVisible(), board.caution.isVisible()) == (True, False)
    window.session.edit(
        replace(
            window.session.review,
            oct=replace(window.session.review.oct, printed_um=((Sector.CENTRE, 612),)),
        )
    )
    settle(window)
    assert dict(scan.printed_um).keys() >= {Sector.CENTRE}
    assert [row.cells[2][0] for row in board.comparison.rows] == ["6", *"≈" * 7]
    error_um = 612 - round(window.session.estimate.sectors()["centre"].value_um)
    assert board.verdict.text() == f"The centre is estimated {error_um} µm too thin."


def test_a_scan_of_another_patient_eye_or_day_is_warned_of_for_as_long_as_it_is_attached(
    viewer, left_eye, tmp_path
):
    window = viewer(left_eye)
    report = write_pdf(tmp_path / "a.pdf", cirrus_page(id="H9", taken="6/28/2024"))
    drop(window, report)
    assert "Scan: Doe, Jane · ID H9" in answer(window)
    assert window.session.review.oct is None
    drop(window, report)
    agree(window)
    attached(window)
    window.close()
    again = viewer(left_eye)
    press(again, "B")
    assert again.oct_page.caution.text().startswith(
        "The OCT may be another patient's: it states another ID. The OCT is of the other eye. "
        "The OCT and the photo were taken 100 days apart."
    )


def test_a_dropped_oct_file_that_cannot_be_used_gets_its_own_sentence(viewer, left_eye, tmp_path):
    window = viewer(left_eye)
    drop(window, write_pdf(tmp_path / "a.pdf", cirrus_page(signal="1/10")))
    assert "This scan failed" in answer(window)
    drop(window, write_e2e(tmp_path / "no extension", shape=2))
    assert "no volume scan" in answer(window)
    assert window.session.path == left_eye


def test_a_report_dropped_on_a_visit_goes_to_the_eye_on_screen(viewer, left_eye, tmp_path, rgb):
    tags = {"PatientID": "H2048", "StudyDate": "20240320", "ImageLaterality": "R"}
    save_dicom(left_eye.with_name("right.dcm"), rgb[:, ::-1], **tags)
    window = viewer(left_eye.parent)
    settle(window)
    drop(window, write_pdf(tmp_path / "a.pdf", cirrus_page(), cirrus_page(eye="OS")))
    assert attached(window).eye is window.session.examination.eye


def test_an_fda_opens_as_its_photo_and_offers_its_own_scan(viewer, left_eye, tmp_path, rgb):
    window = viewer(left_eye)
    drop(window, path := write_fda(tmp_path / "a.fda", photo=rgb))
    wait_until(lambda: window.session.path == path and window.session.estimate)
    press(window, "B")
    assert (attached(window).device, window.session.examination.patient.id) == ("Topcon", "H2048")


def test_another_devices_page_is_marked_once(viewer, left_eye, tmp_path):
    def drag(*corners):
        start, end = (marking.view.to_view.map(QPointF(*one)).toPoint() for one in corners)
        QTest.mousePress(marking.view, LEFT, pos=start)
        QTest.mouseRelease(marking.view, LEFT, pos=end)

    scale, window = named_scale("turbo", (50, 550)), viewer(left_eye)
    window.oct_attacher.take_drop(save(tmp_path / "a.png", other_page(scale, 0.5)), None)
    assert "mark its map" in agree(window)
    marking = dialog(window, MarkDialog)
    drag((297, 153), (543, 388))
    at, unzoomed = marking.view.to_view.map(QPointF(670, 270)), marking.view.to_view.m11()
    QTest.wheelEvent(marking.windowHandle(), marking.view.mapTo(marking, at), QPoint(0, 120))
    assert marking.view.to_view.m11() > unzoomed
    drag((657, 137), (683, 399))
    assert marking.verdict.text() == "Type the µm at the bar's two ends."
    QTest.keyClicks(marking.low, "50")
    QTest.keyClicks(marking.high, "550 um")
    assert (marking.save.isEnabled(), "width" in marking.verdict.text()) == (False, True)
    QTest.keyClicks(marking.scan_width, "6,0")
    wait_until(marking.save.isEnabled)
    marking.save.click()
    assert marking.verdict.text() == "Type the device's name."
    marking.device.setText(" Acme  3000")
    marking.save.click()
    first = attached(window)
    assert (first.device, first.field_mm) == ("Acme 3000", 6)
    assert np.nanmean(abs(first.oct_map.thickness_um - macula_map(240))) < 3
    refocus(window)
    drop(window, save(tmp_path / "b.png", other_page(scale, 0.5, (330, 130), fovea=(0.4, 0.5))))
    wait_until(lambda: window.session.review.oct != first)
    assert window.session.review.oct.device == "Acme 3000"
