"""From the findings that a dataset names to the labels that a signs network learns."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec

LabelName = Literal[
    "swelling",
    "vascular",
    "membrane",
    "degeneration",
    "fluid",
    "hole",
    "other",
    "exudates",
    "central_exudates",
    "haemorrhage",
]
CENTRAL_EXUDATES = "central_exudates"


class LabelRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The words that make a finding imply a label, and those that make it rule the label out."""

    present: tuple[str, ...] = ()
    absent: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()
    """Findings that count as normal, and yet do not rule this label out."""


class LabelRules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What findings mean. A phrase matches a finding that holds it from the start of a word."""

    normal: tuple[str, ...]
    """The findings that call a photo normal. Only such photos set thresholds."""
    elsewhere: tuple[str, ...]
    """The findings outside the macula. In training they rule out every label, as normal ones do."""
    rules: dict[LabelName, LabelRule]

    def is_normal(self, findings: Sequence[str]) -> bool:
        return _all_match(findings, self.normal)

    def spares_macula(self, findings: Sequence[str]) -> bool:
        return _all_match(findings, self.normal + self.elsewhere)

    def labels_of(self, findings: Sequence[str]) -> dict[str, float]:
        """1 where any finding implies a label, and 0 where all rule it out. The rest is unknown."""
        labels: dict[str, float] = {}
        for name, rule in self.rules.items():
            if any(_matches(finding, rule.present) for finding in findings):
                labels[name] = 1.0
            elif any(_matches(finding, rule.unknown) for finding in findings):
                continue
            elif _all_match(findings, self.normal + self.elsewhere + rule.absent):
                labels[name] = 0.0
        return labels


def _all_match(findings: Sequence[str], phrases: Sequence[str]) -> bool:
    return all(_matches(finding, phrases) for finding in findings)


def _matches(finding: str, phrases: Iterable[str]) -> bool:
    return any(re.search(rf"\b{re.escape(phrase)}", finding, re.IGNORECASE) for phrase in phrases)
