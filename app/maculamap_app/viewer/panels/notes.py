"""Notes on a photo and on a visit, which save themselves. Each reader writes only their own."""

import html
from collections.abc import Iterable

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QGuiApplication, QKeyEvent, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from maculamap.clinic.entries import VisitNote
from maculamap.clinic.visits import Visit
from maculamap.photos.details import isolated
from maculamap_app.ui.widgets import ElidedLabel
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel

SAVE_AFTER_MS = 400


class NoteBox(QPlainTextEdit):
    """The reader's own note, under a line with other readers'."""

    finished = Signal()
    """Esc was pressed."""
    typing = Signal()
    handed_in = Signal(str, str)
    """The text before and after some typing."""

    def __init__(self, name: str, keys: str) -> None:
        super().__init__()
        self._saved = ""
        self.others = ElidedLabel("caution")
        self.others.setParent(self)
        self.others.hide()
        self.setPlaceholderText(f"{name} ({keys})")
        self.setAccessibleName(name)
        self.setTabChangesFocus(True)
        self.setAcceptDrops(False)
        self.document().setDocumentMargin(2)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._pause = QTimer(self, singleShot=True, interval=SAVE_AFTER_MS)
        self._pause.timeout.connect(self._save)
        self.textChanged.connect(self._typed)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.finished.emit()
            return
        self.typing.emit()
        super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._make_room()

    def hand_in(self) -> None:
        if self.hasFocus():
            QGuiApplication.inputMethod().commit()
        if self._pause.isActive():
            self._save()

    def show_notes(self, own: str, others: Iterable[tuple[str, str]]) -> None:
        """Show what is saved, unless there is typing that is not. `others` have their authors."""
        lines = [f"{isolated(author) or 'Unsigned'}: {text}" for author, text in others]
        if (line := " ".join(" · ".join(lines).split())) != self.others.text():
            self.others.setText(line)
            self.others.setToolTip("".join(f"<div>{html.escape(one)}</div>" for one in lines))
            self._make_room()
        if not self._pause.isActive() and own != self._saved:
            self.display(own)

    def display(self, text: str = "") -> None:
        """Show other text. The cursor keeps its place in its own line, wherever that has gone.

        This also clears the box's own undo history, which may hold the last patient's words.
        """
        cursor = self.textCursor()
        own_line, column = cursor.block().text(), cursor.positionInBlock()
        self.setPlainText(text)
        self.moveCursor(QTextCursor.MoveOperation.End)
        block = self.document().lastBlock()
        while block.isValid() and block.text() != own_line:
            block = block.previous()
        if own_line and block.isValid():
            cursor = self.textCursor()
            cursor.setPosition(block.position() + column)
            self.setTextCursor(cursor)
        self._saved = text
        self._pause.stop()

    def _make_room(self) -> None:
        """Other readers' notes stand above the reader's own, or beside it in a low box."""
        line_px, is_shown = self.others.sizeHint().height() + 2, bool(self.others.text())
        is_low = self.height() < 2 * line_px + 6
        beside_px = min(self.others.sizeHint().width() + 8, self.width() * 3 // 5)
        width = beside_px if is_low else self.width()
        self.others.setGeometry(5, 2, width - 8, line_px)
        self.others.setVisible(is_shown)
        self.setViewportMargins(
            width * (is_shown and is_low), line_px * (is_shown and not is_low), 0, 0
        )

    def _typed(self) -> None:
        # Not restarted by each key, so that someone who never pauses is saved all the same.
        if not self._pause.isActive():
            self._pause.start()

    def _save(self) -> None:
        self._pause.stop()
        before, self._saved = self._saved, self.toPlainText()
        self.handed_in.emit(before, self._saved)


class Notes(NoteBox):
    """The note on one photo. It is never read-only, since letters would then reach shortcuts."""

    def __init__(self, session: Session) -> None:
        super().__init__("Note on this eye", "Shift+Enter")
        self._session = session
        self.typing.connect(session.touched)
        self.handed_in.connect(self._write)
        session.leaving.connect(self.hand_in)
        session.opened.connect(self.display)
        session.changed.connect(self._refresh)
        session.edited.connect(self._refresh)
        self._refresh()

    def focusInEvent(self, event: QFocusEvent) -> None:
        # Otherwise the next photo's OCT could take this tab's place in the middle of a word.
        self._session.options.update(beside_oct=False)
        super().focusInEvent(event)

    def _write(self, before: str, after: str) -> None:
        if key := self._session.key:
            self._session.worklist.write_note(key, before, after)

    def _refresh(self) -> None:
        others = dict(self._session.review.notes)
        self.show_notes(others.pop(self._session.worklist.reader, ""), others.items())


class VisitNotes(NoteBox):
    def __init__(self, viewer: ViewerModel) -> None:
        super().__init__("Note on this visit", "Enter; Esc to leave")
        self._viewer = viewer
        self._visit: Visit | None = None
        """The visit whose photos are on screen, though their files may have been replaced."""
        self.typing.connect(viewer.screen.touched)
        self.handed_in.connect(self._write)
        viewer.screen.leaving.connect(self.hand_in)
        viewer.changed.connect(self._refresh)

    def _write(self, before: str, after: str) -> None:
        if visit := self._visit:
            written = self._viewer.worklist.write_visit_note(visit, before, after)
            self._visit = written if self._visit is visit else self._visit

    def _refresh(self) -> None:
        viewer, old = self._viewer, self._visit
        visit = viewer.visits.current
        if viewer.screen.paths and (visit is None or viewer.on_screen.is_outdated):
            visit = old if old and set(old.paths) & set(viewer.screen.paths) else None
        if old and old is not visit and not (visit and visit.continues(old)):
            self.hand_in()
            self.display()
        self.setEnabled(visit is not None)
        self._visit, own = visit, viewer.worklist.own_note(visit) if visit else None
        notes = visit.said(VisitNote) if visit else []
        others = [(one.reader, one.text) for one in notes if one is not own and one.text.strip()]
        standing = visit.standing if visit else []
        reasons = [(one.reader, one.reason) for one in standing if one.reason]
        self.show_notes(own.text if own else "", reasons + others)
