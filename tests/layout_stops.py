"""Where the layout tour goes, beyond what it finds by itself.

By itself it triggers every action. In each window that opens, it visits every tab and page, and
presses every button that ends in "…". A class of dialog or window that it never met is a fault.
For one that takes input to reach, add a line to `answers`, or a function marked `@stop` that uses:

    tour.open(place, path)          open a photo or a folder in the viewer, and check it
    tour.check(place, window)       check a window as it is now; by default the viewer
    tour.follow(place, act)         call `act`, then check and close each window that it opens
"""

from dataclasses import replace

from PySide6.QtTest import QTest

from driving import wait_until
from maculamap import Eye
from maculamap.archive.settings import Archive, save_archive
from maculamap.clinic.entries import DecisionKind
from maculamap.clinic.review import Attachment
from maculamap.datasets.importing.matching import UNDATED
from maculamap.estimate.model import load_model
from maculamap.oct.maps import OctMap
from maculamap.photos.patterns import NamePattern
from maculamap.photos.reading import load_photo
from maculamap.studies.creation import create_study
from maculamap.studies.pack import open_pack
from maculamap.studies.questions import Protocol
from maculamap.studies.sitting import grader_sitting
from maculamap.thickness.colours import TOPCON
from maculamap.thickness.illustrations import illustrations
from maculamap_app.datasets.guide.import_step import QuestionDialog
from maculamap_app.datasets.guide.step import SETTING, Project
from maculamap_app.datasets.guide.window import GuideWindow
from maculamap_app.grading.grading_window import GradingWindow
from maculamap_app.presentation.playlists import SAMPLE_SHOW
from maculamap_app.presentation.subjects import Setting
from maculamap_app.presentation.window import BoothWindow
from maculamap_app.viewer.archive.dialogs import ConfirmDialog
from maculamap_app.viewer.state.options import Tab
from maculamap_resources import DRAWN_SAMPLE_PHOTO, THICKNESS_MODEL
from support import make_pairs, save, save_dicom, study_design

NOT_TRIGGERED = (
    r"(turn|camera|device|strip|crop|eye|scale|focus|tool|tab)\..*|edit\.(undo|redo)"
    r"|file\.(quit|next|previous|open_.*)|view\.(bare|signs|grid|values|draped|red_free)"
    r"|export\.(pdf|png|dicom|csv|npz|stl|glb|map|turntable|anonymous)|present\.save_.*"
    r"|archive\.(fetch.*|earlier|send)"
)
"""Actions that end the tour, or show nothing new."""
GONE_THROUGH = {"GraderDialog"}
"""Dialogs that are accepted, since another window lies behind them."""
PATIENT = {"PatientName": "Fernandes^Maria Luisa", "PatientID": "2024-03-9917"}
STOPS = []


def stop(function):
    STOPS.append(function)
    return function


