import csv

import pytest
from PySide6.QtPrintSupport import QPrintDialog, QPrinterInfo
from PySide6.QtWidgets import QDialog, QLabel

from driving import actions, answer, choose_file, dialog, press, refocus, wait_until
from maculamap_app.viewer.reporter import NO_PRINTER, LetterheadDialog, ReportPreview
from support import pdf_pages, save
from systems import not_on_windows


@pytest.fixture
def printers(monkeypatch):
    names = []
    monkeypatch.setattr(QPrinterInfo, "availablePrinterNames", lambda: names)
    return names


@not_on_windows("Its own print dialog cannot be driven")
def test_a_report_is_previewed_and_then_printed(viewer, photo_file, printers, tmp_path):
    printers.append("Office")
    window = viewer(photo_file)
    press(window, "Ctrl+P")
    preview = dialog(window, ReportPreview)
    wait_until(lambda: preview.pages.pageCount() == 1)
    preview.print_button.click()
    printing = dialog(preview, QPrintDialog)
    printing.printer().setOutputFileName(str(tmp_path / "printed.pdf"))
    QDialog.accept(printing)
    assert "eye.jpg" in pdf_pages(tmp_path / "printed.pdf")[0]


def test_without_a_printer_the_preview_says_so_and_saves_a_pdf_with_the_letterhead(
    viewer, rgb, printers, tmp_path
):
    window = viewer(save(tmp_path / "dark.jpg", rgb // 8))
    actions(window)["export.letterhead"].trigger()
    letterhead = dialog(window, LetterheadDialog)
    letterhead.clinic.setText("Ward 7")
    letterhead.accept()
    refocus(window)
    press(window, "Ctrl+P")
    preview = dialog(window, ReportPreview)
    assert NO_PRINTER in [one.text() for one in preview.findChildren(QLabel)]
    assert not preview.print_button.isEnabled()
    preview.save_button.click()
    choose_file(window, tmp_path / "saved.pdf")
    wait_until((tmp_path / "saved.pdf").exists)
    (page,) = pdf_pages(tmp_path / "saved.pdf")
    assert ("Ward 7" in page, "no signs, map or numbers" in page) == (True, True)


def test_one_action_writes_every_visit_and_names_the_undecided(viewer, clinic, tmp_path):
    window = viewer(clinic)
    wait_until(lambda: window.viewer.queue.is_listed)
    wait_until(lambda: len(window.viewer.worklist.visits) == 5)
    press(window, "Ctrl+Shift+R")
    choose_file(window, clinic, then_focus=False)
    assert "0 to refer, 0 ungradable, 0 routine, 5 undecided" in answer(window)
    (folder,) = clinic.glob("MaculaMap reports*")
    with (folder / "Referral list.csv").open(encoding="utf-8-sig") as table:
        reports = {row["report"] for row in csv.DictReader(table)}
    assert reports == {path.name for path in folder.glob("*.pdf")} - {"Referral list.pdf"}
    (both,) = pdf_pages(folder / "Zebra-A 2026-03-04.pdf")
    assert both.index("OD (right eye)") < both.index("OS (left eye)")
    assert "The file is empty." in pdf_pages(folder / "Not identified empty undated.pdf")[0]
