"""Open a study's windows, from the viewer's menu or from the command line."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QWidget

from maculamap.errors import StudyError
from maculamap.photos.patterns import NamePattern
from maculamap.studies.adjudication import adjudication_in, is_for_adjudicator
from maculamap.studies.pack import Pack, open_pack
from maculamap.studies.sitting import grader_sitting
from maculamap.studies.study import open_study
from maculamap_app.grading.coordinator_window import CoordinatorWindow
from maculamap_app.grading.create_dialog import CreateDialog
from maculamap_app.grading.grading_window import GradingWindow
from maculamap_app.ui.dialogs import Dialog, ask_for_folder
from maculamap_app.ui.opengl import OpenGLSupport
from maculamap_app.ui.widgets import show_message


class GraderDialog(Dialog):
    """Asks for the grader. None is preselected, so that Enter cannot choose someone else."""

    def __init__(self, pack: Pack, then: Callable[[str], object], parent: QWidget) -> None:
        super().__init__("Who is grading?", parent)
        self.names = QComboBox(placeholderText="Choose your name")
        self.names.addItems(list(pack.brief.graders))
        self.form.addRow("Grader", self.names)
        self.accepted.connect(lambda: then(self.names.currentText()))
        self.finish()
        self.ok.setEnabled(False)
        self.names.currentIndexChanged.connect(lambda: self.ok.setEnabled(True))


def ask_to_create(model: str, pattern: NamePattern, opengl: OpenGLSupport, parent: QWidget) -> None:
    dialog = CreateDialog(model, pattern, parent)
    dialog.created.connect(lambda study: CoordinatorWindow(study, opengl, parent).show())


def ask_to_grade(opengl: OpenGLSupport, parent: QWidget) -> None:
    def ask_who(folder: Path) -> None:
        pack = open_pack(folder)

        def grade(name: str) -> None:
            GradingWindow(grader_sitting(pack, name), opengl, parent).show()

        if is_for_adjudicator(pack):
            GradingWindow(adjudication_in(pack), opengl, parent).show()
        elif len(pack.brief.graders) == 1:
            grade(next(iter(pack.brief.graders)))
        else:
            GraderDialog(pack, grade, parent)

    _ask_for_study(parent, ask_who)


def ask_to_coordinate(opengl: OpenGLSupport, parent: QWidget) -> None:
    _ask_for_study(
        parent, lambda folder: CoordinatorWindow(open_study(folder), opengl, parent).show()
    )


def _ask_for_study(parent: QWidget, then: Callable[[Path], None]) -> None:
    def chosen(folder: Path) -> None:
        try:
            then(folder)
        except StudyError as error:
            show_message(parent, str(error))

    ask_for_folder(parent, "Choose the study's folder", chosen)
