"""The show in its real window at 1920×1080: its frame rate, its longest pause, and its memory."""

import time
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtTest import QTest
from pyvirtualdisplay import Display
from timing import Figure

from maculamap.clinic.store import Store
from maculamap.estimate.model import load_model
from maculamap_app.presentation.playlists import SAMPLE_SHOW, Slide
from maculamap_app.presentation.subjects import Setting
from maculamap_app.presentation.window import BoothWindow
from maculamap_app.runtime.startup import prepare_process
from maculamap_app.ui.application import start_application

SLIDES, SETTLED_AFTER = 500, 50
FRAME_MS_AT_30_FPS = 33.3


class TimedBooth(BoothWindow):
    """Paints every frame, even of a picture at rest, and notes when and for which step."""

    def __init__(self, playlist, setting):
        super().__init__(playlist, setting, "leave")
        self.frames = []

    def paintEvent(self, event):
        super().paintEvent(event)
        self._painted = None
        if moment := self.player.moment:
            self.frames.append((time.perf_counter(), time.thread_time(), moment.index))


@contextmanager
def booth_of(inputs, playlist):
    prepare_process()
    with Display(size=(1920, 1080)):
        application = start_application()
        booth = TimedBooth(playlist, Setting(load_model(), Store(inputs.new_folder())))
        booth.present()
        yield booth
        QTest.keyClicks(booth, "leave")
        application.shutdown()  # Qt ends the process if its display goes first.


def run_until(is_done):
    loop, timer = QEventLoop(), QTimer(interval=20)
    timer.timeout.connect(lambda: is_done() and loop.quit())
    timer.start()
    loop.exec()


def measure(inputs):
    """The sample show and a 12-megapixel photo, at a quick pace, so that loading meets motion."""
    slides = (*SAMPLE_SHOW.slides[:2], Slide.of_photo(inputs.heavy), *SAMPLE_SHOW.slides[2:])
    with booth_of(inputs, replace(SAMPLE_SHOW, slides=slides, seconds_per_step=1)) as booth:
        run_until(lambda: booth.player.slide == len(slides) - 1)
        run_until(lambda: booth.player.slide == 0)
    wall_s, cpu_s, steps = np.transpose(booth.frames)
    gaps_ms, work_ms = 1000 * np.diff(wall_s), 1000 * np.diff(cpu_s)
    by_step = np.flatnonzero(np.diff(steps[1:])) + 1
    for name, times_ms, target in (
        ("From frame to frame", gaps_ms, FRAME_MS_AT_30_FPS),
        ("Processor time for a frame", work_ms, None),
    ):
        slowest_ms = max(step.mean() for step in np.split(times_ms, by_step))
        yield Figure(f"{name}, on average", times_ms.mean(), at_most=target)
        yield Figure(f"{name}, in the slowest step", slowest_ms, at_most=target)
    yield Figure("Processor time for the slowest frame", work_ms.max())
    yield Figure(
        "The longest pause, within or between steps and slides", gaps_ms.max(), at_most=100
    )


def measure_memory(inputs):
    """Each slide is loaded, painted at its last step and left. One in four is a photo."""
    photos = cycle(map(Slide.of_photo, inputs.spread("idrid", 40)))
    drawn = cycle(SAMPLE_SHOW.slides[2:])
    slides = tuple(next(drawn if number % 4 else photos) for number in range(SLIDES))
    with booth_of(inputs, replace(SAMPLE_SHOW, slides=slides)) as booth:
        player, megabytes = booth.player, []
        for _ in slides:
            while player.is_loading:
                time.sleep(0.001)
                player.run(1)
            player.playhead.go_to(len(player.moment.story.steps) - 1, directly=True)
            player.run(1)
            booth.repaint()
            megabytes.append(psutil.Process().memory_info().rss / 1e6)
            player.skip(1)
    early = Figure("Slides 51 to 100", np.mean(megabytes[SETTLED_AFTER : 2 * SETTLED_AFTER]), "MB")
    yield Figure(
        "Memory in slides 451 to 500", np.mean(megabytes[-SETTLED_AFTER:]), "MB", early, 1.05
    )
