"""Where the archive is, and who we are to it. This loads no network code."""

import re
from pathlib import Path

import msgspec

from maculamap.errors import ArchiveError
from maculamap.files import read_file, write_atomically
from maculamap.installation import data_folder

SETTINGS_FILE, FORMAT = "archive.json", 1
AE_TITLE = re.compile(r"[ -\[\]-~]{1,16}")
HOST = re.compile(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?|[0-9a-fA-F.]*:[0-9a-fA-F:.]+", re.ASCII)
ADDRESS = re.compile(r"(?P<title>.+)@\[?(?P<host>[^@\[\]]+)\]?:(?P<port>[0-9]{1,6})")
MAX_PORT = 65535
OWN_NAME = "MaculaMap"
"""The manufacturer of our own DICOM files, and the start of their series' description."""
ANONYMOUS_PREFIX = "ANON-"
"""How the patient's ID starts in an anonymous export."""


class Archive(msgspec.Struct, frozen=True):
    """An archive's address and ours. Raises ArchiveError for a value that DICOM does not allow."""

    title: str
    host: str
    port: int
    own_title: str = "MACULAMAP"
    own_port: int = 11113
    """Where we listen during a C-MOVE."""
    tls: bool = False
    authority: str = ""
    """A PEM file that the archive's certificate is verified against. Empty for the system's."""
    certificate: str = ""
    """A PEM file with our own certificate and key, for an archive that asks for one."""
    folder: str = ""
    """Where the viewer puts what it fetches. Empty for a folder beside the reviews."""
    keeps_up_to_date: bool = True
    """Whether the viewer goes on fetching while it lists today's photos."""
    format: int = FORMAT

    def __post_init__(self) -> None:
        if not all(AE_TITLE.fullmatch(one.strip()) for one in (self.title, self.own_title)):
            raise ArchiveError("An AE title is 1 to 16 ASCII letters, digits or signs.", "title")
        if not HOST.fullmatch(self.host):
            raise ArchiveError("The host must be a computer's name or IP address alone.", "host")
        if not all(0 < port <= MAX_PORT for port in (self.port, self.own_port)):
            raise ArchiveError(f"A port is a number from 1 to {MAX_PORT}.", "port")

    @property
    def address(self) -> str:
        return f"{self.title}@{self.host}:{self.port}"

    @property
    def own_address(self) -> str:
        return f"this computer as {self.own_title} on port {self.own_port}"

    @property
    def photos_folder(self) -> Path:
        return Path(self.folder) if self.folder else data_folder() / "Fetched photos"


def archive_at(address: str) -> Archive:
    """The archive at AE@HOST:PORT. The one that is set up keeps its settings, such as TLS."""
    if not (parts := ADDRESS.fullmatch(address.strip())):
        raise ArchiveError("Name the archive as AE@HOST:PORT, such as PACS@pacs:104.", "address")
    named, saved = Archive(parts["title"], parts["host"], int(parts["port"])), saved_archive()
    return saved if saved and saved.address.casefold() == named.address.casefold() else named


def is_set_up() -> bool:
    return (data_folder() / SETTINGS_FILE).exists()


def saved_archive() -> Archive | None:
    """The archive that the user set up, if any. Raises ArchiveError if its file is unusable."""
    path = data_folder() / SETTINGS_FILE
    if not is_set_up():
        return None
    try:
        archive = msgspec.json.decode(read_file(path, max_mb=1), type=Archive)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise ArchiveError(f"{path} cannot be read; set the archive up again.", "file") from error
    if archive.format > FORMAT:
        raise ArchiveError("A later version of MaculaMap set the archive up; upgrade.", "newer")
    return archive


def save_archive(archive: Archive | None) -> None:
    """Save the set-up, or with None forget it."""
    path = data_folder() / SETTINGS_FILE
    if archive is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(path, msgspec.json.encode(archive))
