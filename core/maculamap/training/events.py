"""What a training run tells a program that watches it. Reading these needs no TensorFlow."""

import json
import time
from collections.abc import Callable, Iterable, Iterator

import msgspec

from maculamap.progress import Thing, progress_bar

PROGRESS_EVERY_S = 0.2


class Progress(msgspec.Struct, frozen=True, tag="progress", tag_field="event"):
    """How far the present pass has come."""

    title: str
    done: int
    total: int
    share: float
    """Roughly how much of the whole run is over, from 0 to 1. It never falls."""


class CurvePoint(msgspec.Struct, frozen=True, tag="curve", tag_field="event"):
    """The error on patients who were set aside, with so many terms in the correction.

    With no terms, it is the starting model's, once that is corrected for the devices' offset.
    """

    fit: str
    terms: int
    error_um: float


class Finished(msgspec.Struct, frozen=True, tag="finished", tag_field="event"):
    """The model is written."""

    report: str


class Failed(msgspec.Struct, frozen=True, tag="failed", tag_field="event"):
    """The run ended without a model, for the reason in this sentence."""

    message: str


Event = Progress | CurvePoint | Finished | Failed


def read_event(line: bytes) -> Event:
    event: Event = msgspec.json.decode(line, type=Event)
    return event


def event_line(event: Event) -> str:
    """An event as one line of JSON, in ASCII so that any code page carries it."""
    return json.dumps(msgspec.to_builtins(event))


class Monitor:
    """Turns the passes of a run into events."""

    def __init__(self, send: Callable[[Event], object] = lambda _event: None) -> None:
        self.send = send
        self._title = ""
        self._pass_start = self._pass_end = self._part_end = self._due = 0.0

    def begin_part(self, share: float) -> None:
        """Go on to a part that takes this share of the run."""
        self._title, self._pass_end = "", self._part_end
        self._part_end = min(self._part_end + share, 1)

    def advance(self, title: str, done: int, total: int) -> None:
        """Report on a pass. A part does not count its passes, so each takes half of the rest."""
        if title != self._title:
            self._title, self._pass_start, self._due = title, self._pass_end, 0
            self._pass_end = (self._pass_end + self._part_end) / 2
        if done == total or time.monotonic() >= self._due:
            self._due = time.monotonic() + PROGRESS_EVERY_S
            gained = (self._pass_end - self._pass_start) * done / max(total, 1)
            self.send(Progress(title, done, total, round(self._pass_start + gained, 4)))

    def track(self, things: Iterable[Thing], total: int, title: str) -> Iterator[Thing]:
        """A `Track` that sends events as well as drawing a bar."""
        for done, thing in enumerate(progress_bar(things, total, title), start=1):
            yield thing
            self.advance(title, done, total)
