"""The failures that are the input's fault. Each message is one sentence, fit to show to a user."""


class MaculaMapError(Exception):
    """Something that the user gave cannot be used. `str(error)` says why, in one sentence."""

    def __init__(self, message: str, id: str = "") -> None:
        super().__init__(message)
        self.id = id
        """The cause, for code that must tell causes apart: it never reads the message."""


class PhotoError(MaculaMapError):
    """A file cannot be read as a photo."""


class MapError(MaculaMapError):
    """A file cannot be read as an OCT thickness map, or not in one way only."""


class UnknownScaleError(MapError):
    """A picture may be a map, but in a colour scale that only the user knows."""


class UnknownUnitError(MapError):
    """A map's numbers are in a unit that only the user knows."""


class UnknownPageError(MapError):
    """A page may hold a map, but nobody has marked where this device puts it."""


class RefusalError(MaculaMapError):
    """A photo was read, but no honest estimate can be made from it."""


class BundleError(MaculaMapError):
    """A folder is not a usable model."""


class DeviceError(MaculaMapError):
    """The GPU cannot run a network. Callers of a loaded model never see it: the CPU takes over."""


class DatasetError(MaculaMapError):
    """A folder is not a usable dataset."""


class RecipeError(MaculaMapError):
    """A training run cannot be set up as it was asked for."""


class StoreError(MaculaMapError):
    """Saved reviews cannot be read or written."""


class ArchiveError(MaculaMapError):
    """The hospital's archive cannot be reached, or did not do what was asked."""


class PatternError(MaculaMapError):
    """A file-name pattern cannot be understood."""


class StudyError(MaculaMapError):
    """A reader study cannot be made, opened or written to."""


def reason(error: OSError) -> str:
    """The system's words for a failure, to follow a colon."""
    return str(error.strerror or error).lower()


def describe(error: MaculaMapError | OSError) -> str:
    """One sentence for the user."""
    if isinstance(error, MaculaMapError):
        return str(error)
    return f"{error.filename or 'A file'} cannot be used: {reason(error)}."
