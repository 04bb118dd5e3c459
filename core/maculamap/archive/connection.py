"""One association with the archive, and a sentence for each way in which it can fail."""

import socket
import ssl
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from io import BytesIO
from queue import SimpleQueue
from typing import Any, cast

from pydicom import Dataset
from pydicom.uid import UID
from pynetdicom import AE, _config, evt
from pynetdicom.association import Association
from pynetdicom.dimse_primitives import C_ECHO, C_FIND, C_GET, C_MOVE, C_STORE
from pynetdicom.dsutils import decode, encode
from pynetdicom.events import Event, EventHandlerType
from pynetdicom.pdu_primitives import SCP_SCU_RoleSelectionNegotiation
from pynetdicom.presentation import PresentationContext

from maculamap.archive.settings import Archive
from maculamap.errors import ArchiveError, reason

# These are pynetdicom's documented settings. Its log would name patients, and costs time.
_config.LOG_HANDLER_LEVEL = "none"
_config.LOG_REQUEST_IDENTIFIERS = _config.LOG_RESPONSE_IDENTIFIERS = False
warnings.filterwarnings("ignore", module=r"pydicom\b")  # These quote the values of headers.

CONNECT_TIMEOUT_S, SILENCE_TIMEOUT_S, WATCH_EVERY_S = 5.0, 30.0, 0.05
MAX_PDU_BYTES = 131_072
PENDING = 0xFF00, 0xFF01
P_DATA = 4
"""The first byte of a packet that holds a message."""
REJECTIONS = {
    "own_title": "The archive does not know our AE title, {own}; ask its administrator to add it.",
    "title": "The archive does not answer to the AE title {title}.",
    "busy": "The archive is too busy; try again later.",
    "rejected": "The archive refuses us; ask its administrator to allow {own} from this computer.",
}
REJECTION_CODES = {(1, 3): "own_title", (1, 7): "title", (3, 1): "busy", (3, 2): "busy"}
"""By the source and the reason of a rejected association (PS3.8, table 9-21)."""
CUT_OFF = "The archive broke off the connection; it may be down, or may not allow {own} to do this."
Request = C_ECHO | C_FIND | C_GET | C_MOVE | C_STORE


