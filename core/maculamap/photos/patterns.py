"""Read the patient, the date and the eye from the way that a camera names its files."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import PurePath

from maculamap.errors import PatternError
from maculamap.geometry.laterality import Eye
from maculamap.photos.details import Details, Patient

FIELDS = {
    "id": r"[^/]+?",
    "name": r"[^/]+?",
    "date": r"\d{4}[-_.]?\d\d[-_.]?\d\d",
    "eye": r"(?:OD|OS|RE|LE|RIGHT|LEFT|R|L)(?![^\W\d_])",
}
RIGHT_EYE_WORDS = ("OD", "RE", "RIGHT", "R")
TOKEN = re.compile(r"(\{[^{}]*\}|\*)")
EXTENSION = re.compile(r"\.(\*|jpe?g|png|tiff?|bmp|webp|jp2|j2k|dcm)$", re.IGNORECASE)


class NamePattern:
    """A file-name pattern, such as `{id}_{date}_{eye}*`.

    `*` is any text, and `/` steps into a folder.
    """

    def __init__(self, text: str = "") -> None:
        self.text = text.strip()
        tokens = TOKEN.split(EXTENSION.sub("", self.text.replace("\\", "/")))
        self._depth = "".join(tokens).count("/") + 1
        self._expression = re.compile("".join(_expressions(tokens)), re.IGNORECASE)

    def apply(self, path: PurePath, details: Details) -> Details:
        """Fill in what the file's own header did not say."""
        name = EXTENSION.sub("", "/".join(path.parts[-self._depth :]))
        match = self._expression.fullmatch(name) if self.text else None
        if match is None:
            return details
        found = {field: match.groupdict().get(field, "").strip() for field in FIELDS}
        patient = Patient(found["id"], found["name"].replace("_", " "))
        eye = Eye.OD if found["eye"].upper() in RIGHT_EYE_WORDS else Eye.OS
        taken = None
        with suppress(ValueError):
            taken = date.fromisoformat(re.sub(r"\D", "", found["date"]))
        return replace(
            details,
            patient=details.patient or (patient if patient.label else None),
            taken=details.taken or taken,
            eye=details.eye or (eye if found["eye"] else None),
        )


def _expressions(tokens: list[str]) -> list[str]:
    expressions = []
    for index, token in enumerate(tokens):
        field = token[1:-1]
        if index % 2 == 0:
            is_between = 0 < index < len(tokens) - 1
            neighbours = {tokens[index - 1], tokens[index + 1]} if is_between else {"{date}"}
            if not token and not neighbours & {"{date}", "{eye}"}:
                raise PatternError("Put a separator, such as _, after {id}, {name} and *.")
            expressions.append(re.escape(token))
        elif token == "*":
            expressions.append("[^/]*")
        elif field not in FIELDS:
            raise PatternError(
                f"{token} is not a field; use {{id}}, {{name}}, {{date}} or {{eye}}."
            )
        elif tokens.count(token) > 1:
            raise PatternError(f"{token} is in the pattern twice.")
        else:
            expressions.append(f"(?P<{field}>{FIELDS[field]})")
    return expressions
