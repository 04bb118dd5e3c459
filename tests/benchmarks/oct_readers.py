"""How fast OCT files are read, and how far real Cirrus maps lie from their printed figures."""

from contextlib import suppress
from functools import partial

import numpy as np
from timing import Figure, median_ms

import oct_files
from maculamap.errors import MapError
from maculamap.oct.reading import list_scans, read_scans
from maculamap.oct.reports.cirrus_sheet import find_sheet
from maculamap.oct.reports.documents import open_document
from maculamap.oct.reports.layouts import mark_layout
from maculamap.oct.reports.page import Box
from maculamap.thickness.etdrs import Sector, sector_means

DRAGGED_BAR = Box(821, 446, 48, 461)
"""Where a user might drag over the bar of a Cirrus page on Letter paper."""


def distances(work, maps_um, scans, at_most=(None, None)):
    """The worst ring sector and the worst centre, on the grid that each page prints."""
    errors_um = {sector: [] for sector in Sector}
    for thickness_um, scan in zip(maps_um, scans, strict=True):
        means_um = sector_means(thickness_um, scan.oct_map.etdrs_grid)
        for sector, printed_um in scan.oct_map.printed_um.items():
            errors_um[sector].append(abs(means_um[sector] - printed_um))
    centres = errors_um.pop(Sector.CENTRE)
    rings = np.concatenate(list(errors_um.values()))
    for name, errors, limit in zip(
        ("ring sectors", "centres"), (rings, centres), at_most, strict=True
    ):
        yield Figure(f"{work}: worst of {len(errors)} {name}", np.max(errors), "µm", at_most=limit)


def marked_as_by_a_user(page):
    sheet = find_sheet(page)
    left, top, right, bottom = np.multiply(sheet.scanned_square(), sheet.px_per_pt)
    dragged = Box(
        *np.rint([*np.add(sheet.origin_px, (left, top)), right - left, bottom - top]).astype(int)
    )
    return mark_layout("", page, page.snapped(dragged), page.snapped(DRAGGED_BAR), (0, 500), 6)


def measure(inputs):
    folder, scans = inputs.data / "oct-files", []
    for path in sorted(folder.glob("*.pdf")):
        with suppress(MapError):  # A failed scan.
            scans += read_scans(path)
    yield from distances("Cirrus", [scan.oct_map.thickness_um for scan in scans], scans, (10, 15))
    pages = [open_document(scan.header.path).page(0) for scan in scans]
    layout = marked_as_by_a_user(pages[0])
    marked_um = [layout.read(page).thickness_um for page in pages]
    yield from distances("The same pages, marked on the first", marked_um, scans)

    report = scans[0].header.path
    drawing = Figure("Drawing its page", median_ms(partial(open_document(report).page, 0), 7))
    for work, job in (
        ("List a Cirrus PDF", partial(list_scans, report)),
        ("Read a Cirrus PDF", partial(read_scans, report)),
        ("Read a marked page once drawn", partial(layout.read, pages[0])),
    ):
        yield Figure(work, median_ms(job, 7), baseline=drawing)
    for work, path in (
        ("Read a real .fda, without pictures", folder / "topcon.fda"),
        ("Read a made .vol of 49 B-scans", oct_files.write_vol(inputs.scratch / "a.vol")),
        ("Read a made XML of 49 B-scans", oct_files.write_xml(inputs.scratch / "a.xml")),
    ):
        yield Figure(work, median_ms(partial(read_scans, path), 7))
