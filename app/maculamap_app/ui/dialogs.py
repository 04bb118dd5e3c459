"""The dialogs that every window shares. None blocks the event loop."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QTextBrowser,
    QWidget,
)

from maculamap.installation import data_folder
from maculamap_app.ui.markdown import show_markdown
from maculamap_app.ui.screens import resize_within_screen

Buttons = QDialogButtonBox.StandardButton
Mode = QFileDialog.FileMode
PATTERN_HELP = (
    "Say how the camera names its files, with {id}, {name}, {date} and {eye}. "
    "* stands for any text, and / steps into a folder. For example: {id}_{date}_{eye}* or {name}/*"
)


class Dialog(QDialog):
    def __init__(self, title: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.form = QFormLayout(self)
        self.buttons = QDialogButtonBox()
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def finish(self, buttons: Buttons = Buttons.Ok | Buttons.Cancel) -> None:
        self.buttons.setStandardButtons(buttons)
        self.ok = self.buttons.button(Buttons.Ok)
        self.form.addRow(self.buttons)
        self.open()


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
