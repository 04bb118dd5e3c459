"""Drive a real window with the mouse and the keyboard."""

import sqlite3
import time
import warnings
from contextlib import closing, contextmanager

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox, QToolButton

from maculamap_app.desktop.actions import ACTIONS
from maculamap_app.drawing.canvas import to_array

LEFT = Qt.MouseButton.LeftButton


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        QApplication.processEvents()
        time.sleep(0.001)


def pause(seconds):
    end = time.monotonic() + seconds
    wait_until(lambda: time.monotonic() > end, seconds + 5)


def actions(window):
    """The window's menu entries, by action ID."""
    return {name: window.findChild(QAction, name) for name in ACTIONS}


def settle(window):
    wait_until(lambda: not window.viewer.models.is_loading)
    wait_until(lambda: not window.oct_attacher.worker.is_busy)
    wait_until(lambda: all(session.is_settled for session in window.viewer.sessions))
    QApplication.processEvents()


def press(window, *keys):
    for key in keys:
        QTest.keySequence(QApplication.focusWidget() or window, QKeySequence(key))
    settle(window)


def on_screen(view, x, y):
    return view.mapFromScene(view.box.mapViewToScene(QPointF(x, y)))


def hover(view, x, y):
    QTest.mouseMove(
        view.window().windowHandle(), view.viewport().mapTo(view.window(), on_screen(view, x, y))
    )
    pause(0.02)  # pyqtgraph ignores moves that come faster than a mouse sends them.


def click(view, x, y):
    hover(view, x, y)
    QTest.mouseClick(view.viewport(), LEFT, pos=on_screen(view, x, y))


def drag(view, start, end, midway=None):
    hover(view, *start)
    QTest.mousePress(view.viewport(), LEFT, pos=on_screen(view, *start))
    for point in np.linspace(start, end, 5)[1:]:
        pause(0.02)
        QTest.mouseMove(view.viewport(), on_screen(view, *point))
    if midway:
        midway()
    QTest.mouseRelease(view.viewport(), LEFT, pos=on_screen(view, *end))


def drop(window, *paths, onto=None):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    place = onto.mapTo(window, QPointF(5, 5)) if onto else QPointF(500, 300)
    how = Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier
    with warnings.catch_warnings(action="ignore"):  # Wine's older Qt takes only whole pixels.
        QApplication.sendEvent(window, QDragEnterEvent(place.toPoint(), *how))
    QApplication.sendEvent(window, QDropEvent(place, *how))


def dialog(window, kind):
    wait_until(lambda: any(one.isVisible() for one in window.findChildren(kind)))
    return next(one for one in window.findChildren(kind) if one.isVisible())


def answer(window):
    """Dismiss the message box, and return what it said."""
    box = dialog(window, QMessageBox)
    text = box.text()
    box.close()
    refocus(window)
    return text


def refocus(window):
    window.activateWindow()
    wait_until(window.isActiveWindow)


def choose_file(window, path, then_focus=True):
    chooser = dialog(window, QFileDialog)
    chooser.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    chooser.setOption(QFileDialog.Option.DontConfirmOverwrite)
    chooser.accept()
    if then_focus:
        refocus(window)


def as_on_screen(widget):
    """The screen's own pixels: a widget can draw correctly into a buffer that is never shown."""
    pause(0.5)
    corner = widget.mapToGlobal(widget.rect().topLeft())
    shot = QApplication.primaryScreen().grabWindow(0, *corner.toTuple(), *widget.size().toTuple())
    return to_array(shot.toImage())


def red_spot(rgb):
    """Where the red pixels of a picture are, as fractions of its width and height."""
    red, green, blue = np.moveaxis(rgb.astype(int), 2, 0)
    rows, columns = np.nonzero((red > 110) & (red > 2 * green) & (red > 2 * blue))
    assert len(rows) > 5
    return columns.mean() / rgb.shape[1], rows.mean() / rgb.shape[0]


def type_text(text):
    """Type as a keyboard does: each key goes to whatever has the focus, or to a shortcut."""
    for letter in text:
        QTest.keyClick(QApplication.focusWindow(), letter)


def click_notice(window, caption):
    buttons = window.notices.findChildren(QToolButton)
    QTest.mouseClick(next(b for b in buttons if b.isVisible() and b.text() == caption), LEFT)


@contextmanager
def locked(store, how="EXCLUSIVE"):
    """Hold a store as a backup program might. An IMMEDIATE lock still lets others read."""
    with closing(sqlite3.connect(store.path)) as database:
        database.execute(f"BEGIN {how}")
        yield


@contextmanager
def full_disk():
    """Let this process write to no file."""
    resource = pytest.importorskip("resource", reason="Windows has no limit on file sizes")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
