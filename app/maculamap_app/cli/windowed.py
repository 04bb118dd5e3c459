"""`maculamap-viewer`: the viewer for a menu entry, where no terminal would show an error."""

import os
import sys
from pathlib import Path

import click

from maculamap_app import cli
from maculamap_app.runtime.startup import has_display


def main() -> None:
    if sys.stdout is None or sys.stderr is None:
        # A windowed program on Windows has neither, and libraries write to them without asking.
        sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    try:
        cli.main(["view", *sys.argv[1:]], standalone_mode=False)
    except click.ClickException as failure:
        failure.show()
        if has_display():
            _show_and_wait(failure.format_message())
        sys.exit(failure.exit_code)


def _show_and_wait(sentence: str) -> None:
    from PySide6.QtWidgets import QApplication, QWidget

    from maculamap_app.ui.application import start_application
    from maculamap_app.ui.widgets import message_box

    _application = QApplication.instance() or start_application()
    owner = QWidget()
    message_box(owner, sentence).exec()
