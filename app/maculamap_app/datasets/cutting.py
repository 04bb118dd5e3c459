"""Turn a folder of report pages into a dataset that holds nothing but two marked rectangles."""

import random
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from maculamap.arrays import Array
from maculamap.datasets.layout import MAPS, PHOTOS, TABLE
from maculamap.errors import MapError
from maculamap.files import new_folder, printable
from maculamap.macula.quality import judge_photo
from maculamap.oct.bare_maps import squared
from maculamap.oct.reports.documents import open_document
from maculamap.oct.reports.page import MIN_SIDE_PX, REDUCED_PAGE_PX, Box, MarkedBox, ReportPage
from maculamap.parallel import on_all_cores
from maculamap.photos.details import Details
from maculamap.photos.folders import photo_paths
from maculamap.photos.patterns import NamePattern
from maculamap.photos.photo import Photo
from maculamap.progress import Track, progress_bar
from maculamap_app.datasets.importing import KEY_ENDING, beside, write_private
from maculamap_app.drawing.canvas import png_bytes
from maculamap_app.exports.tables import csv_text

MAX_SHIFT_SHARE = 0.02
"""How far a picture may move, as a share of its side: 0.14 mm of a 7 mm map."""
SLACK_PX = 2


@dataclass(frozen=True)
class PairBoxes:
    """Where a device's pages have the photo and the map."""

    photo: MarkedBox
    oct_map: MarkedBox

    @classmethod
    def on(cls, page: ReportPage, photo: Box, oct_map: Box) -> "PairBoxes":
        """Raises MapError, which says what to correct."""
        boxes = cls(MarkedBox.on(page, photo, "photo"), MarkedBox.on(page, oct_map, "map"))
        corners = np.array([photo.edges, oct_map.edges])
        if (corners[:, :2].max(axis=0) < corners[:, 2:].min(axis=0) - SLACK_PX).all():
            raise MapError("The two rectangles overlap.")
        if not (boxes.photo.picture and boxes.oct_map.picture):
            name = "map" if boxes.photo.picture else "photo"
            raise MapError(f"The {name}'s rectangle is largely paper or text.")
        map_rgb = boxes.cut(page)[1]
        try:
            squared(map_rgb)
        except MapError as error:
            raise MapError("The map's rectangle must hold its square, and no more.") from error
        return boxes

    def cut(self, page: ReportPage) -> tuple[Array, Array]:
        """The photo and the map. Raises MapError for another layout, where a name may lie there."""
        if not self.photo.has_shape_of(page):
            raise MapError("The page has another shape than the one that was marked.")
        photo, oct_map = _cut(page, self.photo, "photo"), _cut(page, self.oct_map, "map")
        if judge_photo(Photo.from_rgb(photo)):
            raise MapError("The photo's rectangle holds no colour fundus photo.")
        return photo, oct_map


def _cut(page: ReportPage, marked: MarkedBox, name: str) -> Array:
    box = marked.box_on(page)
    if min(box.width, box.height) < MIN_SIDE_PX:
        raise MapError(f"The page is too small: its {name} has under {MIN_SIDE_PX} px.")
    pixel = max(1, marked.scales(page)[0], max(page.width, page.height) / REDUCED_PAGE_PX)
    allowed_px = MAX_SHIFT_SHARE * max(box.width, box.height) + SLACK_PX * pixel
    if marked.picture_shift_px(page, box) > allowed_px:
        raise MapError(f"The page has another layout: its {name} is not where marked.")
    # A square that has moved shows other retina than the photo's rectangle does.
    if np.abs(marked.square_shift_px(page)).max() > allowed_px - pixel:
        raise MapError(f"The scanned square has moved: the {name} is not where marked.")
    return box.of(page.rgb).copy()


@dataclass(frozen=True)
class PageCutter:
    """Cuts pages into pairs. These are numbered, since a page's name often names its patient."""

    folder: Path
    boxes: PairBoxes
    pattern: NamePattern = field(default_factory=NamePattern)
    """How the pages' names say the patient."""
    keep_names: bool = False

    def run(self, out: Path, track: Track = progress_bar) -> tuple[int, list[str]]:
        """How many pairs were cut, and a line for each page that was skipped."""
        if out.resolve().is_relative_to(self.folder.resolve()):
            raise MapError("The dataset must not be saved among the pages; choose another folder.")
        paths, skipped, key = pages_in(self.folder), [], dict[str, tuple[str, str]]()
        if not self.keep_names:
            random.SystemRandom().shuffle(paths)  # The order of the names would give them away.
        rows: list[tuple[str, str, str]] = []
        patients: dict[str, int] = {}
        with new_folder(out) as dataset:
            results = track(on_all_cores(self._cut, paths), len(paths), "Cutting pages")
            for number, (path, result) in enumerate(zip(paths, results, strict=True), start=1):
                name = printable(path.relative_to(self.folder))
                stem = name.removesuffix(path.suffix) if self.keep_names else f"{number:05}"
                if stem.casefold() in key:
                    result = "Another page has this name but for its extension."
                if isinstance(result, str):
                    skipped.append(f"{name}: {result}")
                    continue
                key[stem.casefold()] = stem, name
                for kind, content in zip((PHOTOS, MAPS), result, strict=True):
                    file = dataset / kind / f"{stem}.png"
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(content)
                details = self.pattern.apply(path, Details())
                if details.patient:
                    label = details.patient.key
                    patient = patients.setdefault(label, len(patients) + 1)
                    rows.append((f"{PHOTOS}/{stem}.png", f"P{patient:05}", details.eye or ""))
            if not key:
                raise MapError(f"No page could be cut. {min(skipped)}")
            if rows:
                table = csv_text([("file", "patient", "eye_id"), *rows])
                (dataset / TABLE).write_bytes(table.encode())
            if not self.keep_names:
                write_private(beside(out, KEY_ENDING), [("pair", "page"), *key.values()])
        return len(key), sorted(skipped)

    def _cut(self, path: Path) -> tuple[bytes, bytes] | str:
        if self.pattern.text and not self.pattern.apply(path, Details()).patient:
            return f"The pattern {self.pattern.text} finds no patient in its name."
        try:
            photo, oct_map = self.boxes.cut(open_document(path).page(0))
        except MapError as error:
            return str(error)
        return png_bytes(photo), png_bytes(oct_map)


def pages_in(folder: Path) -> list[Path]:
    if not (paths := photo_paths([folder])):
        raise MapError(f"{folder} holds no pages.")
    return paths


def cut_summary(count: int, skipped: list[str], out: Path) -> str:
    return (
        f"Pairs cut: {count}. Pages skipped: {len(skipped)}. The dataset is in {printable(out)}; "
        "look it over with `maculamap dataset check`."
    )
