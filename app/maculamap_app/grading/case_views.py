"""A case as graders see it. It is given pictures alone, so it cannot name a model or an arm."""

import math
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QBoxLayout, QWidget

from maculamap.estimate.readings import Reading, format_um
from maculamap.geometry.shapes import Place, Square
from maculamap.studies.questions import Protocol
from maculamap.studies.records import Brief
from maculamap.studies.showings import JUDGED, TRUTH, Findings, Showing
from maculamap.thickness.colours import COLOUR_BLIND_SAFE, OCT_COLOURS, THICKNESS_SCALES
from maculamap.thickness.profiles import value_at
from maculamap.thickness.surface import DEFAULT_EXAGGERATION
from maculamap_app.drawing.canvas import Canvas
from maculamap_app.drawing.marks import Mark, draw_legend, draw_marks, marks_of
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.scenes import STAMP, Scene
from maculamap_app.drawing.summary import Summary, summary_of_signs
from maculamap_app.drawing.surface import Camera
from maculamap_app.ui.opengl import OpenGLSupport
from maculamap_app.ui.state import State
from maculamap_app.ui.views.adjusted_photo import AdjustedPhoto, Adjustment
from maculamap_app.ui.views.flat_view import FlatView, rect_of
from maculamap_app.ui.views.scene_view import ColourBar, SceneView
from maculamap_app.ui.views.summary_view import SummaryView
from maculamap_app.ui.views.surface_view import SurfaceView
from maculamap_app.ui.widgets import ElidedLabel, column, label, page_of, row, slider

JUDGED_TITLES = {
    Protocol.PAPER: "Reconstruction",
    Protocol.MASKED: "Map to judge",
    Protocol.THICKENING: "Estimated thickness",
}


class CasePhoto(FlatView):
    """The photo's view, in its full-size pixels."""

    def __init__(self, cursor: State[Place | None]) -> None:
        super().__init__(cursor, "Photo", (255, 255, 255, 130))
        self.adjustment = State(Adjustment(), self)
        self.pixels = AdjustedPhoto(self.picture, self.adjustment, self)
        self.marks: list[Mark] = []
        self._crop: Square | None = None
        self.box.sigRangeChanged.connect(self._zoomed)

    @property
    def crop_in_view(self) -> Square | None:
        return self._crop

    def show_photo(self, showing: Showing | None) -> None:
        self._crop = showing.crop if showing else None
        self.pixels.show(None)
        if showing:
            # In this order, so that the last case's zoom does not ask for this one's detail.
            self.set_home(rect_of(showing.photo.central_square))
            self.pixels.show(showing.photo)
            self._zoomed()

    def show_marks(self, marks: list[Mark]) -> None:
        self.marks = marks
        self.viewport().update()

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:  # noqa: N802
        if self._crop:
            canvas = Canvas(painter, SCREEN)
            on_screen = self.box.mapViewToScene(rect_of(self._crop)).boundingRect()
            draw_marks(canvas, on_screen, self.marks)
            draw_legend(canvas, QPointF(0, self.viewport().height()), self.marks)

    def _zoomed(self) -> None:
        if self.isVisible() and self.box.width():
            screen_px = self.box.width() * self.devicePixelRatioF()
            self.pixels.zoomed_to(self.box.viewRect().width() / screen_px)


@dataclass(frozen=True)
class Aids:
    """How a grader likes to look. It holds from one case to the next."""

    red_free: bool = False
    grid: bool = True
    macula: bool = False
    signs: bool = True
    safe_colours: bool = False


class MapColumn(QWidget):
    """One map, flat and in 3D, with its thickness under the cursor."""

    def __init__(
        self, title: str, opengl: OpenGLSupport, camera: State[Camera], cursor: State[Place | None]
    ) -> None:
        super().__init__()
        self.flat, self.surface = SceneView(cursor, title), SurfaceView(opengl, camera, cursor)
        self.reading = ElidedLabel()
        self._cursor = cursor
        self._findings: Findings | None = None
        layout = column(row(label(title, "heading"), None, self.reading), spacing=4)
        layout.addWidget(self.flat, 4)
        layout.addWidget(self.surface, 3)
        self.setLayout(layout)
        cursor.changed.connect(self._read)

    def show_scene(self, scene: Scene | None, findings: Findings | None) -> None:
        self._findings = findings
        self.flat.show_scene(scene)
        self.surface.show_scene(scene, DEFAULT_EXAGGERATION)
        self._read()

    def _read(self) -> None:
        scene, place, text = self.flat.shown, self._cursor.value, ""
        if scene and place and not math.isnan(value_um := scene.value_at(place)):
            text = f"{format_um(value_um)} µm"
            if found := self._findings:
                low, high = (value_at(end, place) for end in (found.low_um, found.high_um))
                text = Reading(value_um, low, high).text
        self.reading.setText(text)


