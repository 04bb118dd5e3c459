"""Try out a set-up, without asking the archive about any patient."""

import threading

from pydicom import uid
from pynetdicom import build_context, build_role
from pynetdicom.dimse_primitives import C_ECHO, C_FIND

from maculamap.archive.connection import Connection, refusal, refused_class
from maculamap.archive.fetching import PHOTO_CLASSES, retrieve_model
from maculamap.archive.queries import FIND, GET, MOVE, identifier
from maculamap.archive.settings import Archive
from maculamap.errors import ArchiveError

VERIFICATION, REPORT = "1.2.840.10008.1.1", uid.EncapsulatedPDFStorage


def echo(archive: Archive, stop: threading.Event | None = None) -> tuple[str, bool]:
    """Send a C-ECHO, and try what fetching and sending need.

    Returns:
        What the archive offers and lacks, in sentences, and whether it lacks nothing.

    Raises:
        ArchiveError: It does not answer, or refuses us.
    """
    services = VERIFICATION, FIND, GET, MOVE, REPORT, *PHOTO_CLASSES
    roles = [build_role(kind, scp_role=True) for kind in PHOTO_CLASSES]
    with Connection(archive, [build_context(one) for one in services], stop, roles) as link:
        if not link.offers(VERIFICATION):
            raise refused_class(VERIFICATION)
        if status := link.final_status(C_ECHO, VERIFICATION):
            raise refusal(status)
        can_send = link.offers(REPORT)
        sending = "It takes reports." if can_send else str(refused_class(REPORT))
        try:
            fetching = _try_fetching(link)
        except ArchiveError as error:
            return f"{archive.title} answers, but cannot be searched. {error} {sending}", False
    return f"{archive.title} answers. {fetching} {sending}", can_send


def _try_fetching(link: Connection) -> str:
    model = retrieve_model(link)
    # An archive may answer anyone's echo, and then refuse to search. No study has this new UID.
    nothing = identifier("STUDY", StudyInstanceUID=uid.generate_uid(None))
    if status := link.final_status(C_FIND, FIND, nothing):
        raise refusal(status)
    if model == GET:
        return "It offers photos by C-GET."
    return f"It offers photos only by C-MOVE, so it must know {link.archive.own_address}."
