"""What every window shares: dialogs that never block, Markdown, and fitting into the screen."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QMargins, QRect, QSettings, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextTable,
)
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QTextBrowser,
    QWidget,
)

from maculamap.errors import MaculaMapError, describe
from maculamap.installation import data_folder
from maculamap_app.drawing.palette import RAISED, SCREEN
from maculamap_app.ui.widgets import label

FRAME = QMargins(4, 32, 4, 8)
"""Room for what a window manager adds, which Qt cannot tell before the window is shown."""
GAP_PX = 12
CODE_PX = 13
Buttons = QDialogButtonBox.StandardButton
Mode = QFileDialog.FileMode
PATTERN_HELP = (
    "Say how the camera names its files, with {id}, {name}, {date} and {eye}. "
    "* stands for any text, and / steps into a folder. For example: {id}_{date}_{eye}* or {name}/*"
)


def resize_within_screen(window: QWidget, width: int, height: int) -> None:
    """Give a window this size, or as much of it as its screen has."""
    window.resize(QSize(width, height).boundedTo(_room(window).size()))


def move_within_screen(window: QWidget) -> None:
    """Shrink and move a window whose saved place is from a larger screen."""
    room, wanted = _room(window), window.geometry()
    if room.contains(wanted) or window.isMaximized():
        return
    wanted.setSize(wanted.size().boundedTo(room.size()))
    wanted.moveLeft(max(min(wanted.left(), room.right() + 1 - wanted.width()), room.left()))
    wanted.moveTop(max(min(wanted.top(), room.bottom() + 1 - wanted.height()), room.top()))
    window.setGeometry(wanted)


def _room(window: QWidget) -> QRect:
    return window.screen().availableGeometry().marginsRemoved(FRAME)


def show_markdown(view: QTextBrowser, markdown: str) -> None:
    """Show GitHub's Markdown from its start. HTML in it stays text."""
    document, features = view.document(), QTextDocument.MarkdownFeature
    document.setDocumentMargin(16)
    document.setMarkdown(markdown, features.MarkdownDialectGitHub | features.MarkdownNoHTML)
    (editing := QTextCursor(document)).beginEditBlock()  # So the page is laid out only once.
    for frame in document.rootFrame().childFrames():
        if isinstance(frame, QTextTable):
            table_format = frame.format()
            table_format.setCellPadding(5)
            table_format.setBorderBrush(QColor(SCREEN.rule))
            table_format.setTopMargin(GAP_PX)
            frame.setFormat(table_format)
    for block in blocks_of(document):
        _style(block)
    editing.endEditBlock()
    view.moveCursor(QTextCursor.MoveOperation.Start)


def blocks_of(document: QTextDocument) -> Iterator[QTextBlock]:
    """Every paragraph, heading, line of code and table cell, in reading order."""
    return map(document.findBlockByNumber, range(document.blockCount()))


def _style(block: QTextBlock) -> None:
    cursor, style = QTextCursor(block), block.blockFormat()
    if _is_code(block):
        style.setBackground(QColor(RAISED))
        style.setNonBreakableLines(False)
        small = QTextCharFormat()
        small.setProperty(QTextFormat.Property.FontPixelSize, CODE_PX)
        cursor.movePosition(cursor.MoveOperation.EndOfBlock, cursor.MoveMode.KeepAnchor)
        cursor.mergeCharFormat(small)
    if style.headingLevel() and block.position():
        style.setTopMargin(2 * GAP_PX)
    if block.textList() and block.next().textList():
        style.setBottomMargin(GAP_PX / 2)
    elif not (cursor.currentTable() or (_is_code(block) and _is_code(block.next()))):
        style.setBottomMargin(GAP_PX)
    cursor.setBlockFormat(style)


def _is_code(block: QTextBlock) -> bool:
    return block.blockFormat().hasProperty(QTextFormat.Property.BlockCodeLanguage)


class Dialog(QDialog):
    """A subclass fills `form`, and then calls `finish`."""

    def __init__(self, title: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.form = QFormLayout(self)
        self.refusal = label("", "caution", wrap=True)
        self.buttons = QDialogButtonBox()
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def finish(self, buttons: Buttons = Buttons.Ok | Buttons.Cancel) -> None:
        self.buttons.setStandardButtons(buttons)
        self.ok = self.buttons.button(Buttons.Ok)
        self.form.addRow(self.refusal)
        self.form.addRow(self.buttons)
        self.refuse(self.refusal.text())
        self.open()

    def require(self, field: QLineEdit, is_valid: Callable[[str], object]) -> None:
        """Enable OK only while a field's text is valid. Call this after `finish`."""
        field.textChanged.connect(lambda text: self.ok.setEnabled(bool(is_valid(text))))
        self.ok.setEnabled(bool(is_valid(field.text())))

    def refuse(self, sentence: str) -> None:
        self.refusal.setText(sentence)
        self.form.setRowVisible(self.refusal, bool(sentence))

    def submit(self) -> None:
        """Act on OK. A MaculaMapError or an OSError is shown, and keeps the dialog open."""

    def accept(self) -> None:
        try:
            self.submit()
        except (MaculaMapError, OSError) as error:
            self.refuse(describe(error))
        else:
            super().accept()


class _TextOnly(QTextBrowser):
    def loadResource(self, kind: int, name: object) -> None:
        """Load nothing: a model's card comes with the model, and may not pull in other files."""


class MarkdownDialog(Dialog):
    def __init__(self, title: str, markdown: str, parent: QWidget) -> None:
        super().__init__(title, parent)
        self.page = _TextOnly(openLinks=False)
        show_markdown(self.page, markdown)
        self.form.addRow(self.page)
        resize_within_screen(self, 900, 760)
        self.finish(Buttons.Close)


def typed_path(field: QLineEdit) -> Path | None:
    """The path in a field, less the quotes that Windows puts around a copied one."""
    text = field.text().strip().strip('"')
    return Path(text).expanduser() if text else None


def ask_for_files(parent: QWidget, title: str, then: Callable[[list[Path]], object]) -> None:
    _file_dialog(parent, title, Mode.ExistingFiles, then).open()


def ask_for_file(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    _file_dialog(parent, title, Mode.ExistingFile, lambda paths: then(paths[0])).open()


def ask_for_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    _file_dialog(parent, title, Mode.Directory, lambda paths: then(paths[0])).open()


def ask_where_to_save(
    parent: QWidget, title: str, name: str, then: Callable[[Path], object]
) -> None:
    dialog = _file_dialog(parent, title, Mode.AnyFile, lambda paths: then(paths[0]))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix[1:])
    dialog.selectFile(name)
    dialog.open()


def _file_dialog(
    parent: QWidget, title: str, mode: Mode, then: Callable[[list[Path]], object]
) -> QFileDialog:
    _keep_history_private()
    dialog = QFileDialog(parent, title, fileMode=mode)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.accepted.connect(lambda: then([Path(name) for name in dialog.selectedFiles()]))
    return dialog


def _keep_history_private() -> None:
    """Have Qt write its dialog's folders, which may be named after patients, beside the reviews."""
    with suppress(OSError):
        data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, str(data_folder()))
