"""Make the pictures in docs/ from the sample photo, with drawn lesions, and a drawn map:

xvfb-run -s "-screen 0 1366x768x24" python tests/benchmarks/screenshots.py docs/images
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QApplication

from maculamap import Eye
from maculamap.clinic.attachment import Attachment
from maculamap.clinic.review import Review
from maculamap.estimate.model import load_model
from maculamap.oct.maps import OctMap
from maculamap.photos.reading import load_photo
from maculamap.thickness.illustrations import illustrations
from maculamap_app.desktop.launch import open_window
from maculamap_app.exports.export_data import export_data_of
from maculamap_app.exports.formats import FORMATS
from maculamap_app.ui.application import start_application
from maculamap_app.viewer.state.options import Tab
from maculamap_resources import DRAWN_SAMPLE_PHOTO

sys.path.insert(0, str(Path(__file__).parent.parent))

from drawn_sample import scarred_fellow_eye
from driving import actions, pause, settle, wait_until
from support import save_dicom


def shoot(path):
    pause(1.5)
    QApplication.primaryScreen().grabWindow(0).save(str(path), quality=90)


def main(out, scratch):
    out.mkdir(parents=True, exist_ok=True)
    _application = start_application()
    window = open_window([DRAWN_SAMPLE_PHOTO], load_model(), scratch / "user")
    window.setGeometry(QApplication.primaryScreen().geometry())
    wait_until(lambda: window.page.surface.host.view and window.session.estimate)
    window.session.cursor.set((0.36, 0.44))
    shoot(out / "viewer.jpg")

    drawn = Attachment.from_map(OctMap(illustrations()["Oedema"][:, ::-1], "Drawn"))
    window.session.edit(Review(oct=replace(drawn, eye=Eye.OS, is_confirmed=True)))
    window.viewer.options.update(beside_oct=True)
    shoot(out / "oct.jpg")
    window.session.undo()

    exudates = load_photo(DRAWN_SAMPLE_PHOTO).reduced(1)
    for name, pixels in (("drawn exudates", exudates), ("drawn scar", scarred_fellow_eye())):
        patient = {"PatientName": "Drawn sample", "PatientID": "1"}
        save_dicom(scratch / "photos" / f"{name}.dcm", pixels, **patient)
    window.viewer.open([scratch / "photos"])
    wait_until(lambda: window.session.estimate)
    window.page.open_tab(Tab.SECTORS)
    window.viewer.options.update(overlay=True, draped=True)
    shoot(out / "sectors.jpg")
    window.viewer.options.update(overlay=False, draped=False, grid=False)
    window.viewer.toggle_comparing()
    settle(window)
    shoot(out / "comparison.jpg")
    pdf = FORMATS["pdf"].render([export_data_of(one) for one in window.viewer.examinations()])
    command = ["pdftoppm", "-jpeg", "-r", "90", "-singlefile", "-", out / "report"]
    subprocess.run(command, input=pdf[".pdf"], check=True)
    window.viewer.open([DRAWN_SAMPLE_PHOTO])
    settle(window)
    actions(window)["present.photos"].trigger()
    pause(4.5)
    shoot(out / "stage.jpg")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
