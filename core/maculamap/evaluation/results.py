"""The result of `evaluate`, and the verdicts on it and on a training run, in sentences."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import msgspec

from maculamap.bundles.figures import Start, ThicknessFigures, Tuning
from maculamap.bundles.manifest import ThicknessManifest
from maculamap.evaluation.pictures import PictureFigures, picture_report
from maculamap.evaluation.tables import (
    TOO_FEW,
    Rows,
    Section,
    error_rows,
    hatched_sentence,
    region_label,
    thickness_report,
    without_map_sentence,
)
from maculamap.evaluation.thickening import EyeResult, Hits, Screened, SignsFound, Thickening
from maculamap.stats.agreement import BlandAltman
from maculamap.stats.figures import MIN_PATIENTS, ErrorSummary, ValueWithInterval
from maculamap.stats.oct_error import LEAST_GAIN_PERCENT, is_clear_gain
from maculamap.thickness.etdrs import Sector

AGREEMENT_NOTE = (
    "Bias is the estimate less the OCT, and the limits of agreement lie 1.96 standard deviations "
    "either side of it. Devices differ by 30 µm and more, so the last two columns give the error "
    "once the median difference is taken away, and that of giving every eye the dataset's median."
)
SIGNS_NOTE = "A sign is what the photo shows, and many diseased maculae are not thickened."
INTERVALS_NOTE = (
    "These are mean absolute errors, bias and all. Each estimate comes with a 90% interval, which "
    "should hold the OCT's value nine times in ten."
)
AVERAGE_EYE_NOTE = (
    "The average eye is the median of the model's own training maps. Beating it is no proof of "
    "skill, since in a sicker clinic any thicker guess does."
)


class Evaluation(msgspec.Struct, frozen=True):
    """A model's figures on one dataset, as `maculamap.evaluate` gives them.

    A figure with an interval has `value`, `low` and `high`: 95%, by resampling the patients.
    Shares run from 0 to 1, unless their name says percent.
    """

    model: str
    caveat: str
    has_skill: bool
    """Whether the model, without its bias, clearly beat giving every eye the dataset's median."""
    new_photos: int
    """Photos of patients that the model never saw, which the model itself is scored on."""
    cross_validated_photos: int
    """The model was made with these, so the network that left their patient out is scored."""
    left_out_photos: int
    """All other photos of the dataset."""
    left_out: dict[str, int]
    """The same photos, counted by their cause."""
    notes: tuple[str, ...]
    figures: ThicknessFigures
    pictures: PictureFigures | None
    """The paper's metrics. They need the maps of two patients, to make a constant picture from."""
    model_device: str
    oct_device: str
    """The OCT that the model learned from, and the dataset's, which is empty if it names none."""
    agreement: dict[str, BlandAltman]
    """For each sector that was measured in two patients or more, by its clinical name."""
    thickening: Thickening | None
    signs: SignsFound | None
    """Both need the measured centres of two patients or more."""
    eyes: tuple[EyeResult, ...]

    def __repr__(self) -> str:
        return (
            f"Evaluation({self.figures.photos} photos, error {self.figures.error.model_um:.1f} µm, "
            f"has_skill={self.has_skill})"
        )

    def _repr_markdown_(self) -> str:
        return self.report

    @property
    def verdict(self) -> str:
        """`has_skill`, in a sentence."""
        return skill_verdict(self.figures)

    @property
    def summary(self) -> str:
        """The result in a few plain sentences."""
        sentences = [self.verdict, errors_sentence(self.figures)]
        if (centre := self.agreement.get(Sector.CENTRE)) and centre.has_enough_eyes:
            sentences.append(_bias_sentence(centre))
        if found := self.thickening:
            limits = " or ".join(f"{one.um:g}" for one in found.thresholds)
            sentences.append(f"On the OCT, {found.thickened} of the centres reached {limits} µm.")
            sentences.append(_hits_sentence("The estimate", found, found.estimate))
        if self.signs:
            sentences.append(_hits_sentence("The signs", self.signs, self.signs.any_sign))
        return " ".join(sentences)

    @property
    def all_notes(self) -> list[str]:
        """What became of every photo, and what else a reader must know about them."""
        photos, causes = self.figures.photos, self.left_out.items()
        notes = [
            f"Scored: {photos} of {photos + self.left_out_photos} photos, of "
            f"{self.figures.patients} patients."
        ]
        if causes:
            notes.append(f"Left out: {'; '.join(f'{count} {cause}' for cause, count in causes)}.")
        if self.cross_validated_photos:
            notes.append(
                f"The model was made with {self.cross_validated_photos} of these photos, so they "
                "are scored with a network that never saw their patient."
            )
        return [*notes, *self.notes, *filter(None, [without_map_sentence(self.figures)])]

    @property
    def sections(self) -> list[Section]:
        """The report's tables. Their only baseline is the dataset's own median."""
        rows = error_rows(self.figures, with_average_eye=False)
        lines = [f"{INTERVALS_NOTE} {hatched_sentence(self.figures)}"] if rows else []
        errors = Section("Error, and the 90% intervals", lines, rows)
        return [*self._screening(), *self._agreement(), *[errors] * bool(rows)]

    @property
    def report(self) -> str:
        """Every figure, in Markdown."""
        parts = [self.model, self.caveat, self.summary, " ".join([*self.all_notes, TOO_FEW])]
        parts += [f"### {section.text}" for section in (*self._screening(), *self._agreement())]
        if self.figures.coverage.has_enough_eyes:
            parts.append(thickness_report(self.figures, AVERAGE_EYE_NOTE, counts_thickened=False))
            parts += [picture_report(self.pictures)] if self.pictures else []
        return "\n\n".join(parts)

    def _screening(self) -> Iterator[Section]:
        if found := self.thickening:
            ways = {
                "The estimated centre": found.estimate,
                "The same, without the bias": found.without_bias,
                "The upper end of its interval": found.upper_end,
            }
            lines = [
                f"A centre is thickened from {one.um:g} µm. That threshold is {one.source}."
                for one in found.thresholds
            ]
            lines += _ranking("The estimated centre", found)
            yield Section("Finding thickened maculae", lines, _hit_rows(found, ways))
        if (signs := self.signs) and (signs.has_enough_thickened or signs.has_enough_others):
            ways = {"Any sign": signs.any_sign}
            ways |= {sign.label.capitalize(): hits for sign, hits in signs.by_sign.items()}
            lines = [SIGNS_NOTE, *_ranking("The swelling score", signs)]
            yield Section("Signs against the OCT", lines, _hit_rows(signs, ways))

    def _agreement(self) -> Iterator[Section]:
        rows = [
            (
                *(region_label(name), str(one.eyes), f"{one.bias_um:+z.1f}"),
                "{:+z.0f} to {:+z.0f}".format(*one.limits_um),
                f"{one.correlation:z.2f}" if one.correlation else "",
                *(f"{um:.1f}" for um in (one.error_without_bias_um, one.error_of_median_um)),
            )
            for name, one in self.agreement.items()
            if one.has_enough_eyes
        ]
        columns = "Bias, µm", "Limits, µm", "Pearson's r", "Without bias, µm", "Median's, µm"
        if rows:
            yield Section("Agreement", [AGREEMENT_NOTE], [("Sector", "Eyes", *columns), *rows])


