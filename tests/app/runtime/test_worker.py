import gc
import threading
import weakref

import numpy as np
from PySide6.QtCore import QObject

from maculamap_app.ui.worker import Worker


def test_a_delivered_result_is_freed_without_a_collection(qtbot):
    owner, delivered, is_awaited = QObject(), [], threading.Event()
    worker = Worker(owner)

    def job():
        is_awaited.wait()
        return np.zeros(3)

    gc.disable()
    try:
        worker.run(job, lambda done: delivered.append(weakref.ref(done.result())))
        is_awaited.set()
        qtbot.waitUntil(lambda: bool(delivered) and delivered[0]() is None)
    finally:
        gc.enable()
        worker.close()
