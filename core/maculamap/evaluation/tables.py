"""A model's figures as tables, in Markdown that also reads well in a terminal."""

from collections.abc import Sequence
from dataclasses import dataclass

from maculamap.bundles.figures import (
    THICK_UM,
    THICKENED_CENTRE_UM,
    THIN_UM,
    BlurFigures,
    StageFigures,
    ThicknessFigures,
)
from maculamap.estimate.readings import GRID
from maculamap.stats.figures import (
    MIN_EYES,
    MIN_PATIENTS,
    Coverage,
    ErrorSummary,
    PixelAuc,
    RegionFigures,
)

REGION_COLUMNS = "Error, µm", "Average eye's", "Lower by, %", "Interval holds, %", "Width, µm"
THIRDS = "Photos with narrow intervals", "With middling intervals", "With wide intervals"
TOO_FEW = f"Tables leave out what rests on under {MIN_EYES} eyes, or under {MIN_PATIENTS} patients."

Rows = Sequence[Sequence[str]]
"""A table's cells, with its header first."""


@dataclass(frozen=True)
class Section:
    """A part of a report, in plain text. The terminal, a window and paper each lay it out."""

    title: str
    lines: Sequence[str] = ()
    rows: Rows = ()
    is_minor: bool = False
    """Whether it belongs to the section before it."""

    @property
    def text(self) -> str:
        sentences = "\n".join([self.title, *self.lines])
        return f"{sentences}\n\n{table(self.rows)}" if self.rows else sentences


def table(rows: Rows) -> str:
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    padded = (
        [cell.ljust(width) for cell, width in zip(line, widths, strict=True)] for line in lines
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in padded)


def region_label(name: str) -> str:
    return "Mean of all sectors" if name == GRID else name.replace("_", " ").capitalize()


def error_rows(figures: ThicknessFigures, *, with_average_eye: bool = True) -> Rows:
    """The error and the coverage over all, by sector, and by the width of the photo's intervals."""
    overall = "Every measured value" if figures.photos_without_map else "Every pixel"
    regions = {overall: RegionFigures(figures.error, figures.coverage)}
    regions |= {region_label(name): sector for name, sector in figures.sectors.items()}
    if len(figures.by_width) == len(THIRDS):
        regions |= dict(zip(THIRDS, figures.by_width, strict=True))
    rows: list[tuple[str, ...]] = [("Region", *REGION_COLUMNS)]
    rows += [(name, *_region(one)) for name, one in regions.items() if one.coverage.has_enough_eyes]
    if not with_average_eye:
        rows = [(name, error, *interval) for name, error, _, _, *interval in rows]
    return rows if len(rows) > 1 else []


def without_map_sentence(figures: ThicknessFigures) -> str:
    if not figures.photos_without_map:
        return ""
    return (
        f"For {figures.photos_without_map} of the photos the OCT gave only sector means, so the "
        "rest of their maps, and the intervals of single points, are unchecked."
    )


def hatched_sentence(figures: ThicknessFigures) -> str:
    if figures.hatched_percent is None:
        return ""
    return (
        f"Hatched, as diseased and of a thickness that cannot be told: "
        f"{figures.hatched_percent:.1f}% of the pixels. They count in every figure."
    )


def thickness_report(
    figures: ThicknessFigures, verdict: str, *, counts_thickened: bool = True
) -> str:
    """The errors beside the average eye's, under a sentence on what they show."""
    rows = error_rows(figures)
    parts = [
        f"{figures.photos} photos of {figures.patients} patients. Errors are mean absolute errors. "
        "Brackets hold 95% bootstrap intervals over patients.",
        without_map_sentence(figures),
        verdict,
        table(rows) if rows else TOO_FEW,
    ]
    if (thick := figures.coverage_where_thick) and thick.has_enough_eyes:
        share, width = _coverage(thick)
        parts.append(
            f"Where the OCT is over {THICK_UM:.0f} µm, the 90% interval holds it in {share} "
            f"percent of pixels, and is {width} µm wide."
        )
    if counts_thickened:
        parts.append(
            f"Of {figures.thickened_maculae} maculae with a centre over "
            f"{THICKENED_CENTRE_UM:.0f} µm, the estimate missed "
            f"{figures.thickened_maculae_missed}, by putting the centre at or under that. "
            f"The centre's interval held the truth in {figures.thickened_maculae_covered}."
        )
    parts.append(hatched_sentence(figures))
    found = {f"Over {THICK_UM:.0f} µm": figures.thick, f"Under {THIN_UM:.0f} µm": figures.thin}
    if areas := [(name, *_detection(d)) for name, d in found.items() if d and d.has_enough_eyes]:
        columns = "Average eye", "Map", "Map's gain", "Interval's end", "Its gain"
        parts.append(table([("AUC for finding pixels", *columns), *areas]))
    return "\n\n".join(filter(None, parts))


def stage_report(figures: Sequence[StageFigures], descriptions: Sequence[str]) -> str:
    """A row for each stage, and one for the map."""
    names = [f"U-Net {number}" for number in range(1, len(figures))] + ["The map"]
    rows = [("Stage", *REGION_COLUMNS[:3])]
    rows += [(name, *_error(stage.error)) for name, stage in zip(names, figures, strict=True)]
    if not descriptions:
        return table(rows)
    jobs = [("Its job", "From the stage before, µm")] + [
        (job, "" if one.from_previous_um is None else f"{one.from_previous_um:.1f}")
        for job, one in zip([*descriptions, ""], figures, strict=True)
    ]
    return table([(*row, *job) for row, job in zip(rows, jobs, strict=True)])


def blur_report(curve: Sequence[BlurFigures]) -> str:
    rows = [(f"{p.sigma_px:g}", f"{p.sharpness:.2f}", *_region(p.figures)) for p in curve]
    return table([("Added blur, px", "Sharpness", *REGION_COLUMNS), *rows])


def _region(figures: RegionFigures) -> tuple[str, ...]:
    return *_error(figures.error), *_coverage(figures.coverage)


def _error(error: ErrorSummary) -> tuple[str, str, str]:
    return f"{error.model_um:.1f}", f"{error.average_eye_um:.1f}", f"{error.gain_percent:.1f}"


def _coverage(coverage: Coverage) -> tuple[str, str]:
    return f"{coverage.percent:.0f}", f"{coverage.width_um:.0f}"


def _detection(found: PixelAuc) -> tuple[str, ...]:
    return (
        f"{found.average_eye_auc:.3f}",
        f"{found.map_auc:.3f}",
        f"{found.map_gain:+.3f}",
        f"{found.bound_auc:.3f}",
        f"{found.bound_gain:+.3f}",
    )
