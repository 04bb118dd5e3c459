"""Whether a model beat a guess that ignores the photo, and its starting model, in sentences."""

from dataclasses import dataclass

from maculamap.bundles.figures import Start, ThicknessFigures, Tuning
from maculamap.bundles.manifest import ThicknessManifest
from maculamap.stats.figures import MIN_PATIENTS, ErrorSummary, ValueWithInterval
from maculamap.stats.skill import LEAST_GAIN_PERCENT, is_clear_gain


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
