"""Open the stage and its playlists from the viewer."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from maculamap.clinic.playlists import Playlist, Slide
from maculamap.thickness.illustrations import illustrations
from maculamap_app.viewer.state.shared import Shared
from maculamap_app.viewer.widgets import tell

if TYPE_CHECKING:
    from maculamap_app.viewer.stage.stage import Stage


class Presenter:
    def __init__(self, shared: Shared, window: QWidget) -> None:
        self.stage: Stage | None = None
        self._shared, self._window = shared, window

    def present_photos(self, paths: Sequence[Path]) -> None:
        self.present(Playlist(tuple(Slide("photo", str(path)) for path in paths)))

    def present_illustrations(self) -> None:
        self.present(Playlist(tuple(Slide("illustration", title) for title in illustrations())))

    def edit_playlists(self, photos: Sequence[Path]) -> None:
        from maculamap_app.viewer.stage.playlist_dialog import PlaylistDialog

        dialog = PlaylistDialog(self._shared.store, photos, self._window)
        dialog.start.connect(self.present)
        dialog.open()

    def present(self, playlist: Playlist) -> None:
        if not self._shared.graphics.is_available:
            tell(self._window, self._shared.graphics.message)
            return
        if self.stage is None:
            from maculamap_app.viewer.stage.stage import Stage

            self.stage = Stage(self._shared, self._window)
        self.stage.present(playlist)
