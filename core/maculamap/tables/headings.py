"""What a table's headings mean, such as "Hospital Number" or "CST (µm)"."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache

from maculamap.geometry.laterality import Eye

FILE, PATIENT, NAME, BORN, SEX = "file", "patient", "name", "born", "sex"
DATE, EYE, DEVICE, CENTRE = "date", "eye", "device", "centre"
SCANNED = "scanned"
"""The role of a column that says which layer or which part of the eye each row is of."""
OTHER_MEASURE = "other measure"
"""The role of a column whose numbers could pass for the macula's thickness, but are not."""
EYES = {
    **dict.fromkeys(("od", "r", "re", "rt", "right", "droit", "rechts", "derecho"), Eye.OD),
    **dict.fromkeys(("os", "l", "le", "lt", "left", "og", "gauche", "links", "izquierdo"), Eye.OS),
}
UM_PER_UNIT = {
    **dict.fromkeys(("um", "μm", "μ", "micron", "microns", "micrometres", "micrometers"), 1),
    "mm": 1000,
}
FILLERS = frozenset({"of", "the", "eye", "eyes"})
DATE_FORMAT = re.compile(r"\b(dd?|mm?m?|yy(yy)?)([-/.]?(dd?|mm?m?|yy(yy)?)){2}\b", re.IGNORECASE)
OTHER_TISSUE = re.compile(
    r"\b(corne\w*|pachy\w*|cct|epithelial|anterior|lens|choroid(al)?\b(?! neovasc)|sfct|csi|"
    r"(c?p)?r?nfl|nerve|m?gc(c|l|ipl)|ganglion|[io][np]l|dis[ck]|onh|peripapillary)\b"
)
NOT_THE_SUBFIELD = re.compile(
    r"\b(vol(ume)?|mm 3|cube|point|m(in|ax)(imum)?|change)\b|^(average|avg|mean) thick(ness)?$"
)


class Certainty(IntEnum):
    """How certain it is that a heading has its role."""

    POSSIBLE = 1
    """It holds a word of the role, as "Baseline date" does. Only the user can tell."""
    PLAIN = 2
    """It will do unless another heading fits too, as with "Date"."""
    EXACT = 3
    """It can mean nothing else, as with "Scan date"."""


_NUMBER = r"(id|identifier|number|num|no|nr|code|ref)"
_SCAN, _VISIT = r"(oct|scan|capture|acquisition)", r"(exam|examination|visit|study|clinic|test)"
_ANY = r"(mean|average|avg|total|retinal?|macular?|subfield|sector|thick(ness)?|ilm|rpe|oct|etdrs)"
_CENTRAL = r"(cent(ral|re|er)( foveal)?|foveal?|cft)"
_RINGS = {"inner": r"(in|inner|parafoveal|3 mm)", "outer": r"(out|outer|perifoveal|6 mm)"}
_RING_NUMBERS = {"inner": "[13]", "outer": "[26]"}
"""Rings are counted, as N1 and N2, or named by their diameters, as N3 and N6."""
_SIDES = {"superior": "sup", "nasal": "nas", "inferior": "inf", "temporal": "temp"}
_NUMBERED_RING = re.compile(r"\b[snit] ([23])\b")
_SECTORS = {
    f"{ring}_{side}": rf"({_ANY} )*({words} ?({side}|{short}|{side[0]})|({side}|{short}) ?{words}|"
    rf"{side[0]} ({words}|{_RING_NUMBERS[ring]})|{side[0]}{ring[0]}m)( {_ANY})*"
    for ring, words in _RINGS.items()
    for side, short in _SIDES.items()
}
THICKNESS_ROLES = (CENTRE, *_SECTORS)
VOCABULARY = {
    Certainty.EXACT: {
        FILE: r"file ?(name)?|image|photo|fundus|stem",
        PATIENT: rf"(patient|pat|pt|hospital|hosp|nhs|chi|unit|(medical )?record|chart) ?{_NUMBER}|"
        r"mrn|pid|uhid",
        NAME: r"(patient|pt|subject) ?name",
        BORN: r"(patient )?(dob|born|date birth|birth ?(date|day)|geburtsdatum|date de naissance)",
        SEX: r"(patient )?(sex|gender|sexe|geschlecht|m f|f m)",
        DATE: rf"({_SCAN} )+date( time)?|date( {_SCAN})+",
        EYE: r"(study |which )?(side|laterality)|eyeid",
        DEVICE: r"(oct )?(device|machine|scanner|instrument|model)( name)?",
        SCANNED: r"contents?|layers?|slab|tissue|fixation|(examined )?structure|"
        r"(scan )?(type|pattern|protocol|region)",
        CENTRE: rf"({_ANY} )*(cst|cmt|crt|csft?|csrt|c 0|etdrs {_CENTRAL}|"
        rf"{_CENTRAL} (subfield|macular|retinal|1 mm))( ({_ANY}|1 mm))*",
        **_SECTORS,
    },
    Certainty.PLAIN: {
        PATIENT: rf"(study|case|subject|participant) ?{_NUMBER}|id|patient|subject|participant",
        NAME: r"(patient )?((full|first|last|given|family|fore|sur) ?)?names?|(pré)?nom|"
        r"(vor|nach)name",
        DATE: rf"({_VISIT} )?date( (time|{_VISIT}|taken))?",
        CENTRE: rf"({_ANY} )*{_CENTRAL}( ({_ANY}|1 mm))*",
    },
    Certainty.POSSIBLE: {
        BORN: r".*\b(birth|dob|born)\b.*",
        DATE: r".*\bdate\b.*",
        CENTRE: r".*\b(cst|cmt|crt|cft|csft?|thickness)\b.*",
        PATIENT: rf".*\b({_NUMBER}|mrn)\b.*",
    },
}
"""By fit and role, the pattern of a heading's words, without its eye, its unit and its fillers."""


