"""Fetch the colour photos that a query finds into a folder, by C-GET or else by C-MOVE."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from itertools import product
from pathlib import Path
from typing import NamedTuple

from pydicom import Dataset, uid
from pynetdicom import build_context, build_role, evt, register_uid
from pynetdicom.dimse_primitives import C_GET, C_MOVE
from pynetdicom.events import Event
from pynetdicom.presentation import PresentationContext
from pynetdicom.service_class import StorageServiceClass

from maculamap.archive.connection import Connection, refused_class
from maculamap.archive.queries import (
    FIND,
    GET,
    MOVE,
    Query,
    Search,
    Series,
    digest,
    identifier,
    is_still,
    text,
)
from maculamap.archive.settings import OWN_NAME, Archive
from maculamap.errors import ArchiveError
from maculamap.files import read_file, write_atomically

PHOTO_CLASSES = (
    uid.OphthalmicPhotography8BitImageStorage,
    uid.OphthalmicPhotography16BitImageStorage,
    uid.VLPhotographicImageStorage,
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage,
    uid.WideFieldOphthalmicPhotographyStereographicProjectionImageStorage,
    uid.WideFieldOphthalmicPhotography3DCoordinatesImageStorage,
)
TRANSFER_SYNTAXES = (
    uid.ExplicitVRLittleEndian,
    uid.ImplicitVRLittleEndian,
    uid.JPEGBaseline8Bit,
    uid.JPEGExtended12Bit,
    uid.JPEGLosslessSV1,
    uid.JPEGLossless,
    uid.JPEGLSLossless,
    uid.JPEGLSNearLossless,
    uid.JPEG2000Lossless,
    uid.JPEG2000,
    uid.HTJ2KLossless,
    uid.HTJ2KLosslessRPCL,
    uid.HTJ2K,
    uid.RLELossless,
    uid.ExplicitVRBigEndian,
)
"""C-GET offers each class with each of these, within DICOM's limit of 128 pairs."""
MAX_CUTS = 3
LEFT_BEHIND_FILE = ".not-photos"
"""The names of what came and was no colour photo, so that it is not asked for again."""
SUCCESS, NOT_AUTHORISED, OUT_OF_RESOURCES, UNKNOWN_DESTINATION = 0, 0x0124, 0xA700, 0xA801
NO_SUCH_SERVICE = 0x0122, NOT_AUTHORISED, 0x0211


class Offer(NamedTuple):
    """The SOP classes and transfer syntaxes that one connection takes."""

    classes: Sequence[str]
    syntaxes: Sequence[str]

    def takes(self, kind: str) -> bool:
        """An instance whose class the archive does not state is taken to be a usual photo."""
        return (kind or PHOTO_CLASSES[0]) in self.classes

    @property
    def contexts(self) -> list[PresentationContext]:
        return [build_context(kind, list(self.syntaxes)) for kind in self.classes]


@dataclass
class Fetched:
    """What a fetch has done so far. Photos are counted by file name."""

    new: set[str] = field(default_factory=set)
    held: set[str] = field(default_factory=set)
    missing: set[str] = field(default_factory=set)
    warning: str = ""
    """Why photos are missing, or may be."""

    @property
    def sentence(self) -> str:
        counts = {
            "fetched": self.new,
            "here already": self.held - self.new,
            "missing": self.missing,
        }
        told = ", ".join(f"{len(names)} {state}" for state, names in counts.items() if names)
        if not told:
            return self.warning or "The archive has no colour photos that match."
        return f"Photos: {told}. {self.warning}".strip()


class _GetRefusedError(Exception):
    """The archive agreed to C-GET when we connected, and then turned it down."""


