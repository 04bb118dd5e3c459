"""From the start of a process until its picture is on the screen, by watching the screen itself.

The screen has no window manager, so every window opens at its upper left.
"""

import os
import statistics
import subprocess
import time

import numpy as np
from inputs import megabytes
from PySide6.QtGui import QGuiApplication
from timing import Figure, maculamap, python

from maculamap_app.desktop.launch import FIRST_SIZE
from maculamap_app.drawing.canvas import to_array

ROUNDS = 7
WATCHED_ROW = 330
BARE_2D = """
import numpy as np, pyqtgraph as pg
application = pg.mkQApp()
window = pg.GraphicsLayoutWidget()
window.addViewBox().addItem(pg.ImageItem(np.full((128, 128, 3), (0, 255, 0), np.uint8)))
window.show()
application.exec()
"""
BARE_3D = """
import numpy as np, pyvista
from PySide6.QtWidgets import QApplication
from pyvistaqt import QtInteractor
application = QApplication([])
window = QtInteractor()
x, y = np.meshgrid(np.arange(128.0), np.arange(128.0))
window.add_mesh(pyvista.StructuredGrid(x, y, np.sin(x / 9)), color="lime")
window.resize(640, 660)
window.show()
application.exec()
"""
LONGEST_STALL = """
import os, time
from PySide6.QtCore import QTimer
from maculamap_app.cli import main
from maculamap_app.desktop import launch

def watch(application, window):
    ticks = []
    def tick():
        if window.session.estimate:
            ticks.append(time.perf_counter())
    def finish():
        print(1000 * max(after - before for before, after in zip(ticks, ticks[1:])), flush=True)
        os._exit(0)
    timer = QTimer(interval=5, timeout=tick)
    timer.start()
    window.viewer.opengl.decided.connect(lambda: QTimer.singleShot(1000, finish))
    application.exec()

launch.run_until_closed = watch
main()
"""


def watched_thirds():
    """For each third of the viewer's width: whether it shows a retina's red, and a map's green."""
    strip = QGuiApplication.primaryScreen().grabWindow(0, 0, WATCHED_ROW, FIRST_SIZE[0], 1)
    red, green, blue = to_array(strip.toImage())[0].T.astype(int).reshape(3, 3, -1)
    is_red, is_green = (red > 1.3 * green + 20), (green > 1.3 * np.maximum(red, blue) + 20)
    return is_red.sum(axis=1) > 15, is_green.sum(axis=1) > 15


def is_green_anywhere(_red, green):
    return green.any()


def has_photo_and_map(red, green):
    return red[0] and green[1]


def has_surface(_red, green):
    return green[2]


def sightings_ms(command, inputs, *conditions):
    """When each condition came true, in turn."""

    def wait_for(condition):
        while not condition(*watched_thirds()):
            assert time.perf_counter() < start + 60, "nothing came on screen"
            time.sleep(0.004)
        return 1000 * (time.perf_counter() - start)

    start = time.perf_counter()
    with subprocess.Popen(command, env=new_user(inputs)) as process:
        try:
            times_ms = [wait_for(condition) for condition in conditions]
        finally:
            process.kill()
    wait_for(lambda red, green: not red.any() and not green.any())
    return times_ms


def new_user(inputs):
    return os.environ | {"XDG_DATA_HOME": str(inputs.new_folder())}


def measure(inputs):
    _application = QGuiApplication([])
    photos = inputs.full_size[0], inputs.heavy

    def one_round():
        for script in (BARE_2D, BARE_3D):
            yield from sightings_ms(python("-c", script), inputs, is_green_anywhere)
        for photo in photos:
            yield from sightings_ms(maculamap(photo), inputs, has_photo_and_map, has_surface)

    bare, *ours = np.median([list(one_round()) for _ in range(ROUNDS)], axis=0).reshape(-1, 2)
    for column, (shown, baseline, at_most) in enumerate(
        (
            ("photo and 2D map", "A bare Qt and pyqtgraph window", 2),
            ("the 3D surface", "A bare pyvistaqt surface", 2),
        )
    ):
        for photo, times_ms in zip(photos, ours, strict=True):
            work = f"Launch to {shown}, {megabytes(photo)}"
            yield Figure(work, times_ms[column], "ms", Figure(baseline, bare[column]), at_most)
    watching = python("-c", LONGEST_STALL, photos[0])
    stalls_ms = [float(subprocess.check_output(watching, env=new_user(inputs))) for _ in range(3)]
    yield Figure("Longest stall of the 2D view while 3D loads", statistics.median(stalls_ms))
