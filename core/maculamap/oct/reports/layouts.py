"""Where a device puts its map and colour bar on a page, as a user marked it once."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import msgspec
import numpy as np

from maculamap.arrays import Array
from maculamap.errors import MapError, UnknownPageError
from maculamap.files import printable, read_file, write_atomically
from maculamap.installation import data_folder
from maculamap.oct import colour_maps
from maculamap.oct.bare_maps import WORKING_PX
from maculamap.oct.form import Limits, bar_colours, scale_from_bar
from maculamap.oct.maps import MAX_MAP_PX, SCAN_LIMITS_MM, OctMap, resampled
from maculamap.oct.numbers import USUAL_UM
from maculamap.oct.reports.page import MIN_SIDE_PX, Box, MarkedBox, ReportPage
from maculamap.oct.translucent import MAX_USUAL_MISFIT, likeliest_opacity, read_translucent
from maculamap.thickness.colours import ColourScale

FORMAT = 1
BAR_SAMPLES = 24
MAX_BAR_DISTANCE = 20
"""How far the colours of a page's bar may be, on average, from those that were marked."""
MIN_OPAQUE = 0.9
MIN_KNOWN_SHARE = 0.5
MAX_SHIFT_SHARE = 0.04


class PageLayout(msgspec.Struct, frozen=True):
    """One device's page. Of the page that was marked, it keeps only the colours of the bar."""

    device: str
    page_px: tuple[int, int]
    map_box: Box
    bar_box: Box
    limits_um: Limits
    """At the bar's left or lower end, and at the other."""
    width_mm: float
    bar: list[tuple[int, int, int]]
    opacity: float
    picture_box: Box | None
    outline_offset: tuple[float, float] | None
    format: int = FORMAT

    @property
    def marked(self) -> MarkedBox:
        return MarkedBox(self.page_px, self.map_box, self.picture_box, self.outline_offset)

    def fits(self, page: ReportPage) -> bool:
        """Whether the page has this shape, and this bar in this place."""
        bar = self._bar_on(page)
        if not (self.marked.has_shape_of(page) and bar.size and max(bar.shape) >= BAR_SAMPLES):
            return False
        return bool(np.linalg.norm(_samples(bar) - self.bar, axis=1).mean() <= MAX_BAR_DISTANCE)

    def scale_on(self, page: ReportPage) -> ColourScale:
        return scale_from_bar(self._bar_on(page), self.limits_um)

    def read(self, page: ReportPage) -> OctMap:
        """The map on a page that fits. The colours are those of that page's own bar."""
        box = self._map_box_on(page)
        scale = self.scale_on(page)
        side = int(np.clip(max(box.width, box.height), *WORKING_PX))
        rgb = cv2.resize(box.of(page.rgb), (side, side), interpolation=cv2.INTER_NEAREST_EXACT)
        if self.opacity >= MIN_OPAQUE:
            is_painted = colour_maps.fitting_share(rgb, scale) >= colour_maps.MIN_FITTING_SHARE
            thickness_um = colour_maps.read_colours(rgb, scale)
        else:
            is_painted = likeliest_opacity(rgb, scale, [self.opacity])[1] <= MAX_USUAL_MISFIT
            thickness_um = read_translucent(rgb, scale, self.opacity)
        if not is_painted or np.isfinite(thickness_um).mean() < MIN_KNOWN_SHARE:
            raise MapError(
                "The map's colours are not those of the bar, opaque or on a grey picture."
            )
        if not USUAL_UM[0] <= (median_um := np.nanmedian(thickness_um)) <= USUAL_UM[1]:
            raise MapError(
                f"The map's median is {median_um:.0f} µm, which no macula's is; "
                "check the µm at the bar's ends."
            )
        field_mm = self.width_mm * max(1, box.height / box.width)
        square_um = _in_a_square(thickness_um, box.width / box.height)
        return OctMap(square_um, self.description, round(field_mm, 2), device=self.device)

    @property
    def description(self) -> str:
        low, high = sorted(self.limits_um)
        kind = "opaque" if self.opacity >= MIN_OPAQUE else f"{self.opacity:.0%} opaque"
        return (
            f"{self.device} page as marked, {kind}, scale {low:g}–{high:g} µm, "
            f"{self.width_mm:g} mm wide, its middle taken as the fovea"
        )

    def _bar_on(self, page: ReportPage) -> Array:
        return self.bar_box.scaled(*self.marked.scales(page)).of(page.rgb)

    def _map_box_on(self, page: ReportPage) -> Box:
        """The map's rectangle, which follows a square that has moved."""
        box, (across, down) = self.marked.box_on(page), self.marked.square_shift_px(page)
        box = box._replace(x=box.x + round(across), y=box.y + round(down))
        if min(box.width, box.height) >= MIN_SIDE_PX and page.holds(box):
            shift = self.marked.picture_shift_px(page, box) / max(box.width, box.height)
            if not self.picture_box or shift < (np.inf if self.outline_offset else MAX_SHIFT_SHARE):
                return box
        raise MapError(f"This page has the bar of {self.device}, but no map where it was marked.")


