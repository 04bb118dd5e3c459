"""Choose the device that networks run on: for the whole program, or within a `with` block."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import StrEnum


class Device(StrEnum):
    AUTO = "auto"
    """The CPU, until a long job shows that a real GPU is faster."""
    CPU = "cpu"
    GPU = "gpu"
    """LiteRT's accelerator, on any adapter. The CPU takes over whatever that cannot run."""


FALLBACKS = logging.getLogger("maculamap.device")
"""Gets a warning when the CPU takes over from the GPU. Unless handled, Python prints it."""

_default = Device.CPU
_override: ContextVar[Device | None] = ContextVar("device", default=None)
_reported: set[str] = set()
_reporting = threading.Lock()


def current_device() -> Device:
    return _override.get() or _default


def set_default_device(device: Device) -> None:
    """Choose the device for every thread. If the GPU has failed, that will be reported anew."""
    global _default
    _default = device
    _reported.clear()


@contextmanager
def on_device(device: Device) -> Iterator[None]:
    """Choose the device for what this thread does in the block."""
    token = _override.set(device)
    try:
        yield
    finally:
        _override.reset(token)


def report_fallback(sentence: str) -> None:
    """Tell the user, once, why the CPU is in use."""
    with _reporting:
        if sentence not in _reported:
            _reported.add(sentence)
            FALLBACKS.warning(sentence)
