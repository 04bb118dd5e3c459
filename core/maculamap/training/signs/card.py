"""The card of a signs model."""

from collections.abc import Sequence

from maculamap.evaluation.signs import signs_report
from maculamap.signs.manifest import SignsManifest
from maculamap.signs.names import CENTRAL_MM
from maculamap.training.card import credits_section, plain
from maculamap.training.recipes.signs import SignsRecipe


def signs_card(manifest: SignsManifest, recipe: SignsRecipe, notes: Sequence[str]) -> str:
    return f"""# {plain(manifest.name)}

**Signs are findings in a photo, not a diagnosis. Seeing none does not rule out swelling.**

From the 7 mm around the fovea, this model reports exudates or haemorrhage (`vascular`), a \
`membrane`, `degeneration`, a serous or other detachment (`fluid`), a `hole`, or a \
 macula that is unlike a healthy one in some `other` way. It marks \
hard exudates and haemorrhage, and scores how much the photo looks like those of swollen maculae. \
That score is not a probability. The same pass gives the features from which the map is estimated.

## Intended use

For research: to point a clinician at what a photo may hold, and to order a list of photos for \
reading. Every photo must still be read, and the decision to refer is the clinician's.

## Measured figures

One patient in {recipe.folds} was left out for these figures. Another one in {recipe.folds} set \
the thresholds, so that {recipe.false_alarms:.0%} of their normal photos got a sign, as taken and \
through other cameras. Cameras go with diseases, so each source stands alone. A finding is the \
dataset's own label, which may be of the eye and not of the 7 mm that the model sees. A central \
exudate lies within {CENTRAL_MM} mm of the fovea. Photos that the quality check refused are left \
out. {" ".join(map(plain, notes))}

{signs_report(manifest.figures)}

{credits_section(manifest)}"""
