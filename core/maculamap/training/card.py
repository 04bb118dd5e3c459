"""The model card that a training run writes."""

import re
from collections.abc import Sequence

from maculamap.bundles.manifest import Manifest, ThicknessManifest
from maculamap.datasets.pairs import PAIR_GRID
from maculamap.estimate.model import caveat, misses
from maculamap.evaluation.bscans import scan_report
from maculamap.evaluation.results import against_average_eye, verdict_of
from maculamap.evaluation.tables import blur_report, stage_report, thickness_report
from maculamap.signs.names import Lesion
from maculamap.training.data.splitting import Split
from maculamap.training.recipes.thickness import ThicknessRecipe
from maculamap.training.thickness_trainer import TASKS

INPUTS = {
    "balance+clahe": "The crop is colour-balanced and enhanced with CLAHE.",
    "clahe": "The crop is enhanced with CLAHE.",
    "none": "The crop is used as it is.",
}

TUNED = (
    "Its network is that model's. Its typical eye was shifted to the level of this OCT, and a "
    "linear correction from the photo's signs, colour and texture was kept only where it clearly "
    "lowered the error on patients who were set aside from the training ones."
)
RULE = (
    "It draws exudates and haemorrhage by the fixed rule of versions 0.3 and 0.4, whose heights "
    "come from published figures."
)
SCANS = """### Against B-scans

The same folds held out the patients of these eyes, so **no independent OCT test remains**. Errors \
are for the centre; the inner; and the outer ring, which ends at 2.5 mm. The constant gives \
everybody the median dry eye. The areas under the curve are for oedema, and the score is the \
encoder's swelling score, which learned from none of these patients.

{}

"""
NARROW = """**An eye without signs or warnings gets a narrow interval, which is for screening \
and does not hold for a patient with symptoms.** It was set on the B-scans of such eyes. The pairs \
were sent for an OCT, and in those of them that got it, it held {pixels.percent:.0f}% of the \
pixels and {centre.percent:.0f}% of the centres.

"""


def thickness_summary(manifest: ThicknessManifest, notes: Sequence[str]) -> str:
    figures, verdict = manifest.figures, verdict_of(manifest)
    report = thickness_report(figures, against_average_eye(figures.error))
    sentences = " ".join([verdict.headline, *verdict.details])
    return "\n\n".join([*notes, report, sentences])


def thickness_card(
    manifest: ThicknessManifest, recipe: ThicknessRecipe, split: Split, notes: Sequence[str]
) -> str:
    scans = SCANS.format(scan_report(manifest.scan_figures)) if manifest.scan_figures else ""
    narrow = manifest.coverage_without_signs and NARROW.format(**manifest.coverage_without_signs)
    return f"""# {plain(manifest.name)}

**{caveat(manifest.figures)} {misses(manifest.figures)}**

From a colour photo of the {manifest.field_mm:g} mm around the fovea, this model estimates the \
retinal thickness that this OCT device would measure: {plain(manifest.oct_device)}. Devices \
differ by 30 µm and more on one eye.

## Intended use

For research: to show a clinician who reads the photo where the macula may be swollen. The \
clinician decides who is referred for OCT, from the photo and all else that they know. MaculaMap \
records that decision, and never makes or suggests one.

## What it must not be used for

- To diagnose, to rule out oedema, or by itself to refer a patient or to spare one an OCT. It can \
draw a swollen macula as a healthy one.
- To follow an eye from visit to visit. A difference between two estimates is not a change.
- To judge the shape of the fovea. It draws a pit wherever the crop is centred.

## Measured figures

{_measuring(split)} The average eye is the median of the training maps at each pixel, and ignores \
the photo.

{thickness_summary(manifest, notes)}

A sector's value is dimmed where the interval of its gain reaches zero.

{narrow or ""}{scans}### Each stage

{stage_report(manifest.stage_figures, manifest.stage_captions)}

Any distance between stages is the mean over the central 3 mm of the photos with exudates.

### Error against blur

The same photos, blurred with a Gaussian. \
A pixel is {1000 * PAIR_GRID.mm_per_px:.0f} µm.

{blur_report(manifest.blur_curve)}

## Method

{_method(manifest, recipe)} `model.json` holds the whole recipe.

{credits_section(manifest)}"""


def _measuring(split: Split) -> str:
    if split.is_cross_validation:
        return (
            f"By {len(split.fits)}-fold cross-validation, split by patient. Everything was fitted "
            "again for each fold, and its intervals were set from the other folds' errors. "
            f"The model itself then learned from all {len(split.folds)} pairs."
        )
    return (
        f"On patients who were held out, while the model learned from the other "
        f"{len(split.folds) - len(split.held_out)} pairs. Each half of those patients was scored "
        "with intervals that were set from the other half's errors."
    )


def _method(manifest: ThicknessManifest, recipe: ThicknessRecipe) -> str:
    gan, combined = recipe.finish, "their mean" if manifest.combine == "mean" else "the last"
    unets = f"{manifest.stages} stacked U-Nets" if manifest.stages > 1 else "one U-Net"
    sentences = [INPUTS[manifest.preprocessing], f"The generator has {unets}."]
    if manifest.start:
        sentences.append(f"It was fine-tuned from {plain(manifest.start.name)}.")
    if manifest.tuning:
        return " ".join([*sentences, TUNED, *[RULE] * (Lesion.EXUDATES in manifest.inputs)])
    sentences.append(TASKS[recipe.target].description.format(combined))
    sentences.append(
        f"It was finished as a GAN, with weights of 100 for the pixel loss ({recipe.pixel_loss}), "
        f"{gan.adversarial_weight:g} for the adversarial loss and {gan.perceptual_weight:g} for "
        "the perceptual loss."
    )
    return " ".join(sentences)


def credits_section(manifest: Manifest) -> str:
    credits = manifest.credits or ("No source was named for the data.",)
    return "## Data and terms\n\n" + "".join(f"- {plain(credit)}\n" for credit in credits)


def plain(text: str) -> str:
    """A user's words, escaped so that Markdown does not take them for its own."""
    return re.sub(r"([\\`*_<>\[\]#|~&])", r"\\\1", " ".join(text.split()))
