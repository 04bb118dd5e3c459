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


PAPER = Palette("#ffffff", "#16202a", "#5c6975", "#c9d1d9", "#17607d", "#6e4500", "#fdf3dc")
SCREEN = Palette("#11151a", "#e3e8ee", "#94a1af", "#2b333d", "#5cb8dc", "#f2c879", "#33290f")


VIEW_GROUND = "#0a0d10"
RAISED = "#1a2028"
SELECTED = "#21485a"