class Connection:
    """An association, as a context manager. Entering it raises ArchiveError with the cause.

    The thread that enters it makes the requests. A second thread cuts the connection once the
    archive has been silent for too long, or `stop` is set; the request then raises ArchiveError
    or CancelledError. pynetdicom's own time limits would end a slow transfer that is going well,
    and wait for ever for one that stalls within a packet. Its threads run the event handlers.
    """

    def __init__(
        self,
        archive: Archive,
        contexts: Sequence[PresentationContext],
        stop: threading.Event | None = None,
        roles: Sequence[SCP_SCU_RoleSelectionNegotiation] = (),
    ) -> None:
        self.archive, self._contexts, self._roles = archive, list(contexts), roles
        self.packets = 0
        """How many packets of data have come from the archive."""
        self._stop, self._ended = stop or threading.Event(), threading.Event()
        self._heard_at = time.monotonic()
        self._sockets: list[socket.socket] = []
        self._answers = SimpleQueue[tuple[int, bytes] | None]()
        """Each answer's status and identifier, and None once the connection has ended."""
        self._listener: AE | None = None
        self._entity = AE(archive.own_title)
        self._entity.connection_timeout = CONNECT_TIMEOUT_S
        self._entity.network_timeout = None
        self._entity.acse_timeout = 2 * SILENCE_TIMEOUT_S
        self._entity.maximum_pdu_size = MAX_PDU_BYTES
        self._traffic: list[EventHandlerType] = [
            (evt.EVT_CONN_OPEN, self._adopt),
            (evt.EVT_DATA_RECV, self._hear),
            (evt.EVT_DATA_SENT, self._keep_alive),
        ]

    def __enter__(self) -> "Connection":
        archive = self.archive
        tls = (_tls_context(archive), archive.host) if archive.tls else None
        try:
            self.association = self._entity.associate(
                archive.host,
                archive.port,
                self._contexts,
                archive.title,
                MAX_PDU_BYTES,
                list(self._roles),
                tls_args=tls,
                evt_handlers=[(evt.EVT_REQUESTED, self._begin), *self._traffic],
            )
        except OSError as error:
            raise _unreachable(archive, error) from error
        if not self.association.is_established:
            self._ended.set()
            raise self._why_not_established()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.association.release()
        else:  # The archive may be in the middle of an answer.
            self._cut()
            self.association.abort()
        self._ended.set()
        if self._listener:
            self._cut()
            self._listener.shutdown()

    def offers(self, sop_class: str) -> bool:
        return any(one.abstract_syntax == sop_class for one in self.association.accepted_contexts)

    def ask(
        self, kind: type[Request], sop_class: str, dataset: Dataset | None = None
    ) -> Iterator[tuple[int, Dataset | None]]:
        """Send a request, and yield each answer's status, with the match of a pending C-FIND.

        The association's own `send_c_` methods share their answers with its idle loop, which can
        wake during a request and drop one: a photo would go missing in silence.
        """
        association, request = self.association, kind()
        context = next(c for c in association.accepted_contexts if c.abstract_syntax == sop_class)
        syntax = context.transfer_syntax[0]
        form = syntax.is_implicit_VR, syntax.is_little_endian, syntax.is_deflated
        request.MessageID, request.AffectedSOPClassUID = 1, UID(sop_class)
        if dataset is not None:
            if (content := encode(dataset, *form)) is None:
                raise ArchiveError("This holds a value that DICOM does not allow.", "not_a_file")
            if isinstance(request, C_STORE):
                request.AffectedSOPInstanceUID = dataset.SOPInstanceUID
                request.DataSet = BytesIO(content)
            elif not isinstance(request, C_ECHO):
                request.Identifier = BytesIO(content)
        if isinstance(request, C_MOVE):
            request.MoveDestination = self.archive.own_title
        association.dimse.send_msg(request, context.context_id or 0)
        while answer := self._answers.get():
            (status, content), match = answer, None
            with suppress(Exception):  # pydicom raises many kinds for damage.
                match = decode(BytesIO(content), *form) if kind is C_FIND else None
            yield status, match
            if status not in PENDING:
                return
        self._answers.put(None)
        raise self._why_ended()

    def final_status(
        self, kind: type[Request], sop_class: str, dataset: Dataset | None = None
    ) -> int:
        return [status for status, _ in self.ask(kind, sop_class, dataset)][-1]

    def listen(self, contexts: list[PresentationContext], on_store: Callable[[Event], int]) -> None:
        """Take C-MOVE's files until this connection ends: from the archive, and from no other."""
        archive, ends = self.archive, self.association
        if self._listener:
            return

        def admit(event: Event) -> None:
            if event.assoc.requestor.address != ends.acceptor.address:
                event.assoc.abort()

        if archive.tls and not archive.certificate:
            sentence = "The archive offers only C-MOVE, which over TLS needs our own certificate."
            raise ArchiveError(sentence, "no_certificate")
        listener = self._listener = AE(archive.own_title)
        listener.require_calling_aet, listener.require_called_aet = [archive.title], True
        listener.maximum_pdu_size = MAX_PDU_BYTES
        handlers: list[EventHandlerType] = [(evt.EVT_REQUESTED, admit), (evt.EVT_C_STORE, on_store)]
        try:
            listener.start_server(
                (ends.requestor.address, archive.own_port),
                block=False,
                ssl_context=_tls_context(archive, is_server=True) if archive.tls else None,
                evt_handlers=[*handlers, *self._traffic],
                contexts=contexts,
            )
        except OSError as error:
            sentence = f"Port {archive.own_port} cannot be opened for C-MOVE: {reason(error)}."
            raise ArchiveError(sentence, "own_port") from error

    def _adopt(self, event: Event) -> None:
        self._sockets.append(_socket_of(event.assoc))
        # Each request is two small packets, and the second would wait 40 ms for the first's ACK.
        self._sockets[-1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _begin(self, event: Event) -> None:
        self.association = event.assoc
        event.assoc.bind(evt.EVT_DIMSE_RECV, self._take_answer)
        for ending in (evt.EVT_ABORTED, evt.EVT_CONN_CLOSE):
            event.assoc.bind(ending, lambda _: self._answers.put(None))
        threading.Thread(target=self._watch, daemon=True).start()

    def _take_answer(self, event: Event) -> None:
        message = event.message
        if (status := message.command_set.get("Status")) is not None:
            self._answers.put((status, (message.data_set or BytesIO()).getvalue()))

    def _hear(self, event: Event) -> None:
        self.packets += event.data[0] == P_DATA
        self._keep_alive(event)

    def _keep_alive(self, event: Event) -> None:
        self._heard_at = time.monotonic()
        if hasattr(socket, "TCP_QUICKACK"):  # The archive's small packets wait for ours likewise.
            _socket_of(event.assoc).setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    @property
    def _is_silent(self) -> bool:
        return time.monotonic() - self._heard_at > SILENCE_TIMEOUT_S

    def _watch(self) -> None:
        while not self._ended.wait(WATCH_EVERY_S):
            if self._stop.is_set() or self._is_silent:
                self._cut()

    def _cut(self) -> None:
        self._answers.put(None)
        for wire in filter(None, [_socket_of(self.association), *self._sockets]):
            with suppress(OSError):
                wire.shutdown(socket.SHUT_RDWR)

    def _why_ended(self) -> Exception:
        if self._stop.is_set():
            return CancelledError()
        if self._is_silent:
            return ArchiveError(f"The archive was silent for {SILENCE_TIMEOUT_S:.0f} s.", "silent")
        return ArchiveError(CUT_OFF.format(own=self.archive.own_title), "cut_off")

    def _why_not_established(self) -> Exception:
        archive, answer = self.archive, self.association.acceptor.primitive
        if not self._sockets and not self._stop.is_set():
            timed_out = time.monotonic() - self._heard_at >= CONNECT_TIMEOUT_S
            return _unreachable(archive, TimeoutError() if timed_out else _connect(archive))
        if answer and self.association.is_rejected:
            code = answer.result_source or 0, answer.diagnostic or 0
            cause = REJECTION_CODES.get(code, "rejected")
            sentence = REJECTIONS[cause].format(own=archive.own_title, title=archive.title)
            return ArchiveError(sentence, cause)
        if answer and answer.result == 0:
            return refused_class(str(self._contexts[0].abstract_syntax))
        if self._stop.is_set() or self._is_silent:
            return self._why_ended()
        wish = "want our own certificate" if archive.tls else "need TLS"
        sentence = f"{archive.host} hung up on port {archive.port}: it may {wish}, or not be DICOM."
        return ArchiveError(sentence, "not_dicom")


def refused_class(sop_class: str) -> ArchiveError:
    return ArchiveError(f"The archive does not accept {UID(sop_class).name} from us.", "class")


def refusal(status: int) -> ArchiveError:
    """The error for a failed request. The archive's own comment is left out: it may name anyone."""
    if status >> 8 == 0xA7:
        return ArchiveError(f"The archive is full or overloaded (status {status:04X}).", "full")
    return ArchiveError(f"The archive refused the request (status {status:04X}).", "refused")


def _socket_of(association: Association) -> socket.socket:
    transport: Any = association.dul.socket
    return cast(socket.socket, transport.socket)


def _tls_context(archive: Archive, *, is_server: bool = False) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if is_server else ssl.PROTOCOL_TLS_CLIENT)
    context.verify_mode = ssl.CERT_REQUIRED
    path = archive.authority
    try:
        context.load_verify_locations(path) if path else context.load_default_certs()
        if path := archive.certificate:
            context.load_cert_chain(path, password="")  # Otherwise OpenSSL would prompt for one.
    except OSError as error:
        needs = " and its key, without a password" * (path == archive.certificate)
        raise ArchiveError(f"{path} is not a PEM file of a certificate{needs}.", "pem") from error
    return context


def _connect(archive: Archive) -> OSError | None:
    """Connect once more, to learn the error that pynetdicom only logs."""
    try:
        with socket.create_connection((archive.host, archive.port), CONNECT_TIMEOUT_S) as plain:
            if archive.tls:
                _tls_context(archive).wrap_socket(plain, server_hostname=archive.host).close()
    except OSError as error:
        return error
    return None


def _unreachable(archive: Archive, error: OSError | None) -> ArchiveError:
    place = f"{archive.host} on port {archive.port}"
    match error:
        case socket.gaierror():
            return ArchiveError(f"No computer named {archive.host} can be found.", "host")
        case ssl.SSLCertVerificationError():
            cause = error.verify_message.rstrip(".")
            return ArchiveError(f"The archive's certificate is not trusted: {cause}.", "untrusted")
        case ssl.SSLError() | ConnectionResetError() if archive.tls:
            return ArchiveError(f"{place} does not speak TLS, or wants our certificate.", "tls")
        case ConnectionRefusedError():
            sentence = f"Nothing listens at {place}: the archive is down, or the port is wrong."
            return ArchiveError(sentence, "down")
    return ArchiveError(f"There is no answer from {place}; check the network.", "no_answer")
