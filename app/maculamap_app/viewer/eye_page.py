"""The main screen: one eye as photo, map and surface, with the details in tabs below."""

from functools import partial
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from maculamap_app.viewer.oct.page import OctPage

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
        usual = column(spacing=4)
        usual.addWidget(self.views, VIEWS_STRETCH)
        usual.addWidget(self.tabs, TABS_STRETCH)
        self._usual, self.oct = page_of(usual), Lazy(partial(_oct_page, session, shared))
        self.oct.hide()
        body = column(self._usual, self.oct)
        self.setLayout(column(self.top_bar, self.banner, body, spacing=4, grow=body))
        session.changed.connect(self._flag_notes)
        session.changed.connect(self._choose_body)

    @property
    def shows_oct(self) -> bool:
        return not self.oct.isHidden()

    def leave_oct(self) -> None:
        self.session.options.update(beside_oct=False)

    def open_tab(self, index: int) -> None:
        """With the keyboard's focus on what that tab lets the user change."""
        self.leave_oct()
        self.tabs.setCurrentIndex(index)
        panel = list(self.panels.values())[index]
        if panel is self.notes:
            self.notes.content.setFocus()
        elif panel is self.adjustments:
            self.adjustments.content.brightness.setFocus()
        else:
            self.map.view.setFocus()

    def _choose_body(self) -> None:
        """While a photo loads, the body stays as it is, so that stepping does not flicker."""
        session = self.session
        is_loading = session.examination is None and not session.is_settled
        has_oct = self.shows_oct if is_loading else session.review.oct is not None
        shows_oct = has_oct and session.options.value.beside_oct
        # One goes before the other comes, or the window would grow to hold both.
        (self._usual if shows_oct else self.oct).hide()
        (self.oct if shows_oct else self._usual).show()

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


def _oct_page(session: Session, shared: Shared) -> "OctPage":
    from maculamap_app.viewer.oct.page import OctPage

    return OctPage(session, shared)
