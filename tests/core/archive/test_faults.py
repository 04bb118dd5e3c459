"""What an archive can get wrong. Each fault has its cause, and loses nothing."""

import errno
import socket
import threading
from concurrent.futures import CancelledError
from datetime import date

import numpy as np
import pytest
from click.testing import CliRunner
from msgspec.structs import replace
from pydicom import uid
from pynetdicom import AE

from archives import (
    DAY,
    LOOPBACK,
    files_in,
    free_port,
    is_listening,
    photo,
    saved,
    uids,
)
from maculamap.archive import connection, fetching, queries
from maculamap.archive.checking import echo
from maculamap.archive.fetching import Fetch
from maculamap.archive.queries import FIND, GET, MOVE, Query
from maculamap.archive.sending import read_instance, send
from maculamap.archive.settings import Archive, archive_at, save_archive, saved_archive
from maculamap.errors import ArchiveError
from maculamap_app.cli import main

TODAY = Query(date.fromisoformat(DAY))


def cause_of(function, *arguments):
    with pytest.raises(ArchiveError) as raised:
        function(*arguments)
    return raised.value.id


def test_the_test_names_what_is_wrong(start, monkeypatch):
    pacs = start()
    assert echo(pacs.archive)[1]
    assert cause_of(echo, replace(pacs.archive, port=free_port())) == "down"
    assert cause_of(echo, replace(pacs.archive, title="OTHER")) == "title"
    assert cause_of(echo, replace(pacs.archive, tls=True, authority=__file__)) == "pem"
    pacs.entity.require_calling_aet = ["FRIEND"]
    assert cause_of(echo, pacs.archive) == "own_title"
    assert not echo(start(services=(FIND, GET)).archive)[1]

    def unknown(*_, **__):
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert cause_of(echo, pacs.archive) == "host"


def test_a_port_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_TIMEOUT_S", 0.2)
    with socket.create_server((LOOPBACK, 0)) as mute:
        assert cause_of(echo, Archive("MUTE", *mute.getsockname())) == "silent"


@pytest.mark.parametrize(
    ("fault", "service"), [("silent", GET), ("cancelled", GET), ("silent", MOVE)]
)
def test_half_a_file_is_not_kept_and_the_next_fetch_gets_the_rest(
    start, tmp_path, monkeypatch, fault, service
):
    first, second = photo("A"), photo("B", rgb=np.ones((400, 400, 3), np.uint8))
    pacs = start([first, second], services=(FIND, service))
    fetch, released = Fetch(pacs.archive, TODAY, tmp_path), threading.Event()

    def break_off(event):
        if len(event.data) > 100_000:
            wire = event.assoc.dul.socket.socket
            wire.sendall(event.data[:1000])
            if fault == "silent":
                monkeypatch.setattr(connection, "SILENCE_TIMEOUT_S", 0.1)
            else:
                fetch.stop.set()
            released.wait(60)

    pacs.on_sent = break_off
    with pytest.raises(CancelledError if fault == "cancelled" else ArchiveError) as raised:
        fetch.run()
    released.set()
    monkeypatch.undo()
    assert getattr(raised.value, "id", "cancelled") == fault
    assert len(list(tmp_path.iterdir())) == 1
    pacs.on_sent, pacs.delivered = lambda event: None, []
    Fetch(pacs.archive, TODAY, tmp_path).run()
    assert (uids(pacs.delivered), uids(files_in(tmp_path))) == (
        uids([second]),
        uids([first, second]),
    )


def test_a_photo_at_which_the_archive_hangs_up_keeps_no_other_from_coming(start, tmp_path):
    pacs = start([large := photo("A", rgb=np.ones((400, 400, 3), np.uint8)), small := photo("B")])
    fetch = Fetch(pacs.archive, TODAY, tmp_path)
    pacs.on_sent = lambda event: len(event.data) > 100_000 and event.assoc.dul.socket.close()
    result = fetch.run()
    assert (uids(files_in(tmp_path)), len(result.missing)) == (uids([small]), 1)
    pacs.on_sent = lambda event: None
    assert (fetch.run().warning, uids(files_in(tmp_path))) == ("", uids([large, small]))


