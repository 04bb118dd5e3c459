"""The colours and fonts of the screen and of paper."""

from dataclasses import dataclass

FONT_FAMILIES = [
    "Inter",
    "Segoe UI",
    "Helvetica Neue",
    "Noto Sans",
    "Liberation Sans",
    "DejaVu Sans",
]


@dataclass(frozen=True)
class Palette:
    """The colours to draw with on one background."""

    ground: str
    text: str
    quiet: str
    rule: str
    accent: str
    caution: str
    caution_ground: str
    signs: str
    signs_ground: str
    plain_ground: str
    """Behind an eye without signs. It is grey, since green would say that the eye is healthy."""

    def of_signs(self, *, are_seen: bool) -> tuple[str, str]:
        """The colours of the line that names an eye's signs, and of its ground."""
        return (self.signs, self.signs_ground) if are_seen else (self.text, self.plain_ground)


PAPER = Palette(
    *("#ffffff", "#16202a", "#5c6975", "#c9d1d9", "#17607d"),
    *("#6e4500", "#fdf3dc", "#8f2f00", "#ffe6d5", "#eef1f4"),
)
SCREEN = Palette(
    *("#11151a", "#e3e8ee", "#94a1af", "#2b333d", "#5cb8dc"),
    *("#f2c879", "#33290f", "#ffb27d", "#42230f", "#1a2028"),
)

ALARM_TEXT, ALARM_GROUND = "#ffffff", "#a3261a"
VIEW_GROUND = "#0a0d10"
RAISED = "#1a2028"
SELECTED = "#21485a"
