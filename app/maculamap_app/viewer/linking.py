"""Link the views of two photos: one cursor and one zoom, mirrored between fellow eyes."""

from functools import partial

from PySide6.QtCore import QObject, QRectF
from PySide6.QtWidgets import QApplication, QWidget

from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Point
from maculamap_app.ui.views.flat_view import FlatView
from maculamap_app.viewer.eye_side import EyeSide
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel


class Link(QObject):
    """It also makes the side with the keyboard's focus the viewer's active one."""

    def __init__(
        self, viewer: ViewerModel, first: EyeSide, second: EyeSide, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._viewer, self._sides, self._is_linking = viewer, (first, second), False
        for side, other in ((first, second), (second, first)):
            side.session.cursor.changed.connect(
                partial(self._link_cursor, side.session, other.session)
            )
            for view, twin in (
                (side.photo.view, other.photo.view),
                (side.map.view, other.map.view),
            ):
                view.moved.connect(partial(self._link_range, view, twin))
        if isinstance(application := QApplication.instance(), QApplication):
            application.focusChanged.connect(self._follow_focus)

    def _follow_focus(self, _old: QWidget | None, new: QWidget | None) -> None:
        for index, side in enumerate(self._sides):
            if new and side.isAncestorOf(new):
                self._viewer.active_side = index

    def _mirrored(self, across: float) -> float:
        """The same place in the other photo: in a fellow eye, that is on the other side."""
        examinations = (side.session.examination for side in self._sides)
        return 1 - across if {one.eye for one in examinations if one} == set(Eye) else across

    def _link_cursor(self, source: Session, target: Session) -> None:
        if not self._is_linking:
            self._is_linking = True
            place = source.cursor.value
            target.cursor.set(place and (min(self._mirrored(place[0]), 0.999), place[1]))
            self._is_linking = False

    def _link_range(self, source: FlatView, target: FlatView) -> None:
        seen, crop, other = source.box.viewRect(), source.crop_in_view, target.crop_in_view
        if source.is_home:
            target.fit()
        elif crop and other:
            across, down = crop.fractions_of(Point(*seen.center().toTuple()))
            centre = other.point_at(self._mirrored(across), down)
            rect = QRectF(0, 0, seen.width(), seen.height())
            rect.setSize(rect.size() * other.size_px / crop.size_px)
            target.look_at(
                rect.translated(centre.x - rect.width() / 2, centre.y - rect.height() / 2)
            )
