"""The part of the Model menu that lists the bundled model and the recent ones."""

from functools import partial

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu

from maculamap.estimate.model import BUNDLED
from maculamap_app.ui.models import Models
from maculamap_app.ui.widgets import as_caption

NAME_PX, FOLDER_PX = 280, 380


class ModelChoices(QActionGroup):
    """A menu entry for each model. The tick is on the one in use, not on one that loads."""

    def __init__(self, models: Models, menu: QMenu) -> None:
        super().__init__(menu)
        self._models, self._menu = models, menu
        self._end = menu.addSeparator()
        menu.aboutToShow.connect(self._refresh)
        models.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        for action in self.actions():
            self.removeAction(action)
            self._menu.removeAction(action)
            action.deleteLater()
        self._add(BUNDLED, "The bundled model")
        for source, name in self._models.recent.items():
            folder = as_caption(source, self._menu, FOLDER_PX)
            self._add(source, f"{as_caption(name, self._menu, NAME_PX)}  ·  {folder}")

    def _add(self, source: str, text: str) -> None:
        action = self.addAction(text)
        action.setCheckable(True)
        action.setChecked(source == self._models.source)
        action.triggered.connect(partial(self._choose, source))
        self._menu.insertAction(self._end, action)

    def _choose(self, source: str, _is_checked: bool = False) -> None:
        self._models.choose(source)
        self._refresh()