class Fetch:
    """A query's photos, and their folder. Run it again to get only what is new.

    Each file appears whole, study by study, so the first patient can be read at once.

    Args:
        archive: Where to fetch from.
        query: The day or the patient.
        folder: Where the photos go. It is made if need be.
        siblings: A folder of other queries' folders, from which a photo is copied if it is there.
    """

    def __init__(
        self, archive: Archive, query: Query, folder: Path, siblings: Path | None = None
    ) -> None:
        self.archive, self.query, self.folder, self._siblings = archive, query, folder, siblings
        self.stop = threading.Event()
        """Any thread may set this, and `run` then raises CancelledError."""
        self._complete: dict[tuple[str, str], set[str]] = {}
        """The photos of each study that is wholly here, by its UID and its size at that time."""
        self._may_get, self._has_got = True, False

    def run(self, on_photo: Callable[[int], object] = lambda _count: None) -> Fetched:
        """Fetch, telling `on_photo` each new count. Raises ArchiveError, or the disk's OSError."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._result, self._on_photo, self._status = Fetched(), on_photo, SUCCESS
        self._asked, self._avoided = set[str](), set[str]()
        self._disk_error: OSError | None = None
        listed = self.folder / LEFT_BEHIND_FILE
        self._left = set(read_file(listed).decode("latin-1").split() if listed.exists() else ())
        owed, syntaxes = self._fetch_with_retries()
        # Some archives only use the first syntax on offer. A camera may have a private class.
        offers = [Offer(PHOTO_CLASSES, [syntax]) for syntax in syntaxes]
        kinds = {
            kind for series in owed for kind in series.photos.values() if uid.UID(kind).is_valid
        }
        for kind in kinds.difference(PHOTO_CLASSES):
            offers.append(Offer([kind], TRANSFER_SYNTAXES))
            if not uid.UID(kind).keyword:
                register_uid(kind, f"Private{digest(kind)}", StorageServiceClass)
        for offer in offers:
            if any(self._lacking(series, offer) for series in owed):
                with self._connected(offer):
                    for series in owed:
                        self._retrieve(series, offer)
        self._result.missing = {_file_name(one) for series in owed for one in self._lacking(series)}
        if self._result.missing:
            hint = "They may be offline, or in a form that we do not take."
            if self._model == MOVE:
                hint = f"It must be able to reach {self.archive.own_address}."
            self._warn(f"The archive failed to send them (status {self._status:04X}). {hint}")
        return self._result

    def _fetch_with_retries(self) -> tuple[list[Series], list[str]]:
        """Reconnect after a refused C-GET, or to skip a photo at which the archive hangs up."""
        cuts = 0
        while True:
            self._asked = set()
            try:
                return self._search_and_fetch()
            except _GetRefusedError:
                self._may_get = False
            except ArchiveError as error:
                if error.id != "cut_off" or not self._asked or (cuts := cuts + 1) > MAX_CUTS:
                    raise
                self._avoided |= self._asked
                self._warn(str(error))

    def _search_and_fetch(self) -> tuple[list[Series], list[str]]:
        """Return the series that still lack photos, and the syntaxes that C-GET may use."""
        # Where an archive does not state classes, a PDF that we refused would count as missing.
        owed, offer = [], Offer([*PHOTO_CLASSES, uid.EncapsulatedPDFStorage], TRANSFER_SYNTAXES)
        with self._connected(offer) as link:
            search = Search(link, self._warn)
            for study in search.studies(self.query):
                size = text(study, "NumberOfStudyRelatedInstances")
                state = text(study, "StudyInstanceUID"), size
                if state in self._complete:
                    self._result.held |= self._complete[state]
                    continue
                names, is_whole = set[str](), True
                for series in search.series(study):
                    for name in map(_file_name, series.photos):
                        names.add(name)
                        if (self.folder / name).exists() or self._copy_from_sibling(study, name):
                            self._result.held.add(name)
                    self._retrieve(series, offer)
                    if self._lacking(series):
                        owed.append(series)
                        is_whole = False
                if size and is_whole and not self._result.warning:
                    self._complete[state] = names - self._left
            taken = {one.transfer_syntax[0] for one in link.association.accepted_contexts}
            return owed, [one for one in TRANSFER_SYNTAXES if one in taken and self._model == GET]

    @contextmanager
    def _connected(self, offer: Offer) -> Iterator[Connection]:
        contexts = [build_context(model) for model in (FIND, GET, MOVE)]
        # The archive's own choice of syntax comes first, and then each, so that it converts none.
        contexts += offer.contexts
        pictures = (kind for kind in offer.classes if kind != uid.EncapsulatedPDFStorage)
        contexts += [build_context(*pair) for pair in product(pictures, offer.syntaxes)]
        roles = [build_role(kind, scp_role=True) for kind in offer.classes]
        with Connection(self.archive, contexts, self.stop, roles) as self._link:
            self._link.association.bind(evt.EVT_C_STORE, self._receive)
            self._model = retrieve_model(self._link, may_get=self._may_get)
            yield self._link

    def _lacking(self, series: Series, offer: Offer | None = None) -> list[str]:
        """The photos of a series that are not here yet; with an offer, those to ask for."""
        known = self._result.new, self._result.held, self._left
        return [
            photo
            for photo, kind in series.photos.items()
            if not any(_file_name(photo) in names for names in known)
            and (offer is None or (offer.takes(kind) and photo not in self._avoided))
        ]

    def _copy_from_sibling(self, study: Dataset, name: str) -> bool:
        if self._siblings is None:
            return False
        with suppress(ValueError, ArchiveError, FileNotFoundError):
            other = (
                Query(patient_id=text(study, "PatientID"))
                if self.query.day
                else Query(date.fromisoformat(text(study, "StudyDate")))
            )
            content = read_file(self._siblings / other.folder_name / name)
            write_atomically(self.folder / name, content)
            return True
        return False

    def _retrieve(self, series: Series, offer: Offer) -> None:
        wanted = self._lacking(series, offer)
        keys = {"StudyInstanceUID": series.study_uid, "SeriesInstanceUID": series.uid}
        # Part of a series is asked for one at a time, since not every archive takes a list.
        requests = [identifier("IMAGE", **keys, SOPInstanceUID=photo) for photo in wanted]
        if wanted and len(wanted) == series.size:
            requests = [identifier("SERIES", **keys)]
        if wanted and self._model == MOVE:
            self._link.listen(offer.contexts, self._receive)
        self._asked = set(wanted)
        for request in requests:
            self._status = self._request(request) or self._status
        self._asked = set()

    def _request(self, request: Dataset) -> int:
        """Ask for a series or a photo, and return the final status once all has come."""
        link, model, packets = self._link, self._model, self._link.packets
        could_move = model == GET and link.offers(MOVE) and not self._has_got
        try:
            status = link.final_status(C_GET if model == GET else C_MOVE, model, request)
        except ArchiveError as error:
            # Orthanc refuses by hanging up at once.
            if could_move and error.id == "cut_off" and link.packets == packets:
                raise _GetRefusedError from error
            raise self._disk_error or error from None
        if self._disk_error:
            raise self._disk_error
        if could_move and status in NO_SUCH_SERVICE:
            raise _GetRefusedError
        self._has_got = model == GET
        if status == UNKNOWN_DESTINATION:
            sentence = f"Ask the archive's administrator to add {self.archive.own_address}."
            raise ArchiveError(sentence, "destination")
        return status

    def _receive(self, event: Event) -> int:
        """Keep one instance. This runs on a thread of pynetdicom's, while `run` waits."""
        header = event.dataset
        photo = text(header, "SOPInstanceUID")
        is_patients = self.query.patient_id in ("", text(header, "PatientID"))
        if photo not in self._asked or not is_patients:
            return NOT_AUTHORISED
        name = _file_name(photo)
        try:
            if _is_colour_photo(header):
                write_atomically(self.folder / name, event.encoded_dataset())
                self._result.new.add(name)
                self._on_photo(len(self._result.new))
            else:
                self._left.add(name)
                write_atomically(self.folder / LEFT_BEHIND_FILE, "\n".join(self._left).encode())
        except OSError as error:
            self._disk_error = error
            return OUT_OF_RESOURCES
        self._asked.discard(photo)
        return SUCCESS

    def _warn(self, sentence: str) -> None:
        self._result.warning = self._result.warning or sentence


def retrieve_model(link: Connection, *, may_get: bool = True) -> str:
    """GET where the archive can send photos over this connection, or else MOVE."""
    can_receive = any(context.as_scp for context in link.association.accepted_contexts)
    model = GET if may_get and can_receive and link.offers(GET) else MOVE
    for needed in (FIND, model):
        if not link.offers(needed):
            raise refused_class(needed)
    return model


def _file_name(photo_uid: str) -> str:
    return f"photo-{digest(photo_uid)}.dcm"


def _is_colour_photo(header: Dataset) -> bool:
    is_grey = text(header, "PhotometricInterpretation").startswith("MONOCHROME")
    is_ours = text(header, "Manufacturer") == OWN_NAME
    return is_still(header) and "Rows" in header and not is_grey and not is_ours
