"""The main screen: one eye as photo, map and surface, with the details in tabs below."""

from functools import partial

from PySide6.QtWidgets import QSizePolicy, QSplitter, QTabWidget, QWidget

from maculamap_app.viewer.panels.adjustments import AdjustmentPanel
from maculamap_app.viewer.panels.cross_section import CrossSection
from maculamap_app.viewer.panels.header import Banner, Identity
from maculamap_app.viewer.panels.notes import Notes
from maculamap_app.viewer.panels.sectors import SectorTable
from maculamap_app.viewer.panels.strip import Strip
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.shared import Shared
from maculamap_app.viewer.views.map_pane import MapPane
from maculamap_app.viewer.views.photo_pane import PhotoPane
from maculamap_app.viewer.views.surface_pane import SurfacePane
from maculamap_app.viewer.widgets import Lazy, column, page_of, row

TABS_HEIGHT = 176
VIEWS_STRETCH, TABS_STRETCH = 11, 4


class EyePage(QWidget):
    def __init__(self, session: Session, shared: Shared) -> None:
        super().__init__()
        self.session = session
        self.identity, self.banner = Identity(session), Banner(session)
        self.photo, self.map = PhotoPane(session, shared), MapPane(session, shared)
        self.surface = SurfacePane(session, shared)
        self.views = QSplitter(childrenCollapsible=False, handleWidth=10)
        for pane in (self.photo, self.map, self.surface):
            self.views.addWidget(pane)
        self.views.setSizes([1000, 1000, 1000])

        self.strip = Strip(session)
        self.sectors = Lazy(partial(SectorTable, session))
        self.section = Lazy(partial(CrossSection, session, shared.section))
        self.notes = Lazy(partial(Notes, session))
        self.adjustments = Lazy(partial(AdjustmentPanel, shared.adjustment))
        self.panels: dict[str, QWidget] = {
            "Network stages": self.strip,
            "Sectors": self.sectors,
            "Cross-section": self.section,
            "Notes": self.notes,
            "Photo display": self.adjustments,
        }
        self.tabs = QTabWidget()
        self.tabs.setMinimumHeight(TABS_HEIGHT)
        self.tabs.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        for title, panel in self.panels.items():
            page = page_of(column(panel))
            page.setContentsMargins(0, 6, 0, 0)
            self.tabs.addTab(page, title)
        self.tabs.currentChanged.connect(self._show_what_the_tab_needs)
        self.top_bar = row(self.identity, grow=self.identity)
        layout = column(self.top_bar, self.banner, spacing=4)
        layout.addWidget(self.views, VIEWS_STRETCH)
        layout.addWidget(self.tabs, TABS_STRETCH)
        self.setLayout(layout)
        session.changed.connect(self._flag_notes)

    def open_tab(self, index: int) -> None:
        """With the keyboard's focus on what that tab lets the user change."""
        self.tabs.setCurrentIndex(index)
        panel = list(self.panels.values())[index]
        if panel is self.notes:
            self.notes.content.setFocus()
        elif panel is self.adjustments:
            self.adjustments.content.brightness.setFocus()
        else:
            self.map.view.setFocus()

    def _show_what_the_tab_needs(self, index: int) -> None:
        panel = list(self.panels.values())[index]
        self.session.options.update(grid=panel is self.sectors, section=panel is self.section)

    def _flag_notes(self) -> None:
        index, title = (
            list(self.panels).index("Notes"),
            "Notes •" if self.session.review.notes else "Notes",
        )
        if self.tabs.tabText(index) != title:
            self.tabs.setTabText(index, title)