def test_an_answer_that_is_not_dicom_ends_the_request(start, tmp_path, monkeypatch):
    def babble(event):
        event.assoc.dul.socket.socket.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        monkeypatch.setattr(connection, "SILENCE_TIMEOUT_S", 0.1)
        yield from ()

    (pacs := start()).find = babble
    assert cause_of(Fetch(pacs.archive, TODAY, tmp_path).run) in ("cut_off", "silent")


def test_nothing_comes_twice_not_even_what_was_no_photo_or_is_in_a_sibling(start, tmp_path):
    grey = photo(rgb=np.zeros((16, 16), np.uint8))
    volume = photo(NumberOfFrames=128, SOPClassUID=uid.SecondaryCaptureImageStorage)
    pacs = start([colour := photo(), grey, volume, earlier := photo(day="20250101")])
    for query in (TODAY, TODAY):
        Fetch(pacs.archive, query, tmp_path / query.folder_name, tmp_path).run()
    assert uids(pacs.delivered) == uids([colour, grey])
    pacs.instances.remove(grey)
    pacs.delivered.clear()
    Fetch(pacs.archive, Query(patient_id="P1"), tmp_path / "patient", tmp_path).run()
    assert uids(pacs.delivered) == uids([earlier])
    assert uids(files_in(tmp_path / "patient")) == uids([colour, earlier])


def test_a_study_that_has_not_grown_is_not_searched_again(start, tmp_path):
    pacs = start([photo(NumberOfStudyRelatedInstances=1)])
    (fetch := Fetch(pacs.archive, TODAY, tmp_path)).run()
    pacs.requests.clear()
    assert (len(fetch.run().held), len(pacs.requests)) == (1, 1)
    pacs.instances.append(photo(NumberOfStudyRelatedInstances=2))
    assert len(fetch.run().new) == 1


@pytest.mark.filterwarnings("ignore")
def test_nothing_that_the_archive_sends_becomes_a_path(start, tmp_path):
    pacs = start([photo("../../x", SOPInstanceUID="../../escaped", PatientName="/etc/^x")])
    Fetch(pacs.archive, TODAY, out := tmp_path / "a/b/out").run()
    [path] = (one for one in tmp_path.rglob("*") if one.is_file())
    assert path.parent == out
    assert "escaped" not in path.name


@pytest.mark.parametrize("typed", ["", " ", "*", "P?", "P1\\P2", "P\n1", "1" * 65])
def test_typed_text_is_never_a_wildcard(typed):
    assert cause_of(Query, None, typed) == "wildcard"


def test_an_archive_that_matches_loosely_gives_no_other_patient(start, tmp_path):
    pacs = start([wanted := photo("P_1"), photo("P11")])
    matches = pacs.matches
    pacs.matches = lambda asked: pacs.instances if "StudyDate" in asked else matches(asked)
    Fetch(pacs.archive, Query(patient_id="P_1"), tmp_path).run()
    assert uids(pacs.delivered) == uids([wanted])


