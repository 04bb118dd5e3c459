"""The dialogs of the record: who reads, why they decided so, and what was said before."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress

from PySide6.QtCore import QDir
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QComboBox, QLineEdit, QTextBrowser, QWidget

from maculamap.clinic import visit_text
from maculamap.clinic.entries import BY_URGENCY, DecisionKind, Entry
from maculamap.clinic.keys import share_reviews
from maculamap.clinic.review import Attachment
from maculamap.clinic.store import Store
from maculamap.clinic.visits import Visit
from maculamap.errors import StoreError
from maculamap.photos.details import isolated
from maculamap.thickness.etdrs import Sector, sector_means
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.ui.dialogs import Buttons, Dialog, resize_within_screen
from maculamap_app.ui.widgets import label
from maculamap_app.viewer.state.viewer_model import ViewerModel

NAME_CHARACTERS, REASON_CHARACTERS = 80, 200
ABOUT_READER = "Each decision is recorded with your name and the time, and reports carry both."
ABOUT_URGENT = "An urgent referral is for the same day. It heads the list and the referral list."
ABOUT_SETTLING = "Your decision will stand in place of these, which stay on record."


class ReaderDialog(Dialog):
    def __init__(self, viewer: ViewerModel, parent: QWidget) -> None:
        super().__init__("Who is reading?", parent)
        self.name = QLineEdit(
            viewer.worklist.reader or QDir.home().dirName(), maxLength=NAME_CHARACTERS
        )
        self.name.selectAll()
        self.form.addRow(label(ABOUT_READER, wrap=True))
        self.form.addRow("Your &name", self.name)
        self.setMinimumWidth(420)
        self.accepted.connect(lambda: viewer.name_reader(" ".join(self.name.text().split())))
        self.finish()
        self.require(self.name, _has_a_letter)
        self.name.setFocus()


def _has_a_letter(text: str) -> bool:
    return any(map(str.isalpha, text))


def as_reader(viewer: ViewerModel, parent: QWidget, then: Callable[[], object]) -> None:
    """Do something that needs a signature, after asking for the reader's name if there is none."""
    if viewer.worklist.reader:
        then()
    else:
        ReaderDialog(viewer, parent).accepted.connect(then)


class ReasonDialog(Dialog):
    """Asks why a referral is urgent; or without a kind, for the decision that settles a visit."""

    def __init__(
        self,
        visit: Visit,
        kind: DecisionKind | None,
        then: Callable[[DecisionKind, str], object],
        parent: QWidget,
    ) -> None:
        super().__init__(kind.label if kind else "Settle the decision", parent)
        self.kind, self.reason = QComboBox(), QLineEdit(maxLength=REASON_CHARACTERS)
        self.kind.addItems([one.label for one in BY_URGENCY])
        self.kind.setCurrentText((kind or (visit.decision or visit.readings[-1]).kind).label)
        said = (f"{one.signature}: {visit_text.reading_text(one)}" for one in visit.standing)
        lines = [ABOUT_URGENT] if kind else [ABOUT_SETTLING, *said]
        self.form.addRow(label("\n".join([visit.label, *lines]), wrap=True))
        self.form.addRow("&Decision", self.kind)
        self.form.setRowVisible(self.kind, kind is None)
        self.form.addRow("&Reason", self.reason)
        self.setMinimumWidth(520)
        self.accepted.connect(
            lambda: then(BY_URGENCY[self.kind.currentIndex()], self.reason.text())
        )
        self.finish()
        self.require(self.reason, _has_a_letter)
        (self.reason if kind else self.kind).setFocus()


class HistoryDialog(Dialog):
    """Every entry about this visit and the patient's other visits, in whichever folder."""

    def __init__(self, visit: Visit, store: Store, parent: QWidget) -> None:
        from maculamap_app.exports import documents  # It would slow the launch.

        super().__init__("History", parent)
        self.page = QTextBrowser()
        parts = [
            documents.paragraph(visit.patient.full_label if visit.patient else visit.label, 16)
        ]
        for one in (visit, *visit.history):
            day = "This visit" if one is visit else visit_text.day_text(one)
            parts.append(documents.heading(f"{day}: {visit_text.decision_text(one)}"))
            if rows := list(_history_rows(one, store)):
                parts.append(documents.table(rows, (32, 68), has_header=False))
        documents.fill(self.page.document(), parts, SCREEN, lambda _: QImage())
        self.form.addRow(self.page)
        resize_within_screen(self, 760, 480)
        self.finish(Buttons.Close)


def _history_rows(visit: Visit, store: Store) -> Iterator[tuple[str, str]]:
    in_force = visit.said(Entry)
    for entry in visit.entries:
        if text := visit_text.entry_text(entry):
            yield entry.signature, text if entry in in_force else f"{text}, withdrawn"
    yield from ((visit_text.note_title(note), note.text) for note in visit.notes if not note.photo)
    reviews = [(photo.eye, photo.review) for photo in visit.photos]
    with suppress(StoreError):  # The window has a notice of its own for that.
        for photo in () if visit.photos else visit.recorded_photos:
            review = store.find(photo.key).review
            if share_reviews(review.patient or visit.patient, visit.patient):
                reviews.append((photo.eye, review))
    for eye, review in reviews:
        name = visit_text.eye_name(eye)
        for author, text in review.notes.items():
            yield f"{name}, {isolated(author) or 'unsigned'}", text
        if review.oct:
            yield f"{name}, OCT", _oct_text(review.oct)
    yield "Photos", ", ".join(map(isolated, visit.file_names))


def _oct_text(scan: Attachment) -> str:
    device = isolated(scan.device or scan.description)
    if not scan.is_confirmed:
        return f"Attached, but not confirmed ({device})"
    measured = sector_means(scan.oct_map.thickness_um, scan.oct_map.etdrs_grid)
    centre_um = dict(scan.printed_um).get(Sector.CENTRE, measured.get(Sector.CENTRE, math.nan))
    centre = "The centre is blank" if math.isnan(centre_um) else f"Centre {centre_um:.0f} µm"
    return f"{centre}, as measured ({device})"
