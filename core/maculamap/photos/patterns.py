"""Read the patient, the date and the eye from the way that a camera names its files."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from functools import lru_cache
from pathlib import PurePath

from maculamap.errors import PatternError
from maculamap.geometry.laterality import Eye
from maculamap.photos.details import Details, Patient

MONTH, DAY = r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
LETTER = r"[^\W\d_]"
YEAR = r"(?:19|20)\d\d"
FIELDS = {
    "id": r"[^/]+?",
    "number": r"(?<!\d)\d+",
    "name": r"[^/]+?",
    "date": rf"(?<!\d)\d\d{MONTH}{DAY}\d{{6}}(?!\d)|{YEAR}[-_.]?{MONTH}[-_.]?{DAY}",
    "dmy": rf"{DAY}[-_.]?{MONTH}[-_.]?{YEAR}",
    "mdy": rf"{MONTH}[-_.]?{DAY}[-_.]?{YEAR}",
    "eye": rf"(?:(?<!{LETTER})|(?-i:(?<=[a-z])(?=[A-Z])))(?:{{}})(?!{LETTER})",
}
MEANINGS = {"number": "id", "dmy": "date", "mdy": "date"}
"""The fields that are another way to write an ID or a date."""
SELF_DELIMITING = {"{date}", "{dmy}", "{mdy}", "{eye}"}
"""The fields that need no separator, since their own form says where they end."""
PLAIN_EYE_WORDS = "(?-i:OD|OS|od|os)|right|left"
EYE_WORDS = f"{PLAIN_EYE_WORDS}|(?-i:RE|LE|re|le)|R|L"
"""The short ones may also be a name or an initial, so the plain ones are tried first."""
RIGHT_EYE_WORDS = ("OD", "RE", "RIGHT", "R")
DATE_FORMATS = {
    ("date", 8): ("%Y%m%d",),
    ("date", 12): ("%Y%m%d%H%M", "%y%m%d%H%M%S"),
    ("dmy", 8): ("%d%m%Y",),
    ("mdy", 8): ("%m%d%Y",),
}
"""By the field and its number of digits."""
CAMERA_NAME = re.compile(
    r"_?(img|im|dsc[a-z]?|dcim|pxl|pict?|picture|image|photo|fundus|retina|scan|capture|export"
    r"|screenshot|untitled|unknown|anon|anonymous)([-_ ]?E?\d+)*",
    re.IGNORECASE,
)
WORD_AND_COUNTER = re.compile(rf"({LETTER}+)[-_ ]\d{{3,}}")
TOKEN = re.compile(r"(\{[^{}]*\}|\*)")
EXTENSION = re.compile(
    r"\.(\*|jpe?g|png|tiff?|bmp|webp|jp2|j2k|hei[cf]|avif|dcm|pdf|fda|vol|e2e|xml|np[yz]|[ct]sv|txt)$",
    re.IGNORECASE,
)


class NamePattern:
    """A file-name pattern, such as `{id}_{date}_{eye}*`.

    `*` is as much text as will fit and `{skip}` as little, and `/` steps into a folder.
    `{id}_{id}` is one ID of two words.
    """

    def __init__(self, text: str = "") -> None:
        self.text = text.strip()
        tokens = TOKEN.split(EXTENSION.sub("", self.text.replace("\\", "/")))
        self._depth = "".join(tokens).count("/") + 1
        self._expressions = [
            re.compile("".join(_expressions(tokens, eye_words)), re.IGNORECASE)
            for eye_words in (PLAIN_EYE_WORDS, EYE_WORDS)
        ]

    def apply(self, path: PurePath, details: Details) -> Details:
        """Fill in what the file's own header did not say.

        The name's date beats one from EXIF, which names no patient and is a camera's clock.
        """
        if not self.text:
            return details
        name = EXTENSION.sub("", "/".join(path.parts[-self._depth :]))
        matches = (expression.fullmatch(name) for expression in self._expressions)
        if (match := next(filter(None, matches), None)) is None:
            return details
        return replace(
            details,
            patient=details.patient or _patient(match),
            taken=(details.taken if details.patient else None) or _date(match) or details.taken,
            eye=details.eye or _eye(match),
        )


def _field(match: re.Match[str], name: str) -> str:
    return match.groupdict().get(name, "").strip()


def _patient(match: re.Match[str]) -> Patient | None:
    """The patient, unless the name is one that a camera gives to everybody's photos."""
    patient_id, name = _field(match, "id") or _field(match, "number"), _field(match, "name")
    counted = WORD_AND_COUNTER.fullmatch(match.string)
    if any(map(CAMERA_NAME.fullmatch, (patient_id, name))) or (
        counted and counted[1] == patient_id
    ):
        return None
    return Patient(patient_id, name.replace("_", " ")) if patient_id or name else None


def _date(match: re.Match[str]) -> date | None:
    field = next((one for one in ("dmy", "mdy") if one in match.re.groupindex), "date")
    return _date_in(field, re.sub(r"\D", "", _field(match, field)))


@lru_cache(maxsize=256)
def _date_in(field: str, digits: str) -> date | None:
    """The date, where the digits can be read as exactly one that is not years ahead."""
    days = set()
    for form in DATE_FORMATS.get((field, len(digits)), ()):
        with suppress(ValueError):
            days.add(datetime.strptime(digits, form).date())
    days = {day for day in days if 1900 <= day.year <= date.today().year + 1}
    return days.pop() if len(days) == 1 else None


def _eye(match: re.Match[str]) -> Eye | None:
    """The eye, unless a word for the other one follows it, as after an initial."""
    if not (word := _field(match, "eye")):
        return None
    rest = match.string[match.end("eye") :]
    later = re.findall(FIELDS["eye"].format(EYE_WORDS), rest, re.IGNORECASE)
    if re.fullmatch(PLAIN_EYE_WORDS, word, re.IGNORECASE):
        later = [one for one in later if re.fullmatch(PLAIN_EYE_WORDS, one, re.IGNORECASE)]
    eyes = {Eye.OD if one.upper() in RIGHT_EYE_WORDS else Eye.OS for one in (word, *later)}
    return eyes.pop() if len(eyes) == 1 else None


def _expressions(tokens: list[str], eye_words: str) -> Iterator[str]:
    """A regular expression's parts. Every second token is a field or `*`."""
    meanings = set()
    for index, token in enumerate(tokens):
        field = token[1:-1]
        if index % 2 == 0:
            is_between = 0 < index < len(tokens) - 1
            if is_between and not (
                token or {tokens[index - 1], tokens[index + 1]} & SELF_DELIMITING
            ):
                raise PatternError("Put a separator, such as _, after {id}, {name} and *.")
            yield re.escape(token)
        elif token == "*":
            yield "[^/]*"
        elif token == "{skip}":
            yield "[^/]*?"
        elif field not in FIELDS:
            raise PatternError(
                f"{token} is not a field; use {{id}}, {{name}}, {{date}} or {{eye}}."
            )
        else:
            may_repeat = field in ("id", "name")
            if not (may_repeat and index > 1 and tokens[index - 2] == token):
                if (meaning := MEANINGS.get(field, field)) in meanings:
                    raise PatternError(f"The {meaning} is in the pattern twice.")
                meanings.add(meaning)
                yield f"(?P<{field}>"
            yield f"(?:{FIELDS[field].replace('{}', eye_words)})"
            if not (may_repeat and tokens[index + 2 : index + 3] == [token]):
                yield ")"