def _bias_sentence(centre: BlandAltman) -> str:
    bias_um, (low_um, high_um) = centre.bias_um.value, centre.limits_um
    r = f" The correlation was {centre.correlation:z.2f}." if centre.correlation else ""
    return (
        f"At the centre, the estimate was {abs(bias_um):.0f} µm "
        f"{'above' if bias_um > 0 else 'below'} the OCT on average, with limits of agreement from "
        f"{low_um:+z.0f} to {high_um:+z.0f} µm.{r}"
    )


def _hits_sentence(who: str, eyes: Screened, hits: Hits) -> str:
    return (
        f"{who} flagged {hits.found} of {eyes.thickened} thickened eyes, and {hits.false_alarms} "
        f"of {eyes.not_thickened} others."
    )


def _ranking(what: str, eyes: Screened) -> list[str]:
    is_measured = eyes.auc and eyes.has_enough_thickened and eyes.has_enough_others
    return [f"{what} ranks these eyes with an AUC of {eyes.auc:.2f}."] if is_measured else []


def _hit_rows(eyes: Screened, ways: Mapping[str, Hits]) -> Rows:
    """A row for each way of flagging, with the columns that rest on enough eyes."""

    def cells(count: int, total: int, share: ValueWithInterval | None) -> list[str]:
        return [f"{count} of {total}", f"{share.times(100):.0f}" if share else ""]

    rows = [["Flagged by"], *([name] for name in ways)]
    if eyes.has_enough_thickened:
        rows[0] += ["Found", "Sensitivity, %"]
        for row, hits in zip(rows[1:], ways.values(), strict=True):
            row += cells(hits.found, eyes.thickened, hits.sensitivity)
    if eyes.has_enough_others:
        rows[0] += ["False alarms", "Specificity, %"]
        for row, hits in zip(rows[1:], ways.values(), strict=True):
            row += cells(hits.false_alarms, eyes.not_thickened, hits.specificity)
    return rows if len(rows[0]) > 1 else []


