"""The OCT page: the photo, the comparison, its readouts, and the form that confirms the OCT."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QShowEvent
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QFormLayout, QGridLayout, QLabel, QWidget

from maculamap.clinic.examination import Examination
from maculamap.estimate.readings import reading_at
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Place, Square
from maculamap.oct.maps import SCAN_LIMITS_MM
from maculamap.thickness.etdrs import Sector
from maculamap_app.drawing.oct_comparison import (
    COLUMNS,
    DIFFERENCE,
    ESTIMATE_COLUMN,
    ESTIMATED,
    MEASURED,
    OctComparison,
    SectorRow,
    compare_with_oct,
    error_range,
    measured_text,
    signed,
)
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.scenes import ESTIMATE, Scene
from maculamap_app.ui.state import State
from maculamap_app.ui.theme import DIM
from maculamap_app.ui.views.flat_view import rect_of
from maculamap_app.ui.views.scene_view import ColourBar, SceneView
from maculamap_app.ui.views.surface_view import SurfaceView
from maculamap_app.ui.widgets import (
    ElidedLabel,
    Pane,
    button,
    column,
    label,
    page_of,
    restyle,
    row,
    say,
)
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.views.map_pane import readout_text
from maculamap_app.viewer.views.photo_view import PhotoView

BARE_MAP_HELP = (
    "Take these from the OCT's report. The scan must be square, "
    "and upright as in a photo. Click the OCT map to put the grid on its fovea."
)
DEVICE_HELP = "Check these, and click the OCT map if its fovea lies elsewhere."
OUTSIDE = f"color: {SCREEN.signs}; font-weight: 600"
PICTURE_MARGIN_PX = 16
CROPS_IN_VIEW = 1.15


class Confirmation(QWidget):
    """The form. An eye is preselected only where the file states it."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._is_refreshing = False
        self.eye = QComboBox(placeholderText="Choose the eye")
        self.eye.addItems([eye.label for eye in Eye])
        self.field, self.across, self.down = (
            QDoubleSpinBox(suffix=unit, decimals=2, singleStep=step)
            for unit, step in ((" mm", 0.5), (" mm right", 0.05), (" mm down", 0.05))
        )
        for number in (self.field, self.across, self.down):
            number.setKeyboardTracking(False)
        self.field.setRange(*SCAN_LIMITS_MM)
        self.description, self.whose = label(wrap=True), label(wrap=True)
        self._hint = label("", "quiet", wrap=True)
        self.confirm = button("Confirm eye, scale and centre", self._confirm, raised=True)
        form = QFormLayout()
        form.addRow("Eye", self.eye)
        form.addRow("Width of the scan", self.field)
        form.addRow("Fovea, from the middle", self.across)
        form.addRow("", self.down)
        heading, confirm = label("About this OCT map", "heading"), row(None, self.confirm)
        self.setLayout(
            column(
                heading, self.whose, self.description, self._hint, form, confirm, None, spacing=10
            )
        )
        self.setContentsMargins(8, 5, 0, 0)
        self.eye.currentIndexChanged.connect(lambda index: self.state(eye=list(Eye)[index]))
        self.field.valueChanged.connect(lambda field_mm: self.state(field_mm=field_mm))
        for offset in (self.across, self.down):
            offset.valueChanged.connect(self._fovea_typed)
        session.leaving.connect(self._hand_in)
        session.changed.connect(self._refresh)
        self._refresh()

    def state(self, *, is_confirmed: bool = False, **changes: Any) -> None:
        """Save a change to the map's details, which takes a confirmation back."""
        review = self._session.review
        if review.oct and not self._is_refreshing:
            stated = replace(review.oct, is_confirmed=is_confirmed, **changes)
            self._session.edit(replace(review, oct=stated))

    def _hand_in(self) -> None:
        """Commit numbers that are merely typed, as a button or a key for the next photo leaves."""
        for number in (self.field, self.across, self.down):
            number.interpretText()

    def _confirm(self) -> None:
        self._hand_in()
        self.state(is_confirmed=True)

    def _fovea_typed(self) -> None:
        offsets_mm = self.across.value(), self.down.value()
        self.state(fovea=tuple(0.5 + offset / self.field.value() for offset in offsets_mm))

    def _refresh(self) -> None:
        attached = self._session.review.oct
        self.setEnabled(attached is not None)
        if attached is None:
            return
        self._is_refreshing = True
        self._hint.setText(DEVICE_HELP if attached.device else BARE_MAP_HELP)
        self.description.setText(f"Read as: {attached.description}")
        patient, dates = attached.patient, " or ".join(map(str, attached.dates))
        say(self.whose, " · ".join(filter(None, (patient.label if patient else "", dates))))
        self.eye.setCurrentIndex(list(Eye).index(attached.eye) if attached.eye else -1)
        _show(self.field, attached.field_mm)
        for offset, place in zip((self.across, self.down), attached.fovea, strict=True):
            if offset.maximum() != (half_mm := round(attached.field_mm / 2, 2)):
                offset.setRange(-half_mm, half_mm)
            _show(offset, (place - 0.5) * attached.field_mm)
        self.confirm.setEnabled(attached.eye is not None and not attached.is_confirmed)
        self._is_refreshing = False


