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


class LabelRules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What findings mean. A phrase matches a finding that holds it from the start of a word."""

    healthy: tuple[str, ...]
    """The findings that leave the macula healthy, and so rule out every label."""
    rules: dict[LabelName, LabelRule]

    def is_healthy(self, findings: Sequence[str]) -> bool:
        return all(_matches(finding, self.healthy) for finding in findings)

    def labels_of(self, findings: Sequence[str]) -> dict[str, float]:
        """1 where any finding implies a label, and 0 where all rule it out. The rest is unknown."""
        labels: dict[str, float] = {}
        for name, rule in self.rules.items():
            if any(_matches(finding, rule.present) for finding in findings):
                labels[name] = 1.0
            elif all(_matches(finding, self.healthy + rule.absent) for finding in findings):
                labels[name] = 0.0
        return labels


def _matches(finding: str, phrases: Iterable[str]) -> bool:
    return any(re.search(rf"\b{re.escape(phrase)}", finding, re.IGNORECASE) for phrase in phrases)
