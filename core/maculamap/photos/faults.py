"""The ways in which a picture's file can be unreadable, and their messages."""

from enum import StrEnum

from maculamap.errors import PhotoError


class Unreadable(StrEnum):
    """The IDs of those PhotoErrors that `reworded` can adapt to a map or a report."""

    DAMAGED = "damaged"
    OCT_DATA = "oct_data"


ADVICE: dict[str, str] = {
    Unreadable.DAMAGED: "The file is damaged or cut off; export the {} again.",
    Unreadable.OCT_DATA: "This file holds an OCT's own data; export the {} as a picture instead.",
}


def damaged() -> PhotoError:
    return PhotoError(ADVICE[Unreadable.DAMAGED].format("photo"), Unreadable.DAMAGED)


def oct_data(what_it_is: str) -> PhotoError:
    advice = "export the colour photo as JPEG or DICOM instead"
    return PhotoError(f"{what_it_is}; {advice}.", Unreadable.OCT_DATA)


def reworded(error: PhotoError, content: str) -> str:
    """The error's message for a file that was meant as something else, such as a "map"."""
    return ADVICE[error.id].format(content) if error.id in ADVICE else str(error)
