"""What the menus do, where that takes more than a line."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication, QMessageBox

from maculamap.clinic.catalogue import dataset_around
from maculamap.clinic.examination import Examination
from maculamap.geometry.laterality import Eye
from maculamap.photos.details import Patient
from maculamap_app.exports.formats import ExportFormat
from maculamap_app.viewer.dialogs import PatientDialog, PatternDialog, ask_for_files, ask_for_folder
from maculamap_app.viewer.eye_page import EyePage
from maculamap_app.viewer.state.options import Tool
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.widgets import message_box, tell

if TYPE_CHECKING:
    from maculamap_app.viewer.comparison import Side
    from maculamap_app.viewer.oct.attaching import Attaching
    from maculamap_app.viewer.oct.page import OctPage
    from maculamap_app.viewer.window import Window

NOT_ONE_PATIENT = (
    "A report of two photos needs the right and the left eye of one identified patient."
)


class Commands:
    def __init__(self, window: "Window") -> None:
        self._window = window

    @property
    def page(self) -> "EyePage | Side":
        """In a comparison, the side that has the keyboard's focus, or else the first."""
        comparison, focus = self._window.comparison, QApplication.focusWidget()
        if comparison is None or not self._window.is_comparing:
            return self._window.page
        return next(
            (s for s in comparison.sides if focus and s.isAncestorOf(focus)), comparison.sides[0]
        )

    @property
    def session(self) -> Session:
        return self.page.session

    @cached_property
    def attaching(self) -> "Attaching":
        from maculamap_app.viewer.oct.attaching import Attaching

        return Attaching(self._window.session, self._window)

    @property
    def _board(self) -> "OctPage | None":
        """If it is on screen."""
        page = self._window.page
        return page.oct.content if page.oct.isVisible() else None

    def open_photos(self) -> None:
        ask_for_files(self._window, "Open photos", self._window.open)

    def open_folder(self) -> None:
        ask_for_folder(self._window, "Open a folder", lambda folder: self._window.open([folder]))

    def open_model(self) -> None:
        ask_for_folder(self._window, "Choose a model's folder", self._window.shared.models.choose)

    def cut_pages(self) -> None:
        from maculamap_app.datasets.cut_window import ask_for_pages

        ask_for_pages(self._window)

    def use_tool(self, tool: Tool) -> None:
        self._window.shared.options.update(tool=tool, beside_oct=False)
        self.page.photo.view.setFocus()

    def reset_crop(self, *, whole: bool) -> None:
        self.session.correct(crop=None, fovea=None, disc=None, whole=whole)

    def set_eye(self, eye: Eye) -> None:
        self.session.correct(eye=eye)

    def focus_map(self) -> None:
        board = self._board
        (board.estimated if board else self.page.map).view.setFocus()

    def focus_surface(self) -> None:
        board = self._board
        if view := (board.reliefs[0] if board else self.page.surface).host.view:
            view.setFocus()

    def edit_patient(self) -> None:
        session = self.session
        examination = session.settled()

        def typed(patient: Patient | None) -> None:
            if examination and session.path == examination.path:
                is_the_files = patient == examination.photo.details.patient
                session.edit(replace(session.review, patient=None if is_the_files else patient))

        PatientDialog(examination.patient if examination else None, typed, self._window)

    def show_or_attach_oct(self) -> None:
        session = self._window.session
        if session.review.oct:
            session.options.toggle("beside_oct")
        elif self.has_partner():
            self.attaching.attach_partner()
        else:
            self.attaching.ask()

    def has_partner(self) -> bool:
        path = self._window.session.path
        return path is not None and dataset_around(path) is not None

    def remove_oct(self) -> None:
        self.session.edit(replace(self.session.review, oct=None))

    def edit_pattern(self) -> None:
        pattern = self._window.shared.pattern
        PatternDialog(pattern.value.text, self.session.path, pattern.set, self._window)

    def delete_review(self) -> None:
        box = message_box(
            self._window, "Delete this photo's saved crop, eye, patient, notes and OCT map?"
        )
        box.addButton("Delete", QMessageBox.ButtonRole.AcceptRole)
        box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
        box.accepted.connect(self.session.delete_review)
        box.open()

    def export(self, export: ExportFormat) -> None:
        if examinations := self._for_export(both_eyes=export.takes_both_eyes):
            self._window.exporter.export(export, examinations)

    def print_report(self) -> None:
        if examinations := self._for_export(both_eyes=True):
            self._window.exporter.print_report(examinations)

    def save_map_view(self) -> None:
        if board := self._board:
            self._save_board(board)
        elif scene := self.session.scene:
            view = self.page.map.view.grab().toImage()
            self._window.exporter.save_view(view, scene, f"≈ {scene.field_mm:.1f} mm wide")

    def save_surface_view(self) -> None:
        surface = self.page.surface
        if board := self._board:
            self._save_board(board)
        elif surface.host.view is None:
            tell(self._window, self._window.shared.graphics.message)
        elif scene := surface.scene:
            caption = (
                f"≈ {scene.field_mm:.1f} mm wide · {surface.stated_height.text()} · on a flat base"
            )
            self._window.exporter.save_view(surface.host.view.grab().toImage(), scene, caption)

    def save_turntable(self) -> None:
        if scene := self.page.surface.scene:
            self._window.exporter.save_turntable(scene)

    def chosen_photos(self) -> list[Path]:
        """Several selected photos, or else those on screen."""
        for session in self._window.sessions:
            session.leaving.emit()
        selected = self._window.photos.selected
        return selected if len(selected) > 1 else [s.path for s in self._window.sessions if s.path]

    def _save_board(self, board: "OctPage") -> None:
        """Whole, so that each map keeps its label."""
        if board.beside and (scene := board.beside.estimated):
            titled = replace(scene, title=board.beside.title, scale=None)
            exporter = self._window.exporter
            exporter.save_view(
                board.picture(anonymous=exporter.anonymous), titled, "Surfaces are on a flat base"
            )

    def _for_export(self, *, both_eyes: bool) -> list[Examination]:
        comparison = self._window.comparison
        if comparison and self._window.is_comparing and both_eyes:
            examinations = comparison.examinations()
            if not comparison.pairing.can_share_a_report:
                tell(self._window, NOT_ONE_PATIENT)
                return []
        else:
            examinations = list(filter(None, [self.session.settled()]))
        if refusal := next((one.refusal for one in examinations if one.refusal), None):
            tell(self._window, refusal)
            return []
        return examinations
