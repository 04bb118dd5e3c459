import gc
import threading

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

import tiny_runs
from maculamap_app.desktop.launch import open_window
from maculamap_app.runtime.gl_probe import request_desktop_opengl
from maculamap_app.ui.opengl import OpenGLSupport
from maculamap_app.ui.theme import apply_theme
from maculamap_app.viewer import typing_guard
from maculamap_app.viewer.state import viewer_model
from support import save, save_dicom
from systems import skip_without_opengl

request_desktop_opengl()


@pytest.fixture(scope="session", autouse=True)
def application(qapp):
    apply_theme(qapp)


@pytest.fixture
def run():
    return tiny_runs.run


@pytest.fixture
def viewer(qtbot, estimator, tmp_path, monkeypatch):
    """Opens real windows, and fails the test if one leaks a thread or a widget."""
    windows, threads_before = [], set(threading.enumerate())
    gc.freeze()  # The collection below then looks at this test's objects, and not TensorFlow's.
    monkeypatch.setattr(viewer_model, "GLANCE_S", 0)
    for name in ("WORD_GAP_S", "PAUSE_S", "REPEAT_MS"):
        monkeypatch.setattr(typing_guard, name, 0)

    def open_viewer(*paths, with_3d=False, model=estimator.model):
        if with_3d:
            skip_without_opengl()
        with monkeypatch.context() as patch:
            if not with_3d:
                patch.setattr(OpenGLSupport, "start", lambda self: None)
            window = open_window(paths, model, tmp_path / "user")
        windows.append(window)
        window.resize(1366, 768)
        window.activateWindow()
        qtbot.waitUntil(lambda: window.isActiveWindow() or bool(QApplication.activeModalWidget()))
        if paths:
            qtbot.waitUntil(lambda: window.viewer.queue.is_read and window.viewer.can_decide)
        if with_3d:
            qtbot.waitUntil(lambda: window.viewer.opengl.is_available, timeout=60_000)
            window.activateWindow()
            qtbot.waitUntil(window.isActiveWindow)
        return window

    yield open_viewer
    while windows:
        windows[-1].close()
        windows.pop().deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    gc.unfreeze()
    assert not [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()]
    qtbot.waitUntil(
        lambda: not any("ThreadPool" in t.name for t in set(threading.enumerate()) - threads_before)
    )


@pytest.fixture
def clinic(tmp_path, rgb):
    for name, patient, day, side in (
        ("1", "B", "20260304", "L"),
        ("2", "A", "20250101", "L"),
        ("sub/3", "A", "20260304", "L"),
        ("sub/4", "A", "20260304", "R"),
    ):
        pixels = rgb if side == "L" else rgb[:, ::-1]
        tags = {"PatientID": f"Zebra-{patient}", "StudyDate": day, "ImageLaterality": side}
        save_dicom(tmp_path / "clinic" / name, pixels, **tags)
    save(tmp_path / "clinic/77_OS.jpg", rgb)
    (tmp_path / "clinic/empty.jpg").touch()
    return tmp_path / "clinic"
