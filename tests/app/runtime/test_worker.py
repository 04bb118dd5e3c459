import gc
import weakref

import numpy as np
from PySide6.QtCore import QObject

from maculamap_app.ui.worker import Worker


def test_a_delivered_result_is_freed_without_a_collection(qtbot):
    owner, delivered = QObject(), []
    worker = Worker(owner)
    gc.disable()
    try:
        worker.run(lambda: np.zeros(3), lambda done: delivered.append(weakref.ref(done.result())))
        qtbot.waitUntil(lambda: bool(delivered) and delivered[0]() is None)
    finally:
        gc.enable()
        worker.close()
