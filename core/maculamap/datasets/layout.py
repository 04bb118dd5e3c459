"""The folders and files that make a dataset, and what can be wrong with one of its pairs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

PHOTOS, MAPS, TABLE = "fundus", "heightmap", "pairs.csv"
DROPPED = "dropped.txt"
"""The stems of the pairs that were dropped by hand, one on each line."""


def is_dataset(folder: Path) -> bool:
    return (folder / TABLE).exists() or (folder / MAPS).is_dir()


def dataset_around(photo: Path) -> Path | None:
    """The dataset that a photo lies in, if any."""
    folders = (folder.parent for folder in photo.parents if folder.name == PHOTOS)
    return next((folder for folder in folders if (folder / MAPS).is_dir()), None)


class Fault(StrEnum):
    TABLE = "table fault"
    NO_PARTNER = "missing partner"
    SAME_NAME = "ambiguous name"
    NOT_LISTED = "not in pairs.csv"
    PHOTO = "unusable photo"
    MAP = "unreadable map"
    MARGIN = "blank margin"
    DUPLICATE = "duplicate"
    SHARED_MAP = "duplicate map"
    TWO_PATIENTS = "one eye, two patients"
    UNFINISHED = "unfinished"


HARMLESS = frozenset({Fault.DUPLICATE, Fault.MARGIN})
"""A check lists these problems but does not fail on them, since the data may be right."""
LEFT_OUT_BECAUSE = {
    Fault.NO_PARTNER: "without a partner",
    Fault.SAME_NAME: "whose name another file shares",
    Fault.NOT_LISTED: "not listed in pairs.csv",
    Fault.PHOTO: "whose photo is unreadable or was refused",
    Fault.MAP: "whose map is unreadable",
}


@dataclass(frozen=True)
class Problem:
    fault: Fault
    file: str
    """The file's path from the dataset's folder."""
    message: str


def left_out_notes(problems: Sequence[Problem]) -> list[str]:
    """A note of how many pairs were left out.

    It goes on a model's card, so it names no file, which might name a patient.
    """
    counts = Counter(problem.fault for problem in problems)
    reasons = [f"{counts[fault]} {why}" for fault, why in LEFT_OUT_BECAUSE.items() if counts[fault]]
    if not reasons:
        return []
    return [f"Left out: {'; '.join(reasons)}. `maculamap dataset check` names them."]
