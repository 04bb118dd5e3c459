"""Make the pictures in docs/ from the sample photo, with drawn lesions, and a drawn map:

xvfb-run -s "-screen 0 1366x768x24" python tests/benchmarks/screenshots.py docs/images
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import pypdfium2
from PySide6.QtWidgets import QApplication

from maculamap import Eye
from maculamap.clinic.entries import DecisionKind
from maculamap.clinic.review import Attachment
from maculamap.clinic.visits import examine_visit
from maculamap.estimate.model import load_model
from maculamap.oct.maps import OctMap
from maculamap.photos.reading import load_photo
from maculamap.thickness.colours import OCT_COLOURS
from maculamap.thickness.illustrations import illustrations
from maculamap.training.signs.drawing import exudates, haemorrhage
from maculamap_app.desktop.launch import open_window
from maculamap_app.drawing.canvas import to_array
from maculamap_app.exports.letterhead import Letterhead
from maculamap_app.exports.report import report_pdf
from maculamap_app.exports.report_data import visit_report
from maculamap_app.ui.application import start_application
from maculamap_app.viewer.state.options import Tab
from maculamap_resources import DRAWN_SAMPLE_PHOTO

sys.path.insert(0, str(Path(__file__).parent.parent))

from reading_figures import reading_figures

from drawn_sample import drawn_eye, scarred_fellow_eye
from driving import pause, settle, wait_until
from support import save, save_dicom

TODAY, LAST_YEAR, READER = "20260304", "20250226", "Sample reader"


def write(path, rgb):
    is_photo = path.suffix == ".jpg"
    quality = cv2.IMWRITE_JPEG_QUALITY, 82, cv2.IMWRITE_JPEG_OPTIMIZE, 1
    save(path, rgb, *quality if is_photo else (cv2.IMWRITE_PNG_COMPRESSION, 9))


def shoot(path, window, part=None):
    settle(window)
    pause(1.5)
    write(path, to_array((part or window).grab().toImage()))


def clinic_in(folder):
    """Five samples' visits, and an earlier one of the fourth's left eye."""

    def pair(right, left, seed):
        return drawn_eye(right, seed, is_right=True), drawn_eye(left, seed + 1, is_right=False)

    visits = {
        "A": pair(None, None, 1),
        "B": pair(exudates, None, 2),
        "C": tuple(rgb // 9 for rgb in pair(None, None, 5)),
        "D": (scarred_fellow_eye(), load_photo(DRAWN_SAMPLE_PHOTO).reduced(1)),
        "E": pair(None, haemorrhage, 23),
    }
    for number, (letter, photos) in enumerate(visits.items(), start=1):
        tags = {"PatientName": f"Sample {letter}", "PatientID": f"100{number}", "PatientSex": "F"}
        tags["PatientBirthDate"] = f"19{50 + 3 * number}0203"
        for side, rgb in zip("RL", photos, strict=True):
            save_dicom(folder / f"{letter}-{side}.dcm", rgb, StudyDate=TODAY, **tags)
        if letter == "D":
            earlier = drawn_eye(exudates, 2, is_right=False)
            save_dicom(folder / "D-earlier.dcm", earlier, StudyDate=LAST_YEAR, **tags)
    return folder


def one_eye(window, out):
    session = window.session
    wait_until(lambda: window.page.surface.view and session.estimate, 120)
    shoot(out / "viewer.jpg", window)
    window.page.open_tab(Tab.SECTION)
    shoot(out / "section.jpg", window, window.page.views)
    window.page.open_tab(Tab.SURFACE)
    drawn = Attachment.from_map(OctMap(illustrations()["Oedema"][:, ::-1], "Drawn"))
    session.edit(replace(session.review, oct=replace(drawn, eye=Eye.OS, is_confirmed=True)))
    window.viewer.options.update(beside_oct=True)
    shoot(out / "oct.jpg", window)
    window.viewer.undo()
    window.viewer.options.update(beside_oct=False)


def a_clinic(window, out, folder):
    viewer = window.viewer
    viewer.open([folder])
    viewer.name_reader(READER)
    wait_until(lambda: viewer.queue.is_listed and viewer.can_decide)
    wait_until(lambda: viewer.queue.is_read and not viewer.worklist.unestimated, 120)
    for kind in (DecisionKind.ROUTINE, DecisionKind.REFER, DecisionKind.UNGRADABLE):
        wait_until(lambda: viewer.can_decide)
        viewer.decide(kind)
    settle(window)
    window.visit_page.sides[1].notes.setPlainText("Ring of exudates around the fovea.")
    pause(5)  # For the footer's word of the last decision to go.
    shoot(out / "visit.jpg", window)

    anchor = viewer.visits.anchor
    viewer.decide(DecisionKind.REFER)
    visit = viewer.worklist.visit_of(anchor)
    visit, examinations = examine_visit(visit, viewer.store, viewer.pattern.value, viewer.model)
    report = visit_report(visit, examinations, OCT_COLOURS, anonymous=False)
    pdf = report_pdf(report.issued_by(Letterhead("Sample clinic"), READER))
    page = pypdfium2.PdfDocument(pdf)[0].render(scale=1.3, rev_byteorder=True)
    write(out / "report.jpg", page.to_numpy()[..., :3])

    viewer.visits.choose(folder / "D-L.dcm")
    settle(window)
    viewer.toggle_comparing()
    viewer.screen.compared[1].open(folder / "D-earlier.dcm")
    pause(5)
    shoot(out / "comparison.jpg", window)


def main(out, scratch):
    _application = start_application()
    for name, rgb in reading_figures().items():
        write(out / name, rgb)
    tags = {"PatientName": "Sample with drawn lesions", "PatientID": "1000", "StudyDate": TODAY}
    sample = save_dicom(scratch / "sample.dcm", load_photo(DRAWN_SAMPLE_PHOTO).reduced(1), **tags)
    window = open_window([sample], load_model(), scratch / "user")
    window.setGeometry(QApplication.primaryScreen().geometry())
    one_eye(window, out)
    a_clinic(window, out, clinic_in(scratch / "photos"))
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
