"""The model card that a training run writes."""

from maculamap.bundles.manifest import LandmarkManifest, Manifest, ThicknessManifest
from maculamap.estimate.model import caveat
from maculamap.evaluation.tables import blur_report, landmark_report, thickness_report
from maculamap.training.recipes import ThicknessRecipe


def thickness_card(manifest: ThicknessManifest, recipe: ThicknessRecipe) -> str:
    taught = (
        f" They learned from a teacher: small heads on the features of `{recipe.teacher.model}`, "
        "fitted on the pairs and applied to photos without an OCT."
        if recipe.teacher
        else ""
    )
    return f"""# {manifest.name}

**{caveat(manifest.figures)}**

From a colour photo of the {manifest.field_mm:g} mm around the fovea, this model estimates the \
retinal thickness that this OCT device would measure: {manifest.oct_device}. Devices differ by \
30 µm and more on one eye.

## What it must not be used for

- To diagnose, to rule out oedema, or to decide who needs an OCT or treatment. It can draw a \
swollen macula as a healthy one.
- To follow an eye from visit to visit. A difference between two estimates is not a change.
- To judge the shape of the fovea. It draws a pit wherever the crop is centred.

## Measured figures

By {recipe.folds}-fold cross-validation, split by patient. The teacher, the network and the \
average eye were fitted again for each fold, and its intervals were set from the other folds' \
errors. The model itself then learned from all patients. The average eye is the median of the \
training maps at each pixel, and ignores the photo.

{thickness_report(manifest.figures)}

A sector whose gain has an interval that reaches zero is shown to clinicians as its range alone.

### Error against blur

The same photos, blurred with a Gaussian. \
A pixel is {1000 * manifest.field_mm / manifest.input_px:.0f} µm.

{blur_report(manifest.blur_curve)}

## Method

The crop is colour-balanced and enhanced with CLAHE. {manifest.stages} stacked U-Nets each \
estimate how it differs from the typical right or left eye, and the map is their mean.\
{taught} They were \
grown one at a time, then finished as a GAN with weights of 100 for L2, \
{recipe.finish.adversarial_weight:g} for the adversarial loss and \
{recipe.finish.perceptual_weight:g} for the perceptual loss.

{_credits(manifest)}"""


def landmark_card(manifest: LandmarkManifest) -> str:
    return f"""# {manifest.name}

Finds the fovea and the optic disc in a colour fundus photo. It must not be used to find disease.

## Measured figures

On photos that were left out of training. A photo in which the finder was unsure counts as a miss.

{landmark_report(manifest.figures)}

{_credits(manifest)}"""


def _credits(manifest: Manifest) -> str:
    credits = manifest.credits or ("The recipe names no source for the data.",)
    return "## Data and terms\n\n" + "".join(f"- {credit}\n" for credit in credits)
