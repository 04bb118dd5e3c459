"""How a row of the photo list is drawn."""

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from maculamap.clinic.examination import NOT_IDENTIFIED
from maculamap_app.drawing.palette import RAISED, SCREEN, SELECTED
from maculamap_app.viewer.library.thumbnails import Thumbnails
from maculamap_app.viewer.state.photo_selection import Index, PhotoSelection

ROW_PX, THUMBNAIL_PX = 58, 48


class RowPainter(QStyledItemDelegate):
    def __init__(self, rows: PhotoSelection, thumbnails: Thumbnails) -> None:
        super().__init__(rows)
        self._rows, self._thumbnails = rows, thumbnails

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(THUMBNAIL_PX, ROW_PX)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entries, number, box = self._rows.entries, index.row(), option.rect
        entry, thumbnail = entries[number], self._thumbnails.get(entries[number])
        starts_group = number == 0 or entries[number - 1].group != entry.group
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(SELECTED))
        if starts_group and number:
            painter.fillRect(QRect(box.topLeft(), QSize(box.width(), 1)), QColor(SCREEN.rule))
        picture = QRect(box.topLeft() + QPoint(4, 5), QSize(THUMBNAIL_PX, THUMBNAIL_PX))
        painter.fillRect(picture, QColor(RAISED))
        if thumbnail and thumbnail.image:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(picture, thumbnail.image)

        details = entry.details
        eye = details.eye or (thumbnail and thumbnail.pictured_eye)
        facts = [details.taken, eye, thumbnail and not thumbnail.image and "cannot be opened"]
        lines = (
            (
                details.patient.label if details.patient else NOT_IDENTIFIED,
                starts_group and details.patient,
            ),
            (" · ".join(str(fact) for fact in facts if fact), False),
            (entry.path.name, False),
        )
        width = box.right() - picture.right() - 12
        for line, (text, stands_out) in enumerate(lines):
            font = option.font
            font.setBold(bool(stands_out))
            font.setPixelSize(12)
            painter.setFont(font)
            is_bright = stands_out or line == 1
            painter.setPen(QColor(SCREEN.text if is_bright else SCREEN.quiet))
            shortened = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, width)
            painter.drawText(picture.right() + 9, box.top() + 17 + 16 * line, shortened)
