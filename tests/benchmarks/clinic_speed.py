"""A clinic's folder in the real window: the list, and the next patient with both eyes."""

import gc
import statistics
import time
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, QTimer
from timing import Figure, timed_ms

from driving import pause, wait_until
from maculamap.clinic.entries import Decision, DecisionKind, Occasion, RecordedPhoto, Reported
from maculamap.clinic.keys import MISSING, KnownFile, ReviewKey
from maculamap.clinic.records import Edit
from maculamap.clinic.review import Review
from maculamap.clinic.store import Store
from maculamap.estimate.model import load_model
from maculamap.photos.details import Patient
from maculamap.photos.patterns import NamePattern
from maculamap_app.desktop.launch import open_window
from maculamap_app.runtime.startup import prepare_process
from maculamap_app.ui.application import start_application

LARGE_FOLDER, PATIENTS, STEPS = 5000, 25, 9
STORED_VISITS = 100_000
LOOKING_S = 0.8
"""How long the clinician looks at each patient."""


class Painted(QObject):
    """Notes what `subject` gave when a widget was last painted."""

    def __init__(self, widget, subject):
        super().__init__()
        self.last, self._subject = None, subject
        widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self.last = None if getattr(watched, "is_waiting", False) else self._subject()
        return False

    @property
    def is_current(self):
        return bool(self.last) and self.last is self._subject()


def folder_of_patients(inputs, photos):
    folder, sources = inputs.new_folder(), inputs.full_size
    for number in range(photos):
        name = f"P{number // 2:04}_20260304_{('OD', 'OS')[number % 2]}.jpg"
        (folder / name).symlink_to(sources[number % len(sources)])
    return folder


def watch(window, widgets_of):
    return [
        Painted(widget, lambda side=side: side.session.examination)
        for side in window.visit_page.sides
        for widget in widgets_of(side)
    ]


def next_patient_ms(window, views, act):
    """The median time until every one of the views has been painted with the next patient."""

    def step():
        act()
        wait_until(lambda: all(view.is_current for view in views))

    times = []
    for _ in range(STEPS):
        pause(LOOKING_S)
        times.append(timed_ms(step))
    return statistics.median(times)


def longest_stall_ms(until):
    ticks = [time.perf_counter()]
    timer = QTimer(interval=5, timeout=lambda: ticks.append(time.perf_counter()))
    timer.start()
    wait_until(until, 300)
    return 1000 * max(after - before for before, after in pairwise(ticks))


def store_of_visits(folder, photos, visits):
    """A store whose visits are of earlier days, in the folder that the camera still saves to."""
    store, kinds = Store(folder), [DecisionKind.REFER, *[DecisionKind.ROUTINE] * 9]
    entries, edits = [], []
    for number in range(visits):
        patient, day = Patient(f"Q{number // 3}"), date(2020, 1, 1) + timedelta(number % 1500)
        hashes = [f"{2 * number + side:064}" for side in range(2)]
        files = [KnownFile(str(photos / name), name[::-1], 10**6 + number) for name in hashes]
        keys = [ReviewKey(file.path[-64:], patient, file, MISSING) for file in files]
        about = {
            "reader": "Benchmark",
            "when": datetime(2025, 1, 1, tzinfo=UTC),
            "patient": patient,
        }
        about |= {"occasion": Occasion(day, day), "photos": tuple(map(RecordedPhoto, keys))}
        entries.append(decision := Decision(kind=kinds[number % 10], **about))
        entries.append(Reported(checksum="0", decisions=(decision.id,), **about))
        edits += [Edit(keys[0], Review(), Review(notes={"": "Seen"}))] * (number % 10 == 0)
    store.add(entries, edits)
    return folder


def opening_ms(photos, user):
    """The median processor time from a closed window to a list with every patient known."""
    times, model = [], load_model()
    for _ in range(5):
        start = time.process_time()
        window = open_window([photos], model, user)
        wait_until(lambda window=window: window.viewer.queue.is_read and window.viewer.can_decide)
        times.append(1000 * (time.process_time() - start))
        window.close()
    return statistics.median(times)


def measure(inputs):
    small, large = (folder_of_patients(inputs, n) for n in (2 * PATIENTS, LARGE_FOLDER))
    prepare_process()
    _application = start_application()
    window = open_window([], load_model(), inputs.new_folder())
    window.resize(1366, 768)
    viewer, queue = window.viewer, window.viewer.queue
    viewer.pattern.set(NamePattern("{id}_{date}_{eye}"))
    viewer.name_reader("Benchmark")
    wait_until(lambda: viewer.opengl.is_available, 120)
    gc.freeze()  # As `run_viewer` does.
    rows = Painted(window.visit_list.view.viewport(), lambda: viewer.visits.rowCount() > 0)

    def open_folder(folder):
        viewer.open([folder])
        rows.last = None
        wait_until(lambda: rows.last)

    def estimate_all():
        open_folder(small)
        wait_until(lambda: not queue.worklist.unestimated, 300)

    yield Figure(f"{PATIENTS} patients of 12 megapixels estimated", timed_ms(estimate_all))
    flat = watch(window, lambda side: (side.photo.view.viewport(), side.map.view.viewport()))
    surfaces = watch(window, lambda side: [side.surface.view])

    def step_by(steps):
        return lambda: viewer.visits.step(steps)

    near_ms = next_patient_ms(window, flat, step_by(1))
    yield Figure("Next patient: both photos and maps", near_ms, at_most=50)
    yield Figure("The same, with both surfaces", next_patient_ms(window, surfaces, step_by(-1)))
    deciding_ms = next_patient_ms(window, flat, lambda: viewer.decide(DecisionKind.ROUTINE))
    yield Figure("The same as the first, by a decision", deciding_ms, at_most=50)
    viewer.visits.choose(viewer.visits.rows[0].paths[0], best=True)
    far_ms = next_patient_ms(window, flat, step_by(2))

    listing_ms = timed_ms(lambda: open_folder(large))
    yield Figure(f"{LARGE_FOLDER:,} new photos listed", listing_ms, at_most=1000)
    wait_until(lambda: viewer.can_decide)
    yield Figure(
        "Longest stall while their headers are read", longest_stall_ms(lambda: queue.is_read)
    )
    for work, steps, idle_ms in (
        ("Next patient", 1, near_ms),
        ("A patient not loaded ahead", 2, far_ms),
    ):
        busy_ms, baseline = (
            next_patient_ms(window, flat, step_by(steps)),
            Figure("With nothing to estimate", idle_ms),
        )
        yield Figure(f"{work}, while those are estimated", busy_ms, baseline=baseline, at_most=1.25)
    assert viewer.worklist.unestimated
    yield Figure("Searching them", timed_ms(lambda: window.visit_list.search.setText("p12")))
    window.close()
    full = store_of_visits(inputs.new_folder(), small, STORED_VISITS)
    empty = Figure("With an empty store", opening_ms(small, inputs.new_folder()))
    work = f"Opening a clinic with {STORED_VISITS:,} visits on record"
    yield Figure(work, opening_ms(small, full), baseline=empty, at_most=1.1)
