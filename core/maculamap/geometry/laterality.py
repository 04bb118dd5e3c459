"""Which eye a photo or a map shows."""

from enum import StrEnum


class Eye(StrEnum):
    """The right eye (OD) or the left eye (OS)."""

    OD = "OD"
    OS = "OS"

    @property
    def label(self) -> str:
        return "OD (right eye)" if self is Eye.OD else "OS (left eye)"