def test_a_move_listens_only_meanwhile_and_takes_only_what_was_asked_for(start, tmp_path):
    pacs = start([wanted := photo()], services=(FIND, MOVE))
    archive, move, admitted = pacs.archive, pacs.move, []

    def move_with_extras(event):
        for title, source in (
            ("STRANGER", LOOPBACK),
            ("MADEUP", "127.0.0.2"),
            ("MADEUP", LOOPBACK),
        ):
            (other := AE(title)).add_requested_context(wanted.SOPClassUID)
            link = other.associate(
                LOOPBACK, archive.own_port, ae_title=archive.own_title, bind_address=(source, 0)
            )
            admitted.append(link.is_established and link.send_c_store(photo("X")).Status)
            link.release()
        yield from move(event)

    pacs.move = move_with_extras
    with socket.create_server((LOOPBACK, archive.own_port)):
        assert cause_of(Fetch(archive, TODAY, tmp_path).run) == "own_port"
    Fetch(archive, TODAY, tmp_path).run()
    assert admitted == [False, False, fetching.NOT_AUTHORISED]
    assert uids(files_in(tmp_path)) == uids([wanted])
    assert not is_listening(archive.own_port)
    pacs.move = lambda event: iter([(None, None)])
    assert cause_of(Fetch(archive, TODAY, tmp_path / "other").run) == "destination"


def test_no_match_too_many_a_failed_search_and_a_lost_photo(start, tmp_path, monkeypatch):
    pacs = start([photo("A"), photo("B")])
    fetch, get = Fetch(pacs.archive, TODAY, tmp_path), pacs.get
    assert Fetch(pacs.archive, Query(patient_id="C"), tmp_path).run() == fetching.Fetched()
    with monkeypatch.context() as patch:
        patch.setattr(queries, "MAX_MATCHES", 1)
        assert cause_of(fetch.run) == "too_many"
        patch.setattr(pacs, "find", lambda event: iter([(0xA700, None)]))
        assert cause_of(fetch.run) == "full"
    pacs.get = lambda event: get(event) if pacs.delivered == [] else iter([1, (0xA702, None)])
    result = fetch.run()
    assert (len(result.new), len(result.missing), bool(result.warning)) == (1, 1, True)


def test_a_full_disk_is_told_as_ours(start, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(fetching, "write_atomically", full)
    with pytest.raises(OSError, match="No space"):
        Fetch(start([photo()]).archive, TODAY, tmp_path).run()


def test_only_what_the_archive_confirms_counts_as_sent(start):
    pacs = start()
    assert send(pacs.archive, photo()) == ""
    pacs.store_status = 0xB000
    assert "B000" in send(pacs.archive, photo())
    for status, cause in ((0xA700, "full"), (0xC000, "refused")):
        pacs.store_status = status
        assert cause_of(send, pacs.archive, photo()) == cause
    assert cause_of(send, pacs.archive, photo(SOPClassUID=uid.CTImageStorage)) == "class"
    pacs.store = lambda event: event.assoc.abort()
    assert cause_of(send, pacs.archive, photo()) == "cut_off"


@pytest.mark.filterwarnings("ignore")
def test_send_goes_on_past_files_that_are_anonymous_cut_or_not_dicom(start, tmp_path):
    nameless = photo("ANON-1F"), photo(""), photo("anonymous"), photo(PatientIdentityRemoved="YES")
    paths = saved(tmp_path, photo(), photo(jpeg=True), *nameless, good := photo())
    for path in paths[:2]:
        path.write_bytes(path.read_bytes()[:-100])
        assert cause_of(read_instance, path) == "not_a_file"
    pacs, files = start(), [__file__, tmp_path / "absent", tmp_path, *paths]
    result = CliRunner().invoke(main, ["pacs", "send", pacs.archive.address, *map(str, files)])
    assert (result.exit_code, uids(pacs.stored)) == (1, uids([good]))
    assert len(result.stderr.splitlines()) == len(files) - 1


def test_an_address_keeps_the_tls_that_was_set_up_for_it():
    assert saved_archive() is None
    save_archive(archive := Archive("MY PACS", "::1", 104, tls=True))
    assert archive_at("MY PACS@[::1]:104") == archive
    assert archive_at("A@B@localhost:104") == Archive("A@B", "localhost", 104)
    wrong = {"localhost:104": "address", "A@localhost:70000": "port", "A@a b:1": "host"}
    assert {text: cause_of(archive_at, text) for text in wrong} == wrong
    save_archive(replace(archive, format=2))
    assert cause_of(saved_archive) == "newer"
