"""The signs, the lesions, and what the network's outputs for them are called."""

from enum import StrEnum

SWELLING = "swelling"
"""The output behind the swelling score."""
FEATURES, RIGHT_EYE = "features", "right_eye"
"""The encoder's outputs for the generator, and its log odds that the crop is of a right eye."""
CENTRAL_MM = 1.8
"""One disc diameter. Screening refers an eye with a hard exudate this close to the fovea."""


class Sign(StrEnum):
    """A finding in the photo, never a diagnosis."""

    VASCULAR = "vascular"
    MEMBRANE = "membrane"
    DEGENERATION = "degeneration"
    FLUID = "fluid"
    """A serous or other detachment at the macula."""
    HOLE = "hole"
    OTHER = "other"
    """Unlike any healthy macula, and like none of the others."""

    @property
    def label(self) -> str:
        return {
            Sign.VASCULAR: "exudates or haemorrhage",
            Sign.MEMBRANE: "membrane",
            Sign.DEGENERATION: "degeneration",
            Sign.FLUID: "detachment",
            Sign.HOLE: "hole",
            Sign.OTHER: "other abnormality",
        }[self]


SCORES = (SWELLING, *Sign)
"""The encoder's outputs that have log odds for the whole crop, and a map of evidence."""


class Lesion(StrEnum):
    """What the vascular sign consists of. Each is marked pixel by pixel."""

    EXUDATES = "exudates"
    HAEMORRHAGE = "haemorrhage"


def map_output(name: str) -> str:
    """The name of the output that says where a sign or a lesion lies."""
    return f"{name}_map"
