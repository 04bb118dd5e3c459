"""The bar above the views that says why a review is not as it should be, and offers the way out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtWidgets import QWidget

from maculamap.clinic.keys import ReviewKey
from maculamap.clinic.records import Record
from maculamap.clinic.store import StoreFault
from maculamap.clinic.visit_text import day_text
from maculamap.files import printable
from maculamap.photos.details import Patient, isolated
from maculamap_app.drawing.canvas import legible
from maculamap_app.drawing.palette import SELECTED
from maculamap_app.ui.widgets import button, column, label, page_of, row
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel

EXCERPT_CHARACTERS = 80
PHOTOS_LEFT = (
    "These photos were referred, and have since been deleted, replaced or given to another "
    "patient. The referral stays with this patient unless you withdraw it."
)
UNDATED = (
    "These photos state no date. They are one visit because their files were written to one "
    "folder on one day; if they are not, give them their dates with Edit > Date."
)


@dataclass(frozen=True)
class Notice:
    text: str
    subject: object = None
    """What the choices act on."""
    choices: dict[str, Callable[[], object]] = field(default_factory=dict, compare=False)


class NoticeBar(QWidget):
    """It is no dialog, so that it never takes the keyboard from someone who is typing."""

    def __init__(self, viewer: ViewerModel) -> None:
        super().__init__()
        self.notices: list[Notice] = []
        self._viewer = viewer
        self._lines: list[QWidget] = []
        self._column = column(spacing=4)
        self.setLayout(self._column)
        self.setStyleSheet(f"#notice {{ background: {SELECTED}; border-radius: 4px; }}")
        viewer.changed.connect(self._refresh)
        self.hide()
        self._refresh()

    @property
    def text(self) -> str:
        return "\n".join(notice.text for notice in self.notices)

    def _refresh(self) -> None:
        notices = list(_notices(self._viewer))
        if notices == self.notices:
            return
        for line in self._lines:
            line.hide()
            line.deleteLater()
        self.notices, self._lines = notices, [_line(notice) for notice in notices]
        for line in self._lines:
            self._column.addWidget(line)
        self.setVisible(bool(notices))


def _line(notice: Notice) -> QWidget:
    text = label(legible(notice.text), wrap=True)
    buttons = (button(caption, act, raised=True) for caption, act in notice.choices.items())
    line = page_of(row(text, *buttons, grow=text), margin=6)
    line.setObjectName("notice")
    return line


def _notices(viewer: ViewerModel) -> Iterator[Notice]:
    yield from _store_notices(viewer)
    yield from _visit_notices(viewer)
    for session in viewer.sessions:
        if session.path is None or session.key is None:
            continue
        name = isolated(printable(session.path.name))
        if session.is_replaced:
            text = (
                f"{name} has been replaced on the disk. "
                "This is what it held before, and your notes stay with that."
            )
            yield Notice(text, session, {"Open the new file": session.reopen})
        for offer in session.found.offers[:1]:
            choices: dict[str, Callable[[], object]] = {
                "Use it here": partial(_answer, session, offer, take=True),
                "Keep them apart": partial(_answer, session, offer, take=False),
            }
            yield Notice(_question(name, offer, session.key), (session, offer), choices)


def _visit_notices(viewer: ViewerModel) -> Iterator[Notice]:
    if not (viewer.shows_visit and (visit := viewer.visits.current)):
        return
    who = visit.patient.full_label if visit.patient else visit.label
    if not visit.photos:
        files = ", ".join(map(isolated, visit.file_names))
        yield Notice(f"{who} · {day_text(visit)} · {files}. {PHOTOS_LEFT}")
    for other in visit.namesakes[:1]:
        choices: dict[str, Callable[[], object]] = {
            caption: partial(_identify, viewer, other, is_same=is_same)
            for caption, is_same in (("One person", True), ("Two people", False))
        }
        yield Notice(f"This ID also stands for {other.full_label}. Is that {who}?", other, choices)
    if not visit.day and not visit.readings and len(visit.photos) > len(visit.by_eye):
        yield Notice(UNDATED)


def _identify(viewer: ViewerModel, other: Patient, *, is_same: bool) -> None:
    if visit := viewer.visits.current:
        viewer.worklist.identify(visit, other, is_same=is_same)


def _store_notices(viewer: ViewerModel) -> Iterator[Notice]:
    store, read_error = viewer.store, viewer.worklist.read_error
    if not (error := read_error or store.save_error):
        return
    sentences = [str(error)]
    if read_error:
        sentences.append("Saved notes and corrections may be missing here.")
    if store.unsaved.in_memory:
        sentences.append("Your changes are not saved yet: keep this window open until they are.")
    else:
        sentences.append("Your changes are kept, even if you quit, and are added later.")
    is_lasting = error.id == StoreFault.LASTING
    way_out: dict[str, Callable[[], object]] = {"Set the file aside": viewer.set_store_aside}
    yield Notice(" ".join(sentences), choices=way_out if is_lasting else {})


def _question(name: str, offer: Record, key: ReviewKey) -> str:
    notes = " ".join(" ".join(offer.review.notes.values()).split())
    excerpt = notes[:EXCERPT_CHARACTERS] + "…" * (len(notes) > EXCERPT_CHARACTERS)
    quoted = f": “{isolated(excerpt)}”" if notes else "."
    if offer.is_draft:
        return f"A note was typed for {name} before the file last changed{quoted}"
    patient = offer.patient or offer.review.patient
    owner = f"under {patient.full_label}" if patient else "under no patient"
    if not offer.is_of(key):
        return f"{name} once held another picture, which has a review {owner}{quoted}"
    return f"The photo in {name} also has a review {owner}{quoted}"


def _answer(session: Session, offer: Record, *, take: bool) -> None:
    session.leaving.emit()
    if session.key:
        session.worklist.answer(session.key, offer, take=take)
