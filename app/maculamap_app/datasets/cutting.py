"""Turn a folder of report pages into a dataset that holds nothing but the two rectangles."""

from dataclasses import dataclass, field
from pathlib import Path

from maculamap.datasets.layout import MAPS, PHOTOS, TABLE
from maculamap.datasets.pages import Layout, read_page
from maculamap.errors import PageError
from maculamap.files import new_folder, printable
from maculamap.parallel import on_all_cores
from maculamap.photos.details import Details
from maculamap.photos.folders import photo_paths
from maculamap.photos.patterns import NamePattern
from maculamap.progress import Track, progress_bar
from maculamap_app.drawing.canvas import png_bytes
from maculamap_app.exports.tables import csv_text


@dataclass(frozen=True)
class PageCutter:
    """Cuts pages into pairs. These are numbered, since a page's name often names its patient."""

    folder: Path
    layout: Layout
    pattern: NamePattern = field(default_factory=NamePattern)
    """How the pages' names say the patient."""
    keep_names: bool = False

    def run(self, out: Path, track: Track = progress_bar) -> tuple[int, list[str]]:
        """How many pairs were cut, and a line for each page that was skipped."""
        self.layout.check()
        if out.resolve().is_relative_to(self.folder.resolve()):
            raise PageError("The dataset must not be saved among the pages; choose another folder.")
        paths, skipped, stems = pages_in(self.folder), [], set[str]()
        rows: list[tuple[str, str, str]] = []
        patients: dict[str, int] = {}
        with new_folder(out) as dataset:
            results = track(on_all_cores(self._cut, paths), len(paths), "Cutting pages")
            for number, (path, result) in enumerate(zip(paths, results, strict=True), start=1):
                name = printable(path.relative_to(self.folder))
                stem = name.removesuffix(path.suffix) if self.keep_names else f"{number:05}"
                if stem.casefold() in stems:
                    result = "Another page has this name but for its extension."
                if isinstance(result, str):
                    skipped.append(f"{name}: {result}")
                    continue
                stems.add(stem.casefold())
                for kind, content in zip((PHOTOS, MAPS), result, strict=True):
                    file = dataset / kind / f"{stem}.png"
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(content)
                details = self.pattern.apply(path, Details())
                if details.patient:
                    label = details.patient.key
                    patient = patients.setdefault(label, len(patients) + 1)
                    rows.append((f"{PHOTOS}/{stem}.png", f"P{patient:05}", details.eye or ""))
            if not stems:
                raise PageError(f"No page could be cut. {skipped[0]}")
            if rows:
                table = csv_text([("file", "patient", "eye_id"), *rows])
                (dataset / TABLE).write_bytes(table.encode())
        return len(stems), skipped

    def _cut(self, path: Path) -> tuple[bytes, bytes] | str:
        if self.pattern.text and not self.pattern.apply(path, Details()).patient:
            return f"The pattern {self.pattern.text} finds no patient in its name."
        try:
            photo, oct_map = self.layout.cut(read_page(path))
        except PageError as error:
            return str(error)
        return png_bytes(photo), png_bytes(oct_map)


def pages_in(folder: Path) -> list[Path]:
    if not (paths := photo_paths([folder])):
        raise PageError(f"{folder} holds no pages.")
    return paths


def cut_summary(count: int, skipped: list[str], out: Path) -> str:
    return (
        f"Pairs cut: {count}. Pages skipped: {len(skipped)}. The dataset is in {printable(out)}; "
        "look it over with `maculamap dataset check`."
    )
