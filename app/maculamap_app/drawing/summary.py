"""What is said of an eye and its signs, in the same words on screen, on paper and in files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from maculamap.estimate.estimator import Estimate
from maculamap.estimate.hatching import SWOLLEN_SCORE
from maculamap.estimate.readings import GRID, region_means
from maculamap.photos.details import isolated
from maculamap.signs.manifest import HEALTHY
from maculamap.signs.model import SignsModel
from maculamap.signs.names import CENTRAL_MM, Sign
from maculamap.signs.signs import Signs
from maculamap_app.drawing.palette import Palette, Tone

NOT_RULED_OUT = "which does not rule out swelling"
RAISED = "The map is up to {:.0f} µm above a healthy eye's."
HATCHED = "The hatched {:.0%} of the map looks diseased; a photo cannot tell its thickness."
VISIBLE_RISE_UM = 25.0
"""About an estimate's mean error. A smaller rise is not spoken of."""
ONLY_THE_MACULA = "Only the macula was looked at."
SLIGHT_LESIONS_MM2 = 0.5
HATCHED_SECTOR_SHARE = 0.1
HATCHED_MARK = "*"
HATCHED_NOTE = f"{HATCHED_MARK} Hatched: the photo cannot tell the thickness there."
DIM_NOTE = "Dimmed: go by the interval, since the value is unproven."
MIN_RATED_PHOTOS = 15
"""A smaller group's rate is mostly chance. The model card has it, with its interval."""
DISEASES = {
    Sign.VASCULAR: "vascular disease",
    Sign.MEMBRANE: "a macular membrane",
    Sign.DEGENERATION: "degeneration",
    Sign.FLUID: "a detachment",
    Sign.HOLE: "a macular hole",
}
NOT_MEASURED = "How often signs are missed, or seen in healthy eyes, has not been measured."


@dataclass(frozen=True)
class Summary:
    """The sentences about one eye, in the order in which they are read."""

    has_signs: bool
    signs: str
    figures: str
    """The distance to the nearest exudate, and the swelling score."""
    about_map: str
    """How far the map is raised and how much is hatched; empty where it is neither."""
    warnings: str
    is_grave: bool
    """The estimate may be wholly wrong, so the warnings are an alarm."""
    is_slight: bool = False
    """The only signs are a few specks that would not by themselves refer the eye."""
    interval_note: str = ""
    """Where the intervals are the narrow ones for screening, the sentence that says so."""

    @property
    def about_eye(self) -> str:
        return " ".join(filter(None, (self.figures, self.about_map, self.interval_note)))

    @property
    def details(self) -> str:
        """For a picture or a file. A window says only once that only the macula was looked at."""
        return f"{self.about_eye} {ONLY_THE_MACULA}"

    def tone(self, palette: Palette) -> Tone:
        if not self.has_signs:
            return palette.plain
        return palette.slight_signs if self.is_slight else palette.marked_signs

    @property
    def text(self) -> str:
        return f"{self.signs} {self.details} {self.warnings}".rstrip()


def summary_of(estimate: Estimate) -> Summary:
    rise_um = float(np.nan_to_num(estimate.rise_um).max())
    return replace(
        summary_of_signs(estimate.signs, rise_um, estimate.hatched_share),
        warnings=" ".join(estimate.warnings),
        interval_note=estimate.interval_note,
        is_grave=any(finding.is_grave for finding in estimate.findings),
    )


def summary_of_signs(signs: Signs, rise_um: float, hatched_share: float) -> Summary:
    """A summary without warnings. `rise_um` is the map's most above a healthy eye's."""
    exudate_mm = signs.exudate_mm
    nearest = "" if exudate_mm is None else f"Nearest exudate {exudate_mm:.1f} mm from the fovea. "
    return Summary(
        has_signs=bool(signs),
        signs=f"{signs.headline}."
        if signs
        else f"{signs.headline} in the macula, {NOT_RULED_OUT}.",
        figures=f"{nearest}Swelling score {signs.swelling_score:.2f} out of 1.",
        about_map=_about_map(rise_um, hatched_share),
        warnings="",
        is_grave=False,
        is_slight=_are_slight(signs),
    )


def sign_fields(estimate: Estimate) -> dict[str, str | float | None]:
    """The signs as the columns of a table, rounded as they are shown."""
    exudate_mm = estimate.exudate_mm
    return {
        "signs": ";".join(estimate.signs),
        "swelling_score": round(estimate.swelling_score, 2),
        "exudate_mm": None if exudate_mm is None else round(exudate_mm, 1),
    }


def source_label(taken: date | None, file_name: str) -> str:
    """A photo's date and file name. A right-to-left name does not reorder the date."""
    return " · ".join(str(part) for part in (taken, isolated(file_name)) if part)


def _are_slight(signs: Signs) -> bool:
    lesions_px = sum(int(mask.sum()) for mask in signs.lesion_masks.values())
    return (
        [*signs] == [Sign.VASCULAR]
        and lesions_px * signs.grid.mm_per_px**2 < SLIGHT_LESIONS_MM2
        and (signs.exudate_mm is None or signs.exudate_mm > CENTRAL_MM)
        and signs.swelling_score < SWOLLEN_SCORE
    )


def _about_map(rise_um: float, hatched_share: float) -> str:
    sentences = []
    if rise_um >= VISIBLE_RISE_UM:
        sentences.append(RAISED.format(rise_um))
    if hatched_share:
        sentences.append(HATCHED.format(max(hatched_share, 0.01)))
    return " ".join(sentences)


def hatched_regions(estimate: Estimate) -> set[str]:
    """The sectors of which over a tenth is hatched, and GRID if there is any."""
    grid = estimate.macula.grid
    if grid is None or not estimate.hatched.any():
        return set()
    shares = region_means(estimate.hatched.astype(np.float32), grid)
    sectors = {region for region, share in shares.items() if share > HATCHED_SECTOR_SHARE}
    return sectors | {GRID} if sectors else sectors


def sign_rates(model: SignsModel) -> str:
    """The range of each rate over the diagnoses and the sources that the model was tested on."""
    rates = [
        (finding, group.any_sign.value)
        for source in model.manifest.figures.values()
        for finding, group in source.groups.items()
        if group.photos >= MIN_RATED_PHOTOS
    ]
    if not rates:
        return NOT_MEASURED
    rules = model.label_rules
    by_eyes = {
        f"eyes with {disease}": [rate for name, rate in rates if rules.labels_of([name]).get(sign)]
        for sign, disease in DISEASES.items()
    } | {"healthy maculae (false alarms)": [rate for name, rate in rates if name == HEALTHY]}
    parts = ", ".join(f"{_span(own)} of {eyes}" for eyes, own in by_eyes.items() if own)
    return f"In testing on unseen patients, by diagnosis and source, a sign was seen in {parts}."


def _span(rates: Sequence[float]) -> str:
    ends = dict.fromkeys(f"{100 * rate:.0f}" for rate in (min(rates), max(rates)))
    return "–".join(ends) + "%"
