"""The manual's pages and the links between them. A page's name is its path in the repository."""

import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import maculamap_resources
from maculamap_resources import MANUAL

RESOURCES = "resources/maculamap_resources/"
PICTURE = re.compile(r"!\[[^\]]*\]\(([^)]+)\)")
FOR_CLINICS = (
    "reading",
    "viewer",
    "signs",
    "reports",
    "archive",
    "oct-files",
    "presenting",
    "install",
)


@dataclass(frozen=True)
class ManualPage:
    """One Markdown file of the manual."""

    name: str
    markdown: str

    @property
    def title(self) -> str:
        return self.markdown.partition("\n")[0].lstrip("# ").replace("`", "")

    @property
    def pictures(self) -> list[Path]:
        return [path_of(self.target_of(link)[0]) for link in PICTURE.findall(self.markdown)]

    def mentions(self, words: str) -> bool:
        return " ".join(words.casefold().split()) in " ".join(self.markdown.casefold().split())

    def target_of(self, link: str) -> tuple[str, str]:
        """The name of the file that a link on this page leads to, and its heading's anchor."""
        path, _, anchor = unquote(link).partition("#")
        name = posixpath.normpath(posixpath.join(posixpath.dirname(self.name), path))
        return name if path else self.name, anchor


def contents() -> dict[str, list[ManualPage]]:
    """Every page, under the heading of its readers."""
    docs = {path.stem: f"docs/{path.name}" for path in sorted(MANUAL.glob("docs/*.md"))}
    models = sorted(path_of(f"{RESOURCES}models").glob("*/card.md"), reverse=True)
    cards = [f"{RESOURCES}models/{card.parent.name}/{card.name}" for card in models]
    names = {
        "In the clinic": [docs[stem] for stem in FOR_CLINICS if stem in docs],
        "For research": [name for stem, name in docs.items() if stem not in FOR_CLINICS],
        "Model cards": cards,
        "About": ["README.md", "CHANGELOG.md"],
    }
    return {
        heading: [ManualPage(name, path_of(name).read_text("utf-8")) for name in group]
        for heading, group in names.items()
    }


def path_of(name: str) -> Path:
    """Where this copy of MaculaMap keeps that file of the repository."""
    if name.startswith(RESOURCES):
        return Path(maculamap_resources.__file__).parent / name.removeprefix(RESOURCES)
    return MANUAL / name


def anchor_of(heading: str) -> str:
    """The name by which a link finds this heading, by GitHub's rule."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