@dataclass(frozen=True)
class TrainingVerdict:
    """What a training run achieved, on patients whom it held out."""

    learned: bool
    """Whether it beat its dataset's median, and any starting model at the device's level."""
    headline: str
    details: tuple[str, ...]


def verdict_of(manifest: ThicknessManifest) -> TrainingVerdict:
    figures, start = manifest.figures, manifest.start
    beats_start = start is None or _beats(start, figures.error)
    if not figures.error.has_enough_patients:
        headline = f"With only {figures.patients} patients, nothing can be said about this model."
    elif not figures.has_skill:
        headline = "The model is not clearly better than a guess that ignores the photo."
    elif beats_start:
        headline = "The model learned from your photos."
    else:
        headline = "The model now reads at your OCT's level, but learned nothing more."
    details = [errors_sentence(figures)]
    details += _against_start(start, figures.error) if start else []
    details += _chosen(manifest.tuning) if manifest.tuning else []
    return TrainingVerdict(figures.has_skill and beats_start, headline, tuple(details))


def skill_verdict(figures: ThicknessFigures) -> str:
    if not figures.error.has_enough_patients:
        return f"It takes at least {MIN_PATIENTS} patients to tell whether the model has skill."
    outcome = "beat" if figures.has_skill else "was not clearly better than"
    return f"The model {outcome} giving every eye this dataset's median."


def errors_sentence(figures: ThicknessFigures) -> str:
    error, patients = figures.error, f"{figures.patients} patient{'s' * (figures.patients != 1)}"
    own = f"On {patients} whom it had not seen, it was off by {error.model_um:.1f} µm"
    # An earlier version's training run has only its average eye, which is its dataset's median.
    median_um = error.average_eye_um
    gain: ValueWithInterval | None = error.gain_percent
    if skill := figures.skill:
        own += f", and without its bias by {skill.error_without_bias_um:.1f} µm"
        median_um, gain = skill.error_of_median_um, skill.gain_percent
    so = f", so {_lower_by(gain)}" if gain and error.has_enough_patients else ""
    median = f"This dataset's median, which ignores the photo, was off by {median_um:.1f} µm"
    return f"{own}. {median}{so}."


def against_average_eye(error: ErrorSummary) -> str:
    few = "" if error.has_enough_patients else " So few patients make every interval unreliable."
    if error.beats_average_eye:
        return "The model beat the average eye."
    outcome = "lost to" if error.lost_to_average_eye else "is not clearly better than"
    return f"The model {outcome} the average eye.{few}"


def _beats(start: Start, error: ErrorSummary) -> bool:
    return error.has_enough_patients and is_clear_gain(start.gain_percent)


def _against_start(start: Start, error: ErrorSummary) -> list[str]:
    outcome = "beat" if _beats(start, error) else "is not clearly better than"
    if start.gain_percent.high < 0 and start.gain_percent.value <= -LEAST_GAIN_PERCENT:
        outcome = "lost to"
    compared = (
        f"It {outcome} the model that it started from, which was off by {start.error_um:.1f} µm"
    )
    if start.offset_um is None:
        return [f"{compared}: {_lower_by(start.gain_percent)}."]
    return [
        f"{compared} once corrected for the devices' offset: {_lower_by(start.gain_percent)}.",
        f"Your OCT reads about {abs(start.offset_um):.0f} µm "
        f"{'thicker' if start.offset_um > 0 else 'thinner'} than that model, which uncorrected was "
        f"off by {start.uncorrected_error_um:.1f} µm. That shift does not count as learning.",
    ]


def _chosen(tuning: Tuning) -> list[str]:
    slight, heavy = (round(100 * share) for share in tuning.lesion_shares)
    swelling = "Swelling is drawn as high as it was before."
    if (slight, heavy) != (100, 100):
        swelling = (
            f"To follow your OCT, slight swelling is now drawn {slight}% as high as before, "
            f"and whatever lies beyond that {heavy}% as high."
        )
    terms = f"{tuning.terms} correction term{'s' * (tuning.terms != 1)}"
    return [f"Patients who were set aside chose {terms}.", swelling]


def _lower_by(gain: ValueWithInterval) -> str:
    if round(gain.value) < 0:
        higher = ValueWithInterval(-gain.value, -gain.high, -gain.low)
        return f"the model's error is {higher.times(0.01):z.0%} higher"
    return f"the model's error is {gain.times(0.01):z.0%} lower"
