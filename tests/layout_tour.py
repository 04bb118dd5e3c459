"""The tour of every window, which `layout.py` runs on a screen of a given size."""

import argparse
import pkgutil
import re
import sys
from pathlib import Path

from PySide6.QtCore import QEvent
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLabel,
    QLineEdit,
    QStackedWidget,
    QTabBar,
)
from shiboken6 import isValid

import maculamap_app
from driving import actions, pause, settle, wait_until
from layout_faults import faults_in, shown_in
from layout_stops import GONE_THROUGH, NOT_TRIGGERED, STOPS, answers, make_files
from maculamap_app.desktop.launch import open_window
from maculamap_app.ui.application import start_application
from maculamap_app.ui.opengl import OpenGLSupport
from maculamap_app.ui.worker import Worker, stop_background_work
from maculamap_app.viewer.views.photo_pane import FullScreenPhoto


class Tour:
    def __init__(self, folder, only, shots):
        self.folder, self.only, self.shots = folder, only, shots
        self.faults, self.stops, self.met = {}, [], set()
        self._looks, self._triggered = set(), set()
        make_files(folder)
        self.window = open_window([], None, folder / "user")
        self.viewer = self.window.viewer
        self._options, self._size = self.viewer.options.value, self.window.size()

    def run(self):
        if self.shots:
            wait_until(lambda: self.viewer.opengl.is_available, 120)
        self.check("welcome")
        for stop in STOPS:
            if self.only in stop.__name__:
                stop(self)
                self._put_back()
        self._trigger_all(self.folder / "clinic")
        self._trigger_all(self.folder / "unnamed")
        self.window.close()
        for name in () if self.only else sorted(window_classes() - self.met):
            self.faults[f"{name} was never opened: see layout_stops.py."] = "the tour"

    def open(self, place, path):
        self.viewer.open([path])
        queue = self.viewer.queue
        wait_until(lambda: queue.is_read and not queue.worklist.unestimated, 120)
        self.check(place)

    def trigger(self, name):
        self.follow(name, actions(self.window)[name].trigger)
        self.check(name)

    def _trigger_all(self, path):
        """Trigger each action that is enabled and new, and put the viewer back after each."""
        self.open(path.name, path)
        shown = [session.path for session in self.viewer.sessions]
        for name, action in actions(self.window).items():
            is_new = name not in self._triggered and not re.fullmatch(NOT_TRIGGERED, name)
            if is_new and self.only in name and action.isEnabled():
                self._triggered.add(name)
                self.trigger(name)
                self._put_back()
                if shown != [session.path for session in self.viewer.sessions]:
                    self.open(path.name, path)

    def _put_back(self):
        for photo in self.window.findChildren(FullScreenPhoto):
            photo.leave()
        self.viewer.stop_comparing()
        self.viewer.options.set(self._options)
        if self.window.size() != self._size:  # It has grown, which need be told only once.
            self.rest()
            self.window.resize(self._size)

    def follow(self, place, act):
        """Do something, and tour each window that it leads to. Each is closed afterwards."""
        before = open_windows()
        act()
        self.rest()
        while opened := open_windows() - before:
            window = opened.pop()
            if isinstance(window, QFileDialog):
                self._choose(window)
            else:
                self._explore(f"{place} > {window.windowTitle()}", window)
                self._leave(window)
            self.rest()

    def check(self, place, window=None):
        """Look for faults, unless the window was seen like this before."""
        self.rest()
        window = window or self.window
        if not isValid(window):  # A progress dialog goes when its job is done.
            return
        self.met |= {kind.__name__ for kind in type(window).__mro__}
        shown = shown_in(window)
        sizes = type(window), *((type(one), one.size().toTuple()) for one in shown)
        look = sizes, *(one.text() for one in shown if isinstance(one, QLabel | QAbstractButton))
        if look in self._looks:
            return
        has_new_sizes = sizes not in self._looks
        self._looks |= {sizes, look}
        self.stops.append(place)
        if self.shots and has_new_sizes:
            pause(0.7)
            name = f"{len(self.stops):02} {re.sub(r'[^a-zA-Z0-9., ]', '', place)}.png"
            QApplication.primaryScreen().grabWindow(0).save(str(self.shots / name))
        if faults_in(window):
            pause(0.5)  # A layout may still have been on its way.
            for fault in faults_in(window):
                self.faults.setdefault(fault, place)

    def rest(self):
        """Wait for the work in the background, and for the layouts that follow from it."""
        settle(self.window)
        for window in open_windows():
            for worker in window.findChildren(Worker):
                wait_until(lambda worker=worker: not (isValid(worker) and worker.is_busy), 120)
        for _ in range(3):
            QApplication.processEvents()

    def _explore(self, place, window):
        self.check(place, window)
        if is_open(window):
            self._press_buttons(place, window)
        if not is_open(window):
            return
        for pages in window.findChildren(QTabBar) or window.findChildren(QStackedWidget):
            first = pages.currentIndex()
            for index in range(pages.count()):
                pages.setCurrentIndex(index)
                self.check(f"{place}, page {index + 1}", window)
                self._press_buttons(place, window)
            pages.setCurrentIndex(first)

    def _press_buttons(self, place, window):
        if not type(window).__module__.startswith("maculamap"):
            return
        buttons = [one for one in shown_in(window) if isinstance(one, QAbstractButton)]
        for one in (*buttons, *window.findChildren(QAction)):
            if not is_open(window):
                return
            name = type(window), one.text()
            if one.text().endswith("…") and one.isEnabled() and name not in self._triggered:
                self._triggered.add(name)
                press = one.trigger if isinstance(one, QAction) else one.click
                self.follow(f"{place} > {one.text()}", press)

    def _choose(self, chooser):
        title = chooser.windowTitle().lower()
        if path := next(
            (path for words, path in answers(self.folder).items() if words in title), None
        ):
            chooser.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        QDialog.done(chooser, path is not None)

    def _leave(self, window):
        if not is_open(window):
            return
        if type(window).__name__ in GONE_THROUGH:
            for choice in window.findChildren(QComboBox):
                choice.setCurrentIndex(max(choice.currentIndex(), 0))
            window.accept()
        elif not window.close():  # A booth cannot be closed.
            stop_background_work(window)
            window.hide()
            window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def is_open(window):
    return isValid(window) and window.isVisible()


def open_windows():
    return {one for one in QApplication.topLevelWidgets() if one.isVisible()}


def window_classes():
    """The name of every dialog and window that the program defines."""
    names = set()
    for module in pkgutil.walk_packages(maculamap_app.__path__, "maculamap_app."):
        source = Path(module.module_finder.find_spec(module.name).origin).read_text("utf-8")
        names.update(re.findall(r"^class (\w+)\(\w*(?:Dialog|Window|Wizard)\b", source, re.M))
        names.update(re.findall(r"^class (\w+(?:Dialog|Window))\(", source, re.M))
    return names


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="")
    parser.add_argument("--shots", type=Path)
    given = parser.parse_args()
    if given.shots:
        given.shots.mkdir(parents=True, exist_ok=True)
    else:
        OpenGLSupport.start = lambda self: None
    application, errors = start_application(), []
    sys.excepthook = lambda *error: (errors.append(error), sys.__excepthook__(*error))
    tour = Tour(given.folder, given.only, given.shots)
    tour.run()
    for fault, place in tour.faults.items():
        print(f"{place}: {fault}")
    print(f"{len(tour.faults) + len(errors)} faults at {len(tour.stops)} stops.", flush=True)
    application.shutdown()
    return bool(tour.faults or errors)


if __name__ == "__main__":
    sys.exit(main())
