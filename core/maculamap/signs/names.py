"""The signs, the lesions, and what the network's outputs for them are called."""

from enum import StrEnum

SWELLING = "swelling"
"""The output behind the swelling score."""
CENTRAL_MM = 1.8
"""One disc diameter. Screening refers an eye with a hard exudate this close to the fovea."""


class Sign(StrEnum):
    """A finding in the photo, never a diagnosis."""

    VASCULAR = "vascular"
    MEMBRANE = "membrane"
    DEGENERATION = "degeneration"
    OTHER = "other"
    """Unlike any healthy macula, and like none of the others."""

    @property
    def label(self) -> str:
        return {
            Sign.VASCULAR: "exudates or haemorrhage",
            Sign.MEMBRANE: "membrane",
            Sign.DEGENERATION: "degeneration",
            Sign.OTHER: "other abnormality",
        }[self]


class Lesion(StrEnum):
    """What the vascular sign consists of. Each is marked pixel by pixel."""

    EXUDATES = "exudates"
    HAEMORRHAGE = "haemorrhage"


def map_output(name: str) -> str:
    """The name of the output that says where a sign or a lesion lies."""
    return f"{name}_map"