class CaseViews(QWidget):
    def __init__(self, brief: Brief, opengl: OpenGLSupport) -> None:
        super().__init__()
        self.aids = State(Aids(), self)
        self.showing: Showing | None = None
        self._scale = next((s for s in THICKNESS_SCALES if s.name == brief.colours), OCT_COLOURS)
        cursor: State[Place | None] = State(None, self)
        self._camera = State(Camera(), self)
        titles = {TRUTH: "OCT, as measured"} if brief.has_truth else {}
        titles[JUDGED] = JUDGED_TITLES[brief.protocol]
        self.photo = CasePhoto(cursor)
        self.maps = {
            n: MapColumn(title, opengl, self._camera, cursor) for n, title in titles.items()
        }
        self.findings, self.colour_bar = SummaryView(), ColourBar()
        self._scale_note = label("", "quiet")
        columns = row(spacing=8)
        for one in self.maps.values():
            columns.addWidget(one, 1)
        foot = row(self.colour_bar, self._scale_note, grow=self.colour_bar, spacing=12)
        self._beside = page_of(column(self.findings, columns, foot, grow=columns, spacing=4))
        layout = row(spacing=8)
        layout.addLayout(column(self._photo_bar(), self.photo, spacing=4), 10)
        layout.addWidget(self._beside, 13 if brief.has_truth else 8)
        self.setLayout(layout)
        self._drawn = Aids()
        self.aids.changed.connect(self._apply_aids)

    def show_case(self, showing: Showing | None) -> None:
        self.showing = showing
        findings = showing.findings if showing else None
        self._beside.setVisible(bool(showing and showing.maps_um))
        self.findings.setVisible(findings is not None)
        if findings:
            self.findings.show_summary(_summary(findings))
        self.photo.show_photo(showing)
        for one in self.maps.values():
            one.flat.fit()
        self._show_maps()
        self._frame_photo()
        self._apply_aids()

    def _photo_bar(self) -> QBoxLayout:
        def adjust(field: str, value: int) -> None:
            self.photo.adjustment.update(**{field: value})

        bar = row(label("Photo", "heading"), None)
        for name in ("Brightness", "Contrast"):
            control = slider(name, -100, 100, 0, partial(adjust, name.lower()))
            control.setFixedWidth(80)
            bar.addWidget(label(name, "quiet"))
            bar.addWidget(control)
        return bar

    def _apply_aids(self) -> None:
        aids, showing, before = self.aids.value, self.showing, self._drawn
        self._drawn = aids
        self.photo.adjustment.update(red_free=aids.red_free)
        findings = showing.findings if showing and aids.signs else None
        self.photo.show_marks(marks_of(findings.signs) if findings else [])
        for view in (self.photo, *(one.flat for one in self.maps.values())):
            view.draw_grid(showing.grid if showing and aids.grid else None)
        if aids.safe_colours != before.safe_colours:
            self._show_maps()
        if aids.macula != before.macula:
            self._frame_photo()

    def _frame_photo(self) -> None:
        if showing := self.showing:
            square = showing.crop if self.aids.value.macula else showing.photo.central_square
            self.photo.set_home(rect_of(square))

    def _show_maps(self) -> None:
        showing = self.showing
        scale = COLOUR_BLIND_SAFE if self.aids.value.safe_colours else self._scale
        self.colour_bar.set_scale(scale)
        for name, view in self.maps.items():
            if showing is None or name not in showing.maps_um:
                view.show_scene(None, None)
                continue
            map_um, findings, mm = showing.maps_um[name], showing.findings, showing.grid.field_mm
            eye = showing.pictured_eye
            hatched, stamp = (findings.hatched, STAMP) if findings else (None, "")
            scene = Scene("", "", map_um, map_um, scale, mm, eye, (), hatched=hatched, stamp=stamp)
            view.show_scene(scene, findings)
            self._scale_note.setText(f"≈ {mm:.0f} mm wide, height ×{DEFAULT_EXAGGERATION}")


def _summary(findings: Findings) -> Summary:
    """The viewer's sentences, after the central reading that its bullseye would give."""
    summary = summary_of_signs(findings.signs, findings.rise_um, findings.hatched_share)
    if findings.centre is None:
        return summary
    centre = f"Centre {findings.centre.text}: go by this 90% interval."
    return replace(summary, figures=f"{centre} {summary.figures}")
