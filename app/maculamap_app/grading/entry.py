"""Open a study's windows, from the viewer's menu or from the command line."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QWidget

from maculamap.errors import StudyError
from maculamap.studies.pack import Pack, open_pack
from maculamap.studies.sitting import Sitting
from maculamap.studies.study import Study, open_study
from maculamap_app.grading.coordinator_window import CoordinatorWindow
from maculamap_app.grading.create_dialog import CreateDialog
from maculamap_app.grading.grading_window import GradingWindow
from maculamap_app.viewer.dialogs import Buttons, Dialog, ask_for_folder
from maculamap_app.viewer.state.graphics import Graphics
from maculamap_app.viewer.state.shared import Shared
from maculamap_app.viewer.widgets import tell


def grading_window(
    pack: Pack, grader: str, graphics: Graphics, parent: QWidget | None = None
) -> GradingWindow:
    sitting = Sitting([pack.items[item] for item in pack.order(grader)], pack.answers(grader))
    window = GradingWindow(pack, grader, sitting, graphics, parent)
    window.show()
    return window


class GraderDialog(Dialog):
    """No name is chosen beforehand, so that no one grades as someone else by pressing Enter."""

    def __init__(self, pack: Pack, then: Callable[[str], object], parent: QWidget) -> None:
        super().__init__("Who is grading?", parent)
        self.names = QComboBox(placeholderText="Choose your name")
        self.names.addItems(list(pack.brief.graders))
        self.form.addRow("Grader", self.names)
        self.accepted.connect(lambda: then(self.names.currentText()))
        self.finish()
        self.buttons.button(Buttons.Ok).setEnabled(False)
        self.names.currentIndexChanged.connect(
            lambda: self.buttons.button(Buttons.Ok).setEnabled(True)
        )


class Studies:
    """The viewer's Studies menu."""

    def __init__(self, shared: Shared, window: QWidget) -> None:
        self._shared, self._window = shared, window

    def create(self) -> None:
        model, pattern = self._shared.models.source, self._shared.pattern.value
        CreateDialog(model, pattern, self._window).created.connect(self._follow)

    def grade(self) -> None:
        self._choose(lambda folder: self._ask_who(open_pack(folder)))

    def coordinate(self) -> None:
        self._choose(lambda folder: self._follow(open_study(folder)))

    def _choose(self, then: Callable[[Path], None]) -> None:
        def chosen(folder: Path) -> None:
            try:
                then(folder)
            except StudyError as error:
                tell(self._window, str(error))

        ask_for_folder(self._window, "Choose the study's folder", chosen)

    def _ask_who(self, pack: Pack) -> None:
        def start(grader: str) -> None:
            grading_window(pack, grader, self._shared.graphics, self._window)

        if len(pack.brief.graders) == 1:
            start(*pack.brief.graders)
        else:
            GraderDialog(pack, start, self._window)

    def _follow(self, study: Study) -> None:
        CoordinatorWindow(study, self._shared.graphics, self._window).show()
