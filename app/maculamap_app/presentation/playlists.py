"""A playlist: the slides of a show, in order. The store keeps these fields as JSON."""

from dataclasses import dataclass, replace
from enum import StrEnum, auto
from pathlib import Path
from typing import Literal

from maculamap_resources import DRAWN_SAMPLE_PHOTO, SAMPLE_PHOTO

USUAL_PACE_S = 6
SAMPLES = {"Healthy eye": SAMPLE_PHOTO, "With drawn lesions": DRAWN_SAMPLE_PHOTO}


class StepKind(StrEnum):
    """A part of a story that a playlist can leave out. They are in the order of telling."""

    PHOTO = auto()
    LANDMARKS = auto()
    ZOOM = auto()
    ENHANCED = auto()
    SIGNS = auto()
    NETWORK = auto()
    RELIEF = auto()
    INTERVAL = auto()
    CUT = auto()
    OCT = auto()


@dataclass(frozen=True)
class Slide:
    """One macula, or two side by side."""

    kind: Literal["photo", "sample", "illustration"]
    source: str
    """A photo's absolute path, or the title of a sample or an illustration."""
    beside: "Slide | None" = None

    @classmethod
    def of_photo(cls, path: Path) -> "Slide":
        return cls("photo", str(path.absolute()))

    @property
    def is_one_eye(self) -> bool:
        return self.kind != "illustration" and self.beside is None

    def paired_with(self, other: "Slide") -> "Slide":
        return replace(self, beside=replace(other, beside=None))


@dataclass(frozen=True)
class Playlist:
    slides: tuple[Slide, ...] = ()
    loop: bool = False
    """Move on without a presenter, and start again at the end."""
    seconds_per_step: int = USUAL_PACE_S
    """The pace. Steps with more to read or to watch take somewhat longer."""
    screen: str = ""
    """The name of the screen to open on; empty, or not connected, means the viewer's own."""
    title: str = "How thick is the retina? An estimate from one photo"
    steps: tuple[StepKind, ...] = tuple(StepKind)


_HEALTHY, _DRAWN = (Slide("sample", title) for title in SAMPLES)
SAMPLE_SHOW = Playlist(
    (
        _DRAWN,
        _HEALTHY.paired_with(_DRAWN),
        Slide("illustration", "Healthy pit").paired_with(Slide("illustration", "Oedema")),
        Slide("illustration", "Macular hole"),
    ),
    loop=True,
)
