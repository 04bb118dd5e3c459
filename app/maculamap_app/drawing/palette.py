"""The colours and fonts of the screen and of paper."""

from dataclasses import dataclass
from typing import NamedTuple

FONT_FAMILIES = [
    "Inter",
    "Segoe UI",
    "Helvetica Neue",
    "Noto Sans",
    "Liberation Sans",
    "DejaVu Sans",
]


class Tone(NamedTuple):
    """The colours of one weight: `text` on the page or on `ground`, and `on_solid` on `solid`."""

    text: str
    ground: str
    solid: str
    on_solid: str


@dataclass(frozen=True)
class Palette:
    """The colours to draw with on one background.

    The tones run from the heaviest to the lightest. Red and orange are kept for a reader's
    decision, yellow for what the program saw, and violet for doubt about the photo.
    """

    ground: str
    text: str
    quiet: str
    rule: str
    accent: str
    caution: str
    caution_ground: str
    urgent: Tone
    referred: Tone
    marked_signs: Tone
    slight_signs: Tone
    doubt: Tone
    plain: Tone
    """For an eye without signs. It is grey, since green would say that the eye is healthy."""

    @property
    def signs(self) -> str:
        return self.marked_signs.text

    @property
    def plain_ground(self) -> str:
        return self.plain.ground


PAPER = Palette(
    *("#ffffff", "#16202a", "#5c6975", "#c9d1d9", "#17607d", "#6e4500", "#fdf3dc"),
    urgent=Tone("#b3141c", "#ffe0e0", "#c4161f", "#ffffff"),
    referred=Tone("#a84300", "#ffe6d0", "#c25100", "#ffffff"),
    marked_signs=Tone("#6b4e00", "#ffeaa6", "#f5c531", "#16202a"),
    slight_signs=Tone("#6b4e00", "#f7f3e4", "#eadca8", "#16202a"),
    doubt=Tone("#4b3f99", "#ebe8fb", "#5f52b8", "#ffffff"),
    plain=Tone("#16202a", "#eef1f4", "#c9d1d9", "#16202a"),
)
SCREEN = Palette(
    *("#11151a", "#e3e8ee", "#94a1af", "#2b333d", "#5cb8dc", "#f2c879", "#33290f"),
    urgent=Tone("#ff8a85", "#4d1215", "#d61f26", "#ffffff"),
    referred=Tone("#ffa45c", "#472508", "#ff8a2b", "#11151a"),
    marked_signs=Tone("#ffd84d", "#453807", "#f5c531", "#11151a"),
    slight_signs=Tone("#e3d395", "#1f2222", "#b8ab78", "#11151a"),
    doubt=Tone("#c3bbff", "#252343", "#5f52b8", "#ffffff"),
    plain=Tone("#e3e8ee", "#1a2028", "#94a1af", "#11151a"),
)

ALARM_TEXT, ALARM_GROUND = SCREEN.doubt.on_solid, SCREEN.doubt.solid
"""For a warning that the whole estimate may be wrong."""
VIEW_GROUND = "#0a0d10"
RAISED = "#1a2028"
SELECTED = "#21485a"