@dataclass(frozen=True)
class Heading:
    column: int
    text: str
    role: str = ""
    """One of this module's roles, or a sector's clinical name. It is empty for any other column."""
    fit: Certainty = Certainty.POSSIBLE
    eye: Eye | None = None
    """The eye, where each has a column of its own."""
    um_per_unit: int | None = None

    @property
    def is_sure(self) -> bool:
        return self.fit > Certainty.POSSIBLE


def words_of(text: str) -> list[str]:
    """The words and numbers of "PatientID", "cst_od" or "O.D.", in small letters."""
    text = re.sub(r"['\u2019]s\b", "", unicodedata.normalize("NFKC", text))
    spaced = re.sub(
        r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\b([A-Za-z])\.(?=[A-Za-z]\b)", r"\1", text)
    )
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


@lru_cache(maxsize=256)
def eye_in(text: str) -> Eye | None:
    """The eye that a cell such as "R", "Left eye" or "OD (right)" names, with nothing else."""
    eyes = {EYES.get(word) for word in words_of(text) if word not in ("eye", "eyes")}
    return eyes.pop() if len(eyes) == 1 else None


@lru_cache(maxsize=256)
def names_other_tissue(text: str) -> bool:
    """Whether a title or a label names the cornea, the optic disc, or one layer of the retina."""
    return bool(OTHER_TISSUE.search(" ".join(words_of(text))))


def read_headings(texts: Sequence[str], groups: Sequence[str] = ()) -> list[Heading]:
    """The heading of each column.

    `groups` has the text that stands over each one, such as "Right eye" or "Cornea".
    """
    headings = [
        _under(groups[column] if groups else "", read_heading(column, text))
        for column, text in enumerate(texts)
    ]
    numbered = {
        one.column: found[1]
        for one in headings
        if one.role in _SECTORS and (found := _NUMBERED_RING.search(" ".join(words_of(one.text))))
    }
    if len(set(numbered.values())) == 2:  # Beside N2, N3 is the outer ring: the centre counts as 1.
        for column, number in numbered.items():
            _, side = headings[column].role.split("_")
            role = f"{'inner' if number == '2' else 'outer'}_{side}"
            headings[column] = replace(headings[column], role=role)
    return headings


def read_heading(column: int, text: str) -> Heading:
    words = words_of(DATE_FORMAT.sub("", text[:200]))
    eyes = {EYES[word] for word in words if word in EYES}
    # In "3 mm nasal", the millimetres are the ring's, and in "mm3" they are a volume's.
    unit = rf"\b(?:in )?((?<!\b[136] )mm(?! 3)|{'|'.join(UM_PER_UNIT.keys() - {'mm'})})\b"
    rest = " ".join(word for word in words if word not in EYES and word not in FILLERS)
    units, rest = re.findall(unit, rest), " ".join(re.sub(unit, "", rest).split())
    role, fit = _role_of(rest)
    # "Eye" and "R/L" say which eye a row is of, and "Right eye" does not.
    if rest in ("", "study", "which") and (len(eyes) == 2 or ("eye" in words and not eyes)):
        role, fit = EYE, Certainty.EXACT
    eye = eyes.pop() if len(eyes) == 1 else None
    return Heading(column, text, role, fit, eye, UM_PER_UNIT[units[0]] if units else None)


def _role_of(words: str) -> tuple[str, Certainty]:
    if OTHER_TISSUE.search(words) or NOT_THE_SUBFIELD.search(words):
        return OTHER_MEASURE, Certainty.POSSIBLE
    for fit, patterns in VOCABULARY.items():
        for role, pattern in patterns.items():
            if re.fullmatch(pattern, words):
                return role, fit
    return "", Certainty.POSSIBLE


def _under(group: str, own: Heading) -> Heading:
    """A heading with the group above it. "Central thickness" is only as sure as its group."""
    if not group:
        return own
    both = read_heading(own.column, f"{group} {own.text}".strip())
    if own.role in THICKNESS_ROLES:
        stands_alone = own.fit is Certainty.EXACT and both.role != OTHER_MEASURE
    else:
        stands_alone = own.is_sure
    return replace(both, role=own.role, fit=own.fit) if stands_alone else both
