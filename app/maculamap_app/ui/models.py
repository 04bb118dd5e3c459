"""The model in use, the ones that were used before it, and the device that runs them."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path

import msgspec
from PySide6.QtCore import QObject, QSettings, Signal

from maculamap.bundles.devices import FALLBACKS, Device, set_default_device
from maculamap.errors import BundleError, MaculaMapError
from maculamap.estimate.estimator import Estimator
from maculamap.estimate.model import BUNDLED, Model, load_model, model_folder
from maculamap_app.ui.worker import Worker
from maculamap_resources import SAMPLE_PHOTO

MAX_RECENT = 8


class Models(QObject):
    """The model in use and the recent ones. A source is a folder's absolute path, or BUNDLED."""

    changed = Signal()
    progressed = Signal(str)
    refused = Signal(str)

    def __init__(self, model: Model, settings: QSettings, parent: QObject) -> None:
        super().__init__(parent)
        self.current = model
        self._settings = settings
        self._worker = Worker(self)
        self._add_to_recent()

    @property
    def source(self) -> str:
        folder = self.current.bundle.folder.resolve()
        return BUNDLED if folder == model_folder(BUNDLED).resolve() else str(folder)

    @property
    def is_loading(self) -> bool:
        return self._worker.is_busy

    @property
    def recent(self) -> dict[str, str]:
        """Names by source, the latest first. The bundled model is not among them."""
        try:
            stored = str(self._settings.value("recent_models", "{}"))
            return msgspec.json.decode(stored, type=dict[str, str])
        except (msgspec.DecodeError, RecursionError):
            return {}

    def choose(self, source: str | Path) -> None:
        """Load a model in the background. The old one stays till then, or if this is refused."""
        self.progressed.emit("Opening the model…")
        self._worker.run_instead(partial(_tried_model, str(source)), self._loaded)

    def _loaded(self, future: Future[Model]) -> None:
        self.progressed.emit("")
        try:
            self.current = future.result()
        except MaculaMapError as error:
            self.refused.emit(f"{error} The model in use has not changed.")
            return
        self._settings.setValue("model", self.source)
        self._add_to_recent()
        self.changed.emit()

    def _add_to_recent(self) -> None:
        if self.source != BUNDLED:
            others = [entry for entry in self.recent.items() if entry[0] != self.source]
            latest = [(self.source, self.current.manifest.name), *others][:MAX_RECENT]
            self._settings.setValue("recent_models", msgspec.json.encode(dict(latest)).decode())


def last_chosen_model(settings: QSettings) -> tuple[Model, str]:
    """The model last chosen; if that no longer opens, the bundled one and a message on why."""
    source, problem = str(settings.value("model", BUNDLED)), ""
    if source != BUNDLED:
        try:
            return _tried_model(source), ""
        except BundleError as error:
            problem = f"{error} The bundled model is in use instead."
    return load_model(BUNDLED), problem


def _tried_model(source: str) -> Model:
    """Load a model and try it on the sample, since it can match its checksums and not work."""
    try:
        estimator = Estimator(source, Device.CPU)
        has_numbers = bool(estimator.estimate(SAMPLE_PHOTO).readings())
    except MaculaMapError:
        raise
    except Exception as error:
        raise BundleError(f"The model in {source} is damaged: it cannot be run.") from error
    if not has_numbers:
        raise BundleError(f"The model in {source} is damaged: its maps have no values.")
    return estimator.model


class DeviceSetting(QObject):
    """The device that networks run on. One named at launch holds without being remembered."""

    fell_back = Signal(str)
    """A sentence on why the CPU has taken over from the GPU."""

    def __init__(self, named: Device | None, settings: QSettings, parent: QObject) -> None:
        super().__init__(parent)
        self._settings = settings
        saved = settings.value("device")
        self.value = named or next((one for one in Device if one == saved), Device.AUTO)
        set_default_device(self.value)
        FALLBACKS.addHandler(handler := _Forwarder(self.fell_back.emit))
        self.destroyed.connect(lambda: FALLBACKS.removeHandler(handler))

    def choose(self, device: Device) -> None:
        """Use this device from the next estimate on, and at the next launch."""
        self.value = device
        self._settings.setValue("device", device.value)
        set_default_device(device)


class _Forwarder(logging.Handler):
    def __init__(self, send: Callable[[str], object]) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send(record.getMessage())
