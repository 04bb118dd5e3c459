"""A clinic's folder of tiny photos, and readers' worklists on it that work synchronously."""

import os
from concurrent.futures import Future
from functools import cache
from itertools import count

import numpy as np

from maculamap.clinic import examination
from maculamap.clinic.photo_queue import PhotoQueue
from maculamap.clinic.store import Store
from maculamap.clinic.worklist import Worklist
from maculamap.estimate.model import load_model
from maculamap.macula.detection import Detection
from maculamap.photos.patterns import NamePattern
from support import save

PATTERN = "{id}_{date}_{eye}*"
NOON = 1_772_625_600
_serials = count(1)
bundled = cache(load_model)


def look_for_no_macula(monkeypatch):
    monkeypatch.setattr(examination, "detect", lambda photo, _: Detection(photo))


def take_photo(path, written_s=NOON):
    """Write a picture that no other file has."""
    serial = next(_serials)
    save(path, np.random.default_rng(serial).integers(0, 255, (64, 64, 3), np.uint8))
    os.utime(path, ns=(0, written_s * 10**9 + serial * 10**6))
    return path


class AtOnce:
    """A runner with which each call to the queue returns with all the work done."""

    def submit(self, job):
        future = Future()
        try:
            future.set_result(job())
        except Exception as error:
            future.set_exception(error)
        return future

    def when_done(self, future, then):
        then(future)


class Desk:
    """One reader's window, without the window."""

    def __init__(self, folder, user, reader="Dr One", pattern=PATTERN):
        model = bundled()
        self.list = Worklist(Store(user, patience_s=0), NamePattern(pattern), reader)
        self.queue = PhotoQueue(self.list, lambda: model, lambda _: None, AtOnce(), AtOnce())
        self.queue.open([folder])

    def look(self):
        self.queue.when_current(lambda: None)
        return self

    def visit(self, patient_id):
        (visit,) = (v for v in self.look().list.visits if v.patient and v.patient.id == patient_id)
        return visit

    def decide(self, visit, kind, reason="", **options):
        """Look at every photo of a visit, or of a patient's only visit, and decide it."""
        visit = self.visit(visit) if isinstance(visit, str) else visit
        for photo in visit.photos:
            self.list.see(photo.key)
        self.list.decide(visit, kind, reason, **options)

    @property
    def decided(self):
        """Each visit's patient, number of photos and standing decision."""
        return sorted(
            (
                v.patient.id if v.patient else "",
                len(v.photos),
                v.decision.kind if v.decision else "",
            )
            for v in self.look().list.visits
        )
