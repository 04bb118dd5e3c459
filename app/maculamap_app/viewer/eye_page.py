"""The main screen: one eye as photo, map and surface, over a strip of network stages."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from maculamap_app.ui.widgets import LazyWidget, column, page_of, row
from maculamap_app.viewer.panels.decision_bar import FindingsButton
from maculamap_app.viewer.panels.header import Banner, EyeButton, PatientHeader
from maculamap_app.viewer.panels.notes import Notes
from maculamap_app.viewer.panels.stages import StagesPanel, Strip
from maculamap_app.viewer.state.options import Tab
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.views.map_pane import MapPane, SectorsPanel
from maculamap_app.viewer.views.photo_pane import AdjustmentPanel, PhotoPane
from maculamap_app.viewer.views.surface_pane import SectionPanel, SurfacePane

if TYPE_CHECKING:
    from maculamap_app.viewer.oct.page import OctPage

VIEWS_OVER_STRIP = 5
TAB_TITLES = {
    Tab.SURFACE: "3D",
    Tab.SECTORS: "Sectors",
    Tab.SECTION: "Section",
    Tab.NOTES: "Notes",
    Tab.ADJUSTMENTS: "Display",
    Tab.STAGES: "Stages",
}


class EyePage(QWidget):
    def __init__(self, session: Session, viewer: ViewerModel) -> None:
        super().__init__()
        self.session = session
        self.eye, self.banner = EyeButton(session), Banner(session)
        self.identity = PatientHeader([session], self.eye)
        self.findings = FindingsButton(viewer, session)
        self.photo, self.map = PhotoPane(session, viewer), MapPane(session, viewer)
        self.surface = SurfacePane(session, viewer)
        self.strip = Strip(session)
        self.sectors = SectorsPanel(session)
        self.section = LazyWidget(partial(SectionPanel, session, viewer))
        self.stages = StagesPanel(session, viewer)
        self.notes = Notes(session)
        self.adjustments = AdjustmentPanel(viewer.adjustment)
        panels: dict[Tab, QWidget] = {
            Tab.SURFACE: self.surface,
            Tab.SECTORS: self.sectors,
            Tab.SECTION: self.section,
            Tab.NOTES: self.notes,
            Tab.ADJUSTMENTS: self.adjustments,
            Tab.STAGES: self.stages,
        }
        self.tabs = QTabWidget(usesScrollButtons=False)
        self.tabs.setStyleSheet("QTabWidget::tab-bar { alignment: right }")
        for tab in Tab:
            page = page_of(column(panels[tab]))
            page.setContentsMargins(0, 2, 0, 0)
            self.tabs.addTab(page, TAB_TITLES[tab])
        self.tabs.currentChanged.connect(self._show_what_the_tab_needs)
        self.views = QSplitter(childrenCollapsible=False, handleWidth=10)
        for part in (self.photo, self.map, self.tabs):
            self.views.addWidget(part)
        self.views.setSizes([1000, 1000, 1000])
        self.top_bar = row(self.identity, spacing=4, grow=self.identity)
        usual = column(spacing=4)
        usual.addWidget(self.views, VIEWS_OVER_STRIP)
        usual.addWidget(self.strip, 1)
        self._usual, self.oct = page_of(usual), LazyWidget(partial(_oct_page, session, viewer))
        self.oct.hide()
        said = row(self.banner, self.findings, grow=self.banner)
        body = column(self._usual, self.oct)
        self.setLayout(column(self.top_bar, said, body, spacing=4, grow=body))
        # A photo that the reader is to judge is never behind the stages.
        session.opened.connect(self.leave_stages)
        viewer.changed.connect(lambda: self.identity.name_visit(viewer.visits.current))
        session.changed.connect(self._flag_notes)
        session.changed.connect(self._choose_body)

    def open_tab(self, tab: Tab) -> None:
        """Show a tab, with the keyboard's focus on what it lets the user change."""
        self.session.options.update(beside_oct=False)
        self.tabs.setCurrentIndex(list(Tab).index(tab))
        if tab is Tab.NOTES:
            self.notes.setFocus()
        elif tab is Tab.ADJUSTMENTS:
            self.adjustments.brightness.setFocus()
        elif tab is Tab.SURFACE:
            self.surface.view.setFocus()
        elif tab is Tab.STAGES and self.stages.columns:
            self.stages.columns[0].surface.setFocus()
        else:
            self.map.view.setFocus()

    def leave_stages(self) -> None:
        """Bring back the photo and the map, if the stages have taken their place."""
        if self.photo.isHidden():
            self.tabs.setCurrentIndex(0)

    def _choose_body(self) -> None:
        shows_oct = self.session.shows_oct
        leaving, coming = (self._usual, self.oct) if shows_oct else (self.oct, self._usual)
        had_focus = leaving.isVisible() and leaving.isAncestorOf(
            self.window().focusWidget() or self
        )
        # One goes before the other comes, or the window would grow to hold both.
        leaving.hide()
        coming.show()
        if had_focus:
            (self.oct.content.estimated if shows_oct else self.map).view.setFocus()

    def _show_what_the_tab_needs(self, index: int) -> None:
        tab = list(Tab)[index]
        is_sectors = tab is Tab.SECTORS
        self.session.options.update(grid=is_sectors, sectors=is_sectors, section=tab is Tab.SECTION)
        for part in (self.photo, self.map, self.strip):
            part.setHidden(tab is Tab.STAGES)

    def _flag_notes(self) -> None:
        index = list(Tab).index(Tab.NOTES)
        title = TAB_TITLES[Tab.NOTES] + " •" * bool(self.session.review.notes)
        if self.tabs.tabText(index) != title:
            self.tabs.setTabText(index, title)


def _oct_page(session: Session, viewer: ViewerModel) -> "OctPage":
    from maculamap_app.viewer.oct.page import OctPage

    return OctPage(session, viewer)
