"""Random clicks, keys, drops and bad files through the real window. For a long run:

xvfb-run -s "-screen 0 1366x768x24" python tests/monkey.py SEED STEPS

A seed fixes the choices, though not when background work finishes between them.
"""

import faulthandler
import random
import shutil
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMenu,
    QToolButton,
    QWidget,
)

from driving import LEFT, actions, drop, settle
from maculamap.estimate.model import load_model
from maculamap.photos.details import Patient
from maculamap.studies.creation import create_study
from maculamap.thickness.colours import TOPCON
from maculamap_app.desktop.actions import ACTIONS
from maculamap_app.desktop.launch import open_window
from maculamap_app.ui.application import start_application
from maculamap_app.viewer.state.screen import Page
from maculamap_resources import LANDMARK_MODEL, THICKNESS_MODEL
from support import bump, make_pairs, overlay_of, sample_rgb, save, save_dicom, study_design

KEYS = "Up Down Left Right Shift+Left Ctrl+Up Ctrl++ + - Home Tab Shift+Tab Space Return Esc 7 0"
TEXTS = "<b>x</b> & {id}", "=1+1", "0 black", "-3,5", "{id}_{eye}*", "9" * 40
SIZES = (1366, 768), (1000, 640), (300, 200)
LEFT_OUT = "file.quit", "export.print", "export.turntable", "present.save_gif"
"""One would end the run, one could reach a real printer, and two take seconds."""
# A typed host could be anyone's.
LEFT_OUT += tuple(name for name in ACTIONS if name.startswith("archive."))
FREE_DIALOGS = (
    "PySide6",
    *(f"maculamap_app.{name}" for name in ("ui", "viewer", "presentation")),
    *(
        f"maculamap_app.grading.{name}"
        for name in ("entry", "grading_window", "coordinator_window", "change_dialog")
    ),
)
"""Others take typed paths, so random text in them could reach files outside the run's folder."""


@dataclass
class Files:
    photos: Path
    saved: Path
    maps: list[Path]
    everything: list[Path]