def _show(box: QDoubleSpinBox, value: float) -> None:
    """Set a box's value if it differs: even the same value would wipe out what is being typed."""
    if box.value() != round(value, box.decimals()):
        box.setValue(value)


class FlatPane(Pane):
    def __init__(self, title: str, cursor: State[Place | None]) -> None:
        super().__init__()
        self.view, self.colour_bar = SceneView(cursor, title), ColourBar()
        self.title, self.readout = ElidedLabel("heading", title), ElidedLabel()
        self.arrange([self.title], self.view, [self.colour_bar, self.readout])
        self.readout.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.read_out("")

    def read_out(self, text: str) -> None:
        """Show the value under the cursor, in the colour bar's place."""
        say(self.readout, text)
        self.colour_bar.setVisible(not text)

    def show_scene(self, scene: Scene | None) -> None:
        self.view.show_scene(scene)
        self.colour_bar.set_scale(scene.scale if scene else None)


class ReliefPane(QWidget):
    def __init__(self, title: str, view: SurfaceView) -> None:
        super().__init__()
        self.view, self.title, self._title = view, ElidedLabel("heading"), title
        self.setLayout(column(self.title, view, spacing=3, grow=view))

    def show_scene(self, scene: Scene | None, exaggeration: float, remark: str = "") -> None:
        self.view.show_scene(scene, exaggeration)
        width = remark or (f"≈ {scene.field_mm:.1f} mm wide" if scene else "")
        self.title.setText(f"{self._title} · {width}" if scene else self._title)


class ErrorTable(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.cells: list[list[QLabel]] = [[label() for _ in COLUMNS] for _ in Sector]
        self.note = label("", "quiet", wrap=True)
        grid = QGridLayout()
        grid.setVerticalSpacing(1)
        grid.setHorizontalSpacing(8)
        headings = [label(text, "quiet") for text in COLUMNS]
        for down, cells in enumerate([headings, *self.cells]):
            for across, cell in enumerate(cells):
                side = Qt.AlignmentFlag.AlignRight if across else Qt.AlignmentFlag.AlignLeft
                cell.setAlignment(side | Qt.AlignmentFlag.AlignBottom)
                grid.addWidget(cell, down, across)
        self.setLayout(column(grid, self.note, None))

    def show_rows(self, rows: list[SectorRow], note: str) -> None:
        for number, cells in enumerate(self.cells):
            for index, cell in enumerate(cells):
                shown = rows[number] if number < len(rows) else None
                cell.setText(shown.cells[index] if shown else "")
                cell.setVisible(shown is not None)
                is_dim = shown and shown.is_dim and COLUMNS[index] == ESTIMATE_COLUMN
                restyle(cell, DIM if is_dim else OUTSIDE if shown and shown.is_outside else "")
        self.note.setText(note)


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
        say(self.verdict, comparison.verdict if comparison else "")
        restyle(self.verdict, OUTSIDE if comparison and comparison.is_far_off else "")
        self.summary.setText(comparison.summary if comparison else "")
        say(self.caution, comparison.caution if comparison else "")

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
