"""A signs model's measured hit and false-alarm rates, in a sentence for the report."""

from collections.abc import Sequence

from maculamap.signs.manifest import HEALTHY
from maculamap.signs.model import SignsModel
from maculamap.signs.names import Sign

MIN_PHOTOS = 15
"""A smaller group's rate is mostly chance. The model card has it, with its interval."""
DISEASES = {
    Sign.VASCULAR: "vascular disease",
    Sign.MEMBRANE: "a macular membrane",
    Sign.DEGENERATION: "degeneration",
}
NOT_MEASURED = "How often signs are missed, or seen in healthy eyes, has not been measured."


def sign_rates(model: SignsModel) -> str:
    """The range of each rate over the diagnoses and the sources that the model was tested on."""
    rates = [
        (finding, group.any_sign.value)
        for source in model.manifest.figures.values()
        for finding, group in source.groups.items()
        if group.photos >= MIN_PHOTOS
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
