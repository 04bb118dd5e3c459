"""The OCT page: the photo, the comparison, its readouts, and the form that confirms the OCT."""

import math
from functools import partial
from typing import Any

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QShowEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from maculamap.clinic.examination import Examination
from maculamap.estimate.readings import reading_at
from maculamap.geometry.shapes import Square
from maculamap_app.drawing.oct_comparison import (
    DIFFERENCE,
    ESTIMATED,
    MEASURED,
    OctComparison,
    compare_with_oct,
    error_range,
    measured_text,
    signed,
)
from maculamap_app.drawing.scenes import ESTIMATE
from maculamap_app.ui.views.flat_view import rect_of
from maculamap_app.ui.views.pane import Pane
from maculamap_app.ui.views.scene_view import SceneView
from maculamap_app.ui.views.surface_view import SurfaceView
from maculamap_app.ui.widgets import ElidedLabel, button, column, label, page_of, restyle
from maculamap_app.viewer.oct.confirmation import Confirmation
from maculamap_app.viewer.oct.panes import OUTSIDE, ErrorTable, FlatPane, ReliefPane
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.views.map_pane import readout_text
from maculamap_app.viewer.views.photo_view import PhotoView

PICTURE_MARGIN_PX = 16
CROPS_IN_VIEW = 1.15


class MaculaPhotoView(PhotoView):
    """Opens on the crop, so that the photo lies beside the maps at about their scale."""

    def home_rect(self, examination: Examination) -> QRectF:
        crop = examination.crop_or_guess
        return rect_of(Square(crop.centre, CROPS_IN_VIEW * crop.size_px))


class OctPage(QWidget):
    """The photo, the estimate, the OCT and their difference, in four columns."""

    def __init__(self, session: Session, viewer: ViewerModel) -> None:
        super().__init__()
        self._session, self.confirmation = session, Confirmation(session)
        self.comparison: OctComparison | None = None
        self.photo, pane = MaculaPhotoView(session, viewer.adjustment, only_to_read=True), Pane()
        pane.arrange([ElidedLabel("heading", "Photo")], self.photo, [None])
        self.estimated, self.measured, self.difference = self.flats = [
            FlatPane(title, session.cursor) for title in (ESTIMATED, MEASURED, DIFFERENCE)
        ]
        self.reliefs = [
            ReliefPane(title, SurfaceView(viewer.opengl, viewer.camera, session.cursor))
            for title in ("Estimate, in 3D", "OCT, in 3D")
        ]
        self.verdict, self.caution = (label("", role, wrap=True) for role in ("title", "caution"))
        self.summary, self.table = label(wrap=True), ErrorTable()
        self.change = button("Change eye, scale or centre", self.confirmation.state, raised=True)
        grid, words = QGridLayout(), page_of(column(self.summary, None, self.change))
        grid.setHorizontalSpacing(12)
        for index, part in enumerate((pane, *self.flats, words, *self.reliefs, self.table)):
            grid.addWidget(part, *divmod(index, 4))
            grid.setRowStretch(index // 4, 1)
            grid.setColumnStretch(index % 4, 1)
        grid.addWidget(self.confirmation, 0, 3, 2, 1)
        self.setLayout(column(self.verdict, self.caution, grid, spacing=4, grow=grid))
        for flat in self.flats:
            flat.view.moved.connect(partial(self._link_range, flat.view))
        self.measured.view.sceneObj.sigMouseClicked.connect(self._clicked)
        session.changed.connect(self._refresh)
        session.cursor.changed.connect(self._read_out)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def picture(self, *, anonymous: bool) -> QImage:
        """A picture of the page, without its controls."""
        if anonymous and self.comparison:
            self._show_comparison(self.comparison.anonymous())
        self.photo.setHidden(anonymous)  # A camera may have written a name on it.
        self.change.hide()
        self.confirmation.hide()
        self.setContentsMargins(PICTURE_MARGIN_PX, 0, PICTURE_MARGIN_PX, 0)
        picture = self.grab().toImage()
        self.setContentsMargins(0, 0, 0, 0)
        self.photo.show()
        self._refresh()
        return picture

    def _refresh(self) -> None:
        session, options = self._session, self._session.options.value
        examination, self.comparison = session.examination, None
        if not self.isVisible():
            return
        if examination and (attached := examination.review.oct):
            estimated = session.scenes.get(ESTIMATE)
            self.comparison = compare_with_oct(examination, attached, estimated, options.scale)
        self._show_comparison(self.comparison)
        self.change.setVisible(bool(self.comparison and self.comparison.agreement))
        self._read_out()

    def _show_comparison(self, comparison: OctComparison | None) -> None:
        exaggeration = self._session.options.value.exaggeration
        scenes = (
            (comparison.estimated, comparison.measured, comparison.difference)
            if comparison
            else (None,) * 3
        )
        for pane, scene in zip(self.flats, scenes, strict=True):
            pane.show_scene(scene)
        is_compared = scenes[2] is not None
        grid = comparison.grid if comparison else None
        self.measured.view.draw_grid(grid)
        for pane in (self.estimated, self.difference):
            pane.view.draw_grid(grid if is_compared else None)
        self.reliefs[0].show_scene(scenes[0], exaggeration)
        remark = "" if comparison and comparison.is_confirmed else "unconfirmed"
        self.reliefs[1].show_scene(scenes[1], exaggeration, remark)
        self.table.show_rows(*(comparison.rows, comparison.note) if comparison else ([], ""))
        self.difference.setVisible(is_compared)
        self.table.setVisible(is_compared)
        self.confirmation.setVisible(not is_compared)
        self.verdict.setText(comparison.verdict if comparison else "")
        restyle(self.verdict, OUTSIDE if comparison and comparison.is_far_off else "")
        self.verdict.setVisible(bool(self.verdict.text()))
        self.summary.setText(comparison.summary if comparison else "")
        self.caution.setText(comparison.caution if comparison else "")
        self.caution.setVisible(bool(self.caution.text()))

    def _link_range(self, source: SceneView) -> None:
        for view in (pane.view for pane in self.flats if pane.view is not source):
            if source.is_home:
                view.fit()
            else:
                view.look_at(source.box.viewRect())

    def _read_out(self) -> None:
        estimate, place = self._session.estimate, self._session.cursor.value
        reading = reading_at(estimate, *place) if estimate and place else None
        oct_um = self.comparison.measured.value_at(place) if self.comparison and place else math.nan
        difference = ""
        if reading and self.comparison and self.comparison.agreement and not math.isnan(oct_um):
            error = signed(reading.value_um - oct_um)
            difference = f"{error} µm, 90%: {error_range(reading, oct_um)}"
        self.estimated.read_out(readout_text(estimate, place) if estimate and place else "")
        self.measured.read_out("" if math.isnan(oct_um) else f"{measured_text(oct_um)} µm")
        self.difference.read_out(difference)

    def _clicked(self, click: Any) -> None:
        place = self.measured.view.box.mapSceneToView(click.scenePos()).toTuple()
        is_on_map = all(0 <= part < 1 for part in place)
        if (
            is_on_map
            and self.confirmation.isVisible()
            and click.button() == Qt.MouseButton.LeftButton
        ):
            self.confirmation.state(fovea=place)
