"""A playlist: the slides of a presentation, in order. The store keeps these fields as JSON."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Slide:
    kind: Literal["photo", "illustration"]
    source: str
    """A photo's absolute path, or an illustration's title."""


@dataclass(frozen=True)
class Playlist:
    slides: tuple[Slide, ...] = ()
    loop: bool = False
    """Move on without a presenter, and start again at the end."""
    seconds_per_step: int = 6
    screen: str = ""
    """The name of the screen to open on; empty, or not connected, means the viewer's own."""
