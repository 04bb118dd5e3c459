"""Notes on the photo, which save themselves."""

from dataclasses import replace

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPlainTextEdit

from maculamap_app.viewer.state.session import Session

SAVE_AFTER_MS = 400


class Notes(QPlainTextEdit):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._photo: object = None
        self.setPlaceholderText(
            "Notes on this photo. They save themselves, and appear on the report."
        )
        self.setTabChangesFocus(True)
        self.setAcceptDrops(False)
        self._pause = QTimer(self, singleShot=True, interval=SAVE_AFTER_MS)
        self._pause.timeout.connect(self._save)
        self.textChanged.connect(self._typed)
        session.leaving.connect(self._hand_in)
        session.changed.connect(self._refresh)
        self._refresh()

    def _typed(self) -> None:
        # Not restarted by each key, so that someone who never pauses is saved all the same.
        if not self._pause.isActive():
            self._pause.start()

    def _hand_in(self) -> None:
        if self._pause.isActive():
            self._pause.stop()
            self._save()

    def _save(self) -> None:
        self._session.edit(replace(self._session.review, notes=self.toPlainText()))

    def _refresh(self) -> None:
        examination = self._session.examination
        photo, notes = examination and examination.photo, self._session.review.notes
        self.setReadOnly(examination is None)
        is_outdated = not self._pause.isActive() and notes != self.toPlainText()
        if photo is not self._photo or is_outdated:
            self._photo = photo
            self.setPlainText(notes)
            self._pause.stop()