def mark_layout(
    device: str, page: ReportPage, map_box: Box, bar_box: Box, limits_um: Limits, width_mm: float
) -> PageLayout:
    """The layout that these marks describe. Raises MapError, which says what to correct."""
    marked = MarkedBox.on(page, map_box, "map")
    thin, long = sorted((bar_box.width, bar_box.height))
    if thin < 1 or long < max(BAR_SAMPLES, 2 * thin) or not page.holds(bar_box):
        raise MapError("Mark the colour bar alone, from one of its ends to the other.")
    if not SCAN_LIMITS_MM[0] <= width_mm <= SCAN_LIMITS_MM[1]:
        raise MapError("The scan's width must be from {:g} to {:g} mm.".format(*SCAN_LIMITS_MM))
    bar = bar_box.of(page.rgb)
    return PageLayout(
        device,
        marked.page_px,
        map_box,
        bar_box,
        limits_um,
        width_mm,
        [tuple(colour) for colour in _samples(bar).tolist()],
        likeliest_opacity(map_box.of(page.rgb), scale_from_bar(bar, limits_um))[0],
        marked.picture,
        marked.outline_offset,
    )


def layouts_folder() -> Path:
    return data_folder() / "devices"


def save_layout(layout: PageLayout) -> None:
    """Save a layout, in place of any of the same device."""
    if not layout.device:
        raise MapError("Type the device's name.")
    folder = layouts_folder()
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(exist_ok=True)
    name = hashlib.sha256(layout.device.casefold().encode()).hexdigest()[:16]
    write_atomically(folder / f"{name}.json", msgspec.json.format(msgspec.json.encode(layout)))


def saved_layouts(first: str = "") -> list[PageLayout]:
    """The layouts, with that of the device `first` before the others, and then the newest."""
    usable = [layout for layout in _saved() if isinstance(layout, PageLayout)]
    return sorted(usable, key=lambda layout: layout.device.casefold() != first.casefold())


@contextmanager
def naming_unusable_layouts() -> Iterator[None]:
    """Add to the refusal of an unknown page each layout that might have read it, and why not."""
    try:
        yield
    except UnknownPageError as error:
        faults = (fault for fault in _saved() if isinstance(fault, str))
        raise UnknownPageError(" ".join([str(error), *faults]), error.id) from error


class _Format(msgspec.Struct):
    format: int = FORMAT


def _saved() -> Iterator[PageLayout | str]:
    """Each file's layout, or a sentence on why it cannot be used. The newest comes first."""
    for file in sorted(layouts_folder().glob("*.json"), key=lambda file: -file.lstat().st_mtime):
        subject = f"The saved layout {printable(file)}"
        try:
            content = read_file(file, 1)
            if msgspec.json.decode(content, type=_Format).format > FORMAT:
                yield f"{subject} is from a newer MaculaMap; update this one to use it."
            else:
                yield msgspec.json.decode(content, type=PageLayout)
        except (OSError, msgspec.DecodeError, UnicodeError):
            yield f"{subject} is damaged or cannot be read; mark its device again, or delete it."


def _samples(bar: Array) -> Array:
    colours = cv2.resize(bar_colours(bar)[None], (BAR_SAMPLES, 1), interpolation=cv2.INTER_AREA)
    return np.asarray(colours[0], int)


def _in_a_square(stretched_um: Array, aspect: float) -> Array:
    """A map that was stretched to a square, in its own shape again, with NaN beside it."""
    side = min(len(stretched_um), MAX_MAP_PX)
    square_um = resampled(stretched_um, side)
    if (margin := round(side * (1 - min(aspect, 1 / aspect)) / 2)) <= side // 100:
        return square_um
    lines = np.linspace(0, side - 1, side - 2 * margin).round().astype(int)
    wide_um = (square_um if aspect > 1 else square_um.T)[lines]
    wide_um = np.pad(wide_um, ((margin, margin), (0, 0)), constant_values=np.nan)
    return wide_um if aspect > 1 else wide_um.T
