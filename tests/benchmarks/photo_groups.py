"""The real photos, grouped by their source and by what their published labels say."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

JSIEC_HEALTHY = "normal fundus", "large optic cup", "tessellated fundus"
CAOTHANG_SICK = (
    *("macular_oedema", "diabetic_retinopathy"),
    *("vascular_occlusion", "macular_degeneration"),
)


class Listed(NamedTuple):
    path: Path
    patient: str
    """The file's name, where the source names no patients."""


def _by_diagnosis(row):
    if any(word in row["diagnosis"] for word in ("hazy", "cataract", "media opacity")):
        return "hazy"
    return "healthy" if row["diagnosis"] in JSIEC_HEALTHY else "sick"


def _caothang(row):
    if row["opacity"] == "1":
        return "hazy"
    return "sick" if any(row[label] == "1" for label in CAOTHANG_SICK) else "glaucoma"


SOURCES = {
    "idrid/landmarks.csv": lambda row: "sick" if row["exudate_grade"] == "2" else "other",
    "clinic/photos.csv": lambda row: {"1": "sick", "0": "dry", "": "ungraded"}[row["oct_dme"]],
    "rahim/labels.csv": lambda row: "sick" if row["maculopathy"] == "1" else "other",
    "caothang/labels.csv": _caothang,
    "odir/labels.csv": _by_diagnosis,
    "jsiec/labels.csv": _by_diagnosis,
    "holes/labels.csv": _by_diagnosis,
}
"""Each source's table, and the function that names a row's group."""


def photo_groups(data):
    """Lists of `Listed`, under names such as "odir: hazy"."""
    groups = defaultdict(list)
    for name, group_of in SOURCES.items():
        folder = (data / name).parent
        for row in csv.DictReader((data / name).read_text("utf-8").splitlines()):
            listed = Listed(folder / "photos" / row["file"], row.get("patient", row["file"]))
            groups[f"{folder.name}: {group_of(row)}"].append(listed)
    return dict(sorted(groups.items()))


def spread(photos, count):
    """At most this many, from all through a list."""
    return photos[:: max(len(photos) // count, 1)][:count]
