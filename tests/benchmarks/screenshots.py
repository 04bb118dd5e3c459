"""Make the pictures in docs/ from the sample photo and a drawn map:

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
from maculamap.photos.reading import load_photo
from maculamap.thickness.illustrations import illustrations
from maculamap_app.exports.formats import FORMATS
from maculamap_app.exports.handout import handout_of
from maculamap_app.viewer.launch import open_window, start_application
from maculamap_resources import SAMPLE_PHOTO

sys.path.insert(0, str(Path(__file__).parent.parent))

from driving import pause, settle, wait_until
from support import save_dicom


def shoot(path):
    pause(1.5)
    QApplication.primaryScreen().grabWindow(0).save(str(path), quality=90)


def main(out, scratch):
    out.mkdir(parents=True, exist_ok=True)
    _application = start_application()
    window = open_window([SAMPLE_PHOTO], load_model(), scratch / "user")
    wait_until(lambda: window.page.surface.host.view and window.session.estimate)
    window.session.cursor.set((0.36, 0.44))
    shoot(out / "viewer.jpg")

    drawn = Attachment.of(illustrations()["Oedema"][:, ::-1], "Drawn")
    window.session.edit(Review(oct=replace(drawn, eye=Eye.OS, is_confirmed=True)))
    window.shared.options.update(beside_oct=True)
    shoot(out / "oct.jpg")
    window.session.undo()

    rgb = load_photo(SAMPLE_PHOTO).reduced(1)
    for name, pixels in (("sample", rgb), ("sample mirrored", rgb[:, ::-1])):
        save_dicom(scratch / "photos" / f"{name}.dcm", pixels, PatientID="Sample")
    window.open([scratch / "photos"])
    wait_until(lambda: window.session.estimate)
    window.page.open_tab(1)
    window.shared.options.update(overlay=True, draped=True)
    shoot(out / "sectors.jpg")
    window.shared.options.update(draped=False)
    window.compare()
    settle(window)
    shoot(out / "comparison.jpg")
    pdf = FORMATS["pdf"].render([handout_of(one) for one in window.comparison.examinations()])
    command = ["pdftoppm", "-jpeg", "-r", "90", "-singlefile", "-", out / "report"]
    subprocess.run(command, input=pdf[".pdf"], check=True)
    window.menus.presenter.present_photos([SAMPLE_PHOTO])
    pause(3.5)
    shoot(out / "stage.jpg")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
