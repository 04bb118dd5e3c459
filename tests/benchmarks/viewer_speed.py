"""The real window, driven in this process."""

import statistics
import time

import psutil
from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication
from timing import Figure, timed_ms

from driving import pause, settle, wait_until
from maculamap import Point, Square
from maculamap.estimate.model import BUNDLED, load_model
from maculamap.thickness.surface import surface_mesh
from maculamap_app.desktop.launch import open_window
from maculamap_app.drawing.surface import Camera
from maculamap_app.ui.application import start_application
from maculamap_app.ui.state import State
from maculamap_resources import DRAWN_SAMPLE_PHOTO

FOLDER_SIZE = 5000


def memory_mb():
    return psutil.Process().memory_info().rss / 1e6


class NewMaps(QObject):
    """Counts the paints of the 2D map that show an estimate not painted before."""

    def __init__(self, window):
        super().__init__()
        self.count, self._last, self._session = 0, None, window.session
        window.page.map.view.viewport().installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint and self._session.estimate is not self._last:
            self._last = self._session.estimate
            self.count += self._last is not None
        return False


def show_photo(window, maps, steps):
    before = maps.count
    window.viewer.visits.step(steps)
    wait_until(lambda: maps.count > before)


def updates_per_second(window, maps, seconds=4):
    box, crop = window.page.photo.view.crop_box, window.session.estimate.macula.crop
    start, before = time.perf_counter(), maps.count

    def move():
        shift = 40 * (time.perf_counter() - start)
        box.place(Square(Point(crop.centre.x + shift, crop.centre.y), crop.size_px), is_guess=False)

    box.is_dragged = True
    mouse = QTimer(interval=8, timeout=move)
    mouse.start()
    pause(seconds)
    mouse.stop()
    box.is_dragged = False
    return (maps.count - before) / seconds


class Paints(QObject):
    def __init__(self, widget):
        super().__init__()
        self.count = 0
        widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


def frames_per_second(view, turn, frames=60):
    paints = Paints(view)
    if hasattr(view, "frameSwapped"):
        view.removeEventFilter(paints)
        view.frameSwapped.connect(lambda: setattr(paints, "count", paints.count + 1))

    def orbit():
        for _ in range(frames):
            shown = paints.count
            turn()
            view.update()
            while paints.count == shown:
                QApplication.processEvents()

    view.resize(700, 800)
    view.show()
    pause(1)
    orbit()
    rate = 1000 * frames / timed_ms(orbit)
    view.hide()
    return rate


def orbit_rates(scene):
    import pyvista
    from pyvistaqt import QtInteractor

    from maculamap_app.ui.views.surface_view import SurfaceView

    camera = State(Camera())
    ours, stock = SurfaceView(None, camera, State(None)), QtInteractor()
    ours.use_opengl()
    ours.show_scene(scene, 8)
    mesh = surface_mesh(scene.heights_um, 7, 8)
    stock.add_mesh(
        pyvista.PolyData.from_regular_faces(mesh.points_mm, mesh.quads),
        scalars=scene.heights_um.ravel(),
    )
    return (
        frames_per_second(ours, lambda: camera.set(camera.value.turned(3, 0))),
        frames_per_second(stock, lambda: stock.camera.Azimuth(3)),
    )


def measure(inputs):
    folder = inputs.folder_of(inputs.full_size, FOLDER_SIZE)
    _application = start_application()
    window = open_window(inputs.full_size[:1], load_model(), inputs.new_folder())
    window.resize(1366, 768)
    wait_until(lambda: window.viewer.opengl.is_available and window.session.estimate)
    pause(1)
    maps = NewMaps(window)
    yield Figure("Memory with one photo and 3D", memory_mb(), "MB")
    yield Figure("Map updates during a drag", updates_per_second(window, maps), "a second")

    window.viewer.open([DRAWN_SAMPLE_PHOTO])
    settle(window)
    yield Figure("The same, with lesions outlined", updates_per_second(window, maps), "a second")

    window.viewer.open([folder])
    pause(4)
    for name, steps in (("prefetched", 1), ("not prefetched", 7)):
        times = []
        for _ in range(25):
            pause(0.4)
            times.append(timed_ms(lambda steps=steps: show_photo(window, maps, steps)))
        yield Figure(f"Next photo with its map, {name}", statistics.median(times))
    yield Figure("Memory after 50 photos", memory_mb(), "MB")
    for _ in range(450):
        show_photo(window, maps, 1)
    pause(0.5)
    yield Figure("Memory after 500 photos", memory_mb(), "MB")
    scene = window.session.scene
    for work, job in (
        (
            "Switching models",
            lambda: window.viewer.models.choose(BUNDLED),
        ),
        ("Comparing two photos, the first time", window.viewer.toggle_comparing),
    ):
        yield Figure(work, timed_ms(lambda job=job: (job(), settle(window))))
    window.close()
    ours, stock = (1000 / rate for rate in orbit_rates(scene))
    baseline = Figure("pyvistaqt's defaults", stock)
    yield Figure("One frame of orbiting at 700×800", ours, baseline=baseline, at_most=0.25)