def make_files(folder):
    rgb = load_photo(DRAWN_SAMPLE_PHOTO).reduced(2)
    tags = PATIENT | {"PatientBirthDate": "19540203", "PatientSex": "F"}
    for day, side in (("20260304", "L"), ("20260304", "R"), ("20250101", "L")):
        path, pixels = folder / f"clinic/{day}{side}.dcm", rgb if side == "L" else rgb[:, ::-1]
        pixels = pixels if day.startswith("2026") else pixels // 8 * 7
        save_dicom(path, pixels, StudyDate=day, ImageLaterality=side, **tags)
    retaken = [("R", rgb // 9)] * 6 + [("L", rgb[::-1, ::-1])]
    for number, (side, pixels) in enumerate(retaken):
        save_dicom(folder / f"retaken/{number}.dcm", pixels, ImageLaterality=side, **tags)
    save(folder / "unnamed/1041_20260304_OS.jpg", rgb)
    save(folder / "unnamed/1042_20260304_OD.jpg", rgb[:, ::-1])
    save(folder / "odd/turned.jpg", rgb[::-1, ::-1])
    save(folder / "odd/dark.jpg", rgb // 9).with_name("broken.jpg").touch()
    (folder / "empty").mkdir()
    save(folder / "pages/page.png", TOPCON.paint(illustrations()["Oedema"])[..., :3])
    pairs = make_pairs(folder / "pairs", patients=2)
    create_study(pairs, folder / "study", [load_model()], study_design(Protocol.MASKED))


def answers(folder):
    """What to choose in a file dialog, by words of its title. Any other is cancelled."""
    return {
        "study's folder": folder / "study",
        "where to put the reports": folder / "empty",
        "pages": folder / "pages",
        "oct report": folder / "pages/page.png",
        "device's page": folder / "pages/page.png",
    }


@stop
def photos_without_a_map(tour):
    tour.open("empty folder", tour.folder / "empty")
    tour.open("unreadable photo", tour.folder / "odd/broken.jpg")
    tour.open("ungradable photo", tour.folder / "odd/dark.jpg")


@stop
def tabs(tour):
    tour.open("photo with warnings", tour.folder / "odd/turned.jpg")
    for tab in reversed(Tab):
        tour.trigger(f"tab.{tab}")
    tour.open("one eye beside the list", tour.folder / "clinic")
    for tab in reversed(Tab):
        tour.trigger(f"tab.{tab}")


@stop
def decided_visits(tour):
    tour.open("both eyes", tour.folder / "clinic")
    tour.viewer.name_reader("Dr Anneliese Schwarzenberg-Okonkwo")
    for kind in (DecisionKind.REFER, DecisionKind.UNGRADABLE):
        wait_until(lambda: tour.viewer.can_decide)
        tour.trigger(f"decide.{kind}")
    tour.viewer.visits.step(-1)
    tour.check("a decided visit")
    tour.viewer.name_reader("Dr Second")
    wait_until(lambda: tour.viewer.can_decide)
    tour.viewer.decide(DecisionKind.URGENT, "Detachment")
    tour.viewer.visits.choose(tour.viewer.visits.rows[0].anchors[0], best=True)
    wait_until(lambda: tour.viewer.can_decide)
    tour.trigger("decide.urgent")
    tour.open("many photos, with warnings", tour.folder / "retaken")


@stop
def archive_dialogs(tour):
    """The set-up only brings its buttons and fields out. Nothing connects."""
    save_archive(Archive("PACS", "127.0.0.1", 104, tls=True, keeps_up_to_date=False))
    tour.open("a clinic with an archive", tour.folder / "clinic")
    for name in ("archive.set_up", "archive.fetch"):
        tour.trigger(name)
    visits = tour.viewer.worklist.visits
    tour.follow("patients to confirm", lambda: ConfirmDialog(visits, print, tour.window))
    save_archive(None)


@stop
def two_visits(tour):
    tour.open("a patient's folder", tour.folder / "clinic")
    tour.viewer.toggle_comparing()
    for session, name in zip(tour.viewer.screen.compared, ("20260304L", "20250101L"), strict=True):
        session.open(tour.folder / f"clinic/{name}.dcm")
    tour.check("two visits")
    tour.viewer.screen.compared[1].open(tour.folder / "clinic/20260304R.dcm")
    tour.check("two eyes compared")
    tour.trigger("view.overlay")


@stop
def oct_page(tour):
    tour.open("unidentified photos", tour.folder / "unnamed")
    session = tour.viewer.active
    drawn = Attachment.from_map(OctMap(illustrations()["Macular hole"] - 60, "Drawn"))
    for is_confirmed in (True, False):
        attached = replace(drawn, eye=Eye.OS, is_confirmed=is_confirmed)
        session.edit(replace(session.review, oct=attached))
        tour.rest()
        tour.viewer.options.update(beside_oct=True)
        tour.check("OCT page" if is_confirmed else "OCT to confirm")


@stop
def presenting_in_a_booth(tour):
    booth = BoothWindow(SAMPLE_SHOW, Setting(tour.viewer.model, tour.viewer.store), "leave")
    booth.present(tour.window)
    tour.check("booth", booth)
    QTest.keyClicks(booth, "leave")


@stop
def study_cases(tour):
    (listing := tour.folder / "cases.csv").write_text("file,thickened\n1041_20260304_OS,yes\n")
    design = study_design(Protocol.THICKENING, cases=None, case_list=listing)
    made = create_study(tour.folder / "unnamed", tour.folder / "aided", [load_model()], design)
    for pack in (open_pack(tour.folder / "study"), made.pack):
        window = GradingWindow(grader_sitting(pack, "B"), tour.viewer.opengl, tour.window)
        window.show()
        for position in range(2):
            window.go_to(position)
            tour.check(f"{pack.brief.protocol} study, case {position + 1}", window)
            window.sitting.record(1)
        window.close()


@stop
def guided_window(tour):
    viewer = tour.viewer
    guide = GuideWindow(viewer.store, viewer.models, viewer.settings, NamePattern(), tour.window)
    guide.project.set(Project(str(tour.folder / "pairs"), str(THICKNESS_MODEL)))
    guide.importing.photos.text.setText(str(tour.folder / "unnamed"))
    guide.importing.scans.text.setText(str(tour.folder / "pages"))
    wait_until(guide.importing.scans.reading.text)
    tour.follow("guided window", guide.show)
    tour.follow("an import's question", lambda: QuestionDialog(UNDATED, tour.window))
    viewer.settings.remove(SETTING)