def make_files(folder):
    rgb, photos, rng = sample_rgb(), folder / "fundus", np.random.default_rng(0)
    whole = save(photos / "a.jpg", rgb).read_bytes()
    save_dicom(photos / "b.dcm", rgb[:, ::-1], PatientID="<i>7</i>", ImageLaterality="L")
    for name, pixels in (("0", rgb), ("1", rgb[:, ::-1]), ("2", rgb // 9)):
        save_dicom(photos / f"{name}.dcm", pixels, PatientID="1")
    for name, pixels in (("crop", rgb[180:530, 180:530]), ("dark", rgb // 9)):
        save(photos / f"{name}.png", pixels)
    save(photos / "sliver.png", rgb[340:343])
    for name, content in (("empty", b""), ("cut", whole[:5000]), ("noise", rng.bytes(999))):
        (photos / f"{name}.jpg").write_bytes(content)

    thickness_um, maps = bump(0.3, 0.6), folder / "heightmap"
    save(maps / "a.png", overlay_of(thickness_um, 10))
    save(maps / "crop.png", TOPCON.paint(thickness_um)[..., :3])
    np.save(maps / "corner.npy", np.pad(thickness_um[:50, :50] * 3, (0, 78)))
    np.savetxt(maps / "mm.csv", thickness_um / 1000, delimiter=",")
    (maps / "cut.npy").write_bytes((maps / "corner.npy").read_bytes()[:999])

    model = shutil.copytree(THICKNESS_MODEL, folder / "model")
    damaged = shutil.copytree(model, folder / "damaged")
    (damaged / "network.tflite").write_bytes(b"cut")
    (model / "card.md").unlink()
    foreign = shutil.copytree(LANDMARK_MODEL, folder / "foreign")
    (saved := folder / "saved").mkdir()
    map_files, folders = sorted(maps.iterdir()), [photos, maps, saved, model, damaged, foreign]
    everything = [*sorted(photos.iterdir()), *map_files, *folders, folder / "gone"]
    return Files(photos, saved, map_files, everything)


class Monkey:
    def __init__(self, window, files, seed):
        self.window, self.files, self.random = window, files, random.Random(seed)
        self.done = Counter()
        for name in LEFT_OUT:
            actions(window)[name].setVisible(False)
        self._actions = [a for name, a in actions(window).items() if name not in LEFT_OUT]
        self._keys = KEYS.split() * 2 + [k.toString() for a in self._actions for k in a.shortcuts()]
        # A button's menu runs an event loop of its own, which only a timer can reach.
        self._popups = QTimer(window, interval=5, timeout=self._answer_popup)

    def run(self, steps):
        self._popups.start()
        for _ in range(steps):
            self._step()
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self._check()
        settle(self.window)
        for session in self.window.viewer.sessions:
            assert session.examination is None or session.examination.review == session.review
        while (top := self._top()) is not self.window:
            top.close()
        self._popups.stop()

    def _check(self):
        window = self.window
        assert window.footer.caveat.text() == window.viewer.model.caveat
        for session in window.viewer.sessions:
            assert session.examination is None or session.examination.path == session.path
            assert session.estimate is None or session.estimate.model is window.viewer.model
        shown = [one.examination.patient for one in window.viewer.sessions if one.examination]
        if window.viewer.screen.page is Page.BOTH_EYES and len(shown) == 2:
            assert shown[0] == shown[1] or Patient.is_same(*shown)
        if window.page.oct.isVisible() and window.page.oct.content.table.isVisible():
            attached = window.session.examination.review.oct
            assert attached.is_confirmed
            assert attached.eye is window.session.examination.eye
            self.done["seen with errors"] += 1

    def _top(self):
        shown = [w for w in self.window.findChildren(QWidget) if w.isWindow() and w.isVisible()]
        return QApplication.activeModalWidget() or [self.window, *shown][-1]

    def _step(self):
        self._answer_popup()
        top = self._top()
        if isinstance(top, QFileDialog):
            act = self._choose_file
        elif top is self.window:
            acts = {self._key: 25, self._click: 20, self._press: 12, self._drag: 10, self._menu: 10}
            acts |= {self._drop: 5, self._wheel: 3, self._oct: 4, self._rest: 8, self._resize: 1}
            (act,) = self.random.choices(list(acts), list(acts.values()))
        elif isinstance(top, QPrintDialog) or not type(top).__module__.startswith(FREE_DIALOGS):
            act = self._close
        else:
            acts = [self._key, self._key, self._click, self._press, self._type]
            act = self.random.choice([*acts * (1 if top.isModal() else 6), self._close])
        self.done[act.__name__ if top is self.window else type(top).__name__] += 1
        act(top)

    def _answer_popup(self):
        if popup := QApplication.activePopupWidget():
            choices = popup.actions() if isinstance(popup, QMenu) else []
            popup.close()
            if usable := [a for a in choices if a.isEnabled() and a.isVisible()]:
                self.random.choice(usable).trigger()

    def _point(self, top):
        return QPoint(self.random.randrange(top.width()), self.random.randrange(top.height()))

    def _key(self, top):
        top.activateWindow()
        QTest.keySequence(top.focusWidget() or top, QKeySequence(self.random.choice(self._keys)))

    def _type(self, top):
        QTest.keyClicks(top.focusWidget() or top, self.random.choice(TEXTS))

    def _click(self, top):
        click = self.random.choice([QTest.mouseClick] * 4 + [QTest.mouseDClick])
        button = self.random.choice([LEFT] * 5 + [Qt.MouseButton.RightButton])
        click(top.windowHandle(), button, pos=self._point(top))

    def _press(self, top):
        if buttons := [one for one in top.findChildren(QAbstractButton) if one.isVisible()]:
            QTest.mouseClick(self.random.choice(buttons), LEFT)

    def _drag(self, top):
        handle = top.windowHandle()
        QTest.mouseMove(handle, start := self._point(top), 12)
        QTest.mousePress(handle, LEFT, pos=start)
        for _ in range(2):
            QTest.mouseMove(handle, end := self._point(top), 12)
        if self.random.random() < 0.3 and self._top() is top:
            self._key(top)
        QTest.mouseRelease(handle, LEFT, pos=end)

    def _wheel(self, top):
        turn = QPoint(0, self.random.choice([-3000, -120, 120, 3000]))
        QTest.wheelEvent(top.windowHandle(), self._point(top).toPointF(), turn)

    def _menu(self, top):
        self.random.choice([a for a in self._actions if a.isEnabled()]).trigger()

    def _drop(self, top):
        paths = self.random.sample(self.files.everything, self.random.choice([1, 1, 1, 3]))
        drop(top, *self.random.choice([paths, [self.files.photos]]))

    def _oct(self, top):
        """Chance alone would seldom get as far as a confirmed map."""
        if not top.session.review.oct:
            drop(
                top,
                self.random.choice(self.files.maps),
                onto=top.findChild(QToolButton, "oct.show"),
            )
        top.viewer.options.update(beside_oct=True)
        settle(top)
        if top.page.oct.isVisible():
            form = top.page.oct.content.confirmation
            form.eye.setCurrentIndex(self.random.choice([0, 1, 1]))
            settle(top)
            form.confirm.click()

    def _rest(self, top):
        settle(top)

    def _resize(self, top):
        top.resize(*self.random.choice(SIZES))

    def _close(self, top):
        top.close()

    def _choose_file(self, chooser):
        """Never by random keys, which could rename or delete whatever the dialog shows."""
        is_saving = chooser.acceptMode() == QFileDialog.AcceptMode.AcceptSave
        paths = [self.files.saved / "out"] if is_saving else self.files.everything
        chooser.findChild(QLineEdit, "fileNameEdit").setText(str(self.random.choice(paths)))
        QDialog.done(chooser, self.random.random() < 0.9)


def main(seed, steps, folder):
    faults = Counter()

    def record(_kind, error, _trace):
        faults["".join(traceback.format_exception(error))] += 1

    warnings.simplefilter("error", RuntimeWarning)
    sys.excepthook = record
    faulthandler.enable()
    faulthandler.dump_traceback_later(60 + steps / 5, exit=True)
    _application, files = start_application(), make_files(folder)
    pairs, study = make_pairs(folder / "pairs"), folder / "study"
    create_study(pairs, study, [load_model()], study_design())
    files.everything += [study] * 6
    window = open_window([files.photos], None, folder / "user")
    monkey = Monkey(window, files, seed)
    try:
        monkey.run(steps)
    finally:
        sys.excepthook = sys.__excepthook__
        window.close()
        print(*faults, f"Seed {seed}: {faults.total()} faults in {dict(monkey.done)}", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(int(sys.argv[1]), int(sys.argv[2]), Path(scratch)))
