"""`maculamap pacs` against real archives. The first test runs the others in a network namespace."""

import shutil
import subprocess
import sys
from datetime import date

import numpy as np
import pytest
from click.testing import CliRunner
from msgspec.structs import replace
from pydicom import dcmread, uid

import archives
from archives import DAY, PRIVATE_CLASS, certificate, files_in, photo, saved, uids
from maculamap.archive.checking import echo
from maculamap.archive.fetching import Fetch
from maculamap.archive.queries import Query
from maculamap.archive.sending import send
from maculamap.errors import ArchiveError
from maculamap_app.cli import main

TODAY = "--date", date.fromisoformat(DAY)
SERVERS = {
    "Orthanc": archives.orthanc,
    "Orthanc without C-GET": lambda folder: archives.orthanc(folder, {"AllowGet": False}),
    "dcmqrscp": archives.dcmqrscp,
    "dcmqrscp without C-GET": lambda folder: archives.dcmqrscp(folder, "--disable-get"),
}


def pacs(command, archive, *arguments):
    words = "pacs", command, archive.address, "--own-port", archive.own_port, *arguments
    return CliRunner().invoke(main, list(map(str, words)))


def test_real_archives_in_a_namespace_with_only_loopback():
    if not archives.ORTHANC.exists() or not shutil.which("dcmqrscp"):
        pytest.skip("`packaging/run.py --test` installs the archives on Debian and Ubuntu.")
    if subprocess.call([*archives.ONLY_LOOPBACK, "true"]):
        pytest.skip("Keeping the archives to loopback needs a network namespace.")
    options = "-o", "python_functions=check_*", "-p", "no:cacheprovider", "--no-xvfb"
    command = [*archives.ONLY_LOOPBACK, sys.executable, "-m", "pytest", __file__, *options]
    outcome = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert outcome.returncode == 0, outcome.stdout


@pytest.mark.parametrize("name", SERVERS)
def check_a_day_and_a_patient_are_fetched_once_without_their_oct(name, tmp_path):
    photos = [
        photo("P1"),
        photo("P1", SOPClassUID=uid.VLPhotographicImageStorage, Modality="XC", series=2),
        photo("P10", SOPClassUID=uid.SecondaryCaptureImageStorage, Modality="OT"),
        photo("Ø7", SpecificCharacterSet="ISO_IR 100", PatientName="Müller^Jörg"),
        photo("../x", SpecificCharacterSet=["", "ISO 2022 IR 87"], PatientName="Yamada=山田"),
    ]
    volume = {"SOPClassUID": uid.OphthalmicTomographyImageStorage, "NumberOfFrames": 1}
    others = [
        earlier := photo("P1", "20250101"),
        photo("P1", series=3, Modality="OPT", **volume),
        photo("P1", series=5, Modality="OT", SOPClassUID=uid.EncapsulatedPDFStorage),
        photo("P1", rgb=np.zeros((16, 16), np.uint8)),
        photo("P1", series=4, Modality="US", SOPClassUID=uid.UltrasoundImageStorage),
    ]
    day = tmp_path / "day"
    with SERVERS[name](tmp_path) as archive:
        assert pacs("echo", archive).exit_code == 0
        sent = pacs("send", archive, *saved(tmp_path / "in", *photos, *others))
        assert sent.exit_code == 0, sent.output
        fetched = pacs("fetch", archive, *TODAY, "--out", day)
        assert fetched.exit_code == 0, fetched.output
        assert uids(files_in(day)) == uids(photos)
        assert {str(one.PatientName) for one in files_in(day)} > {"Müller^Jörg", "Yamada=山田"}
        assert not archives.is_listening(archive.own_port)

        send(archive, late := photo("P1"))
        again = Fetch(archive, Query(TODAY[1]), day).run()
        assert (len(again.new), len(again.held), again.warning) == (1, len(photos), "")
        for patient, expected in {"P1": [*photos[:2], earlier, late], "Ø7": [photos[3]]}.items():
            result = pacs("fetch", archive, "--patient", patient, "--out", tmp_path / patient)
            assert uids(files_in(tmp_path / patient)) == uids(expected), result.output
        assert pacs("fetch", archive, "--patient", "P*", "--out", tmp_path / "all").exit_code == 2


def check_compressed_photos_a_private_class_and_any_id_come_unchanged(tmp_path):
    photos = [photo("患者7", jpeg=True), photo("患者7"), photo("患者7", SOPClassUID=PRIVATE_CLASS)]
    with archives.orthanc(tmp_path) as archive:
        volume = photo("患者7", SOPClassUID=uid.OphthalmicTomographyImageStorage)
        for one in (*photos, volume, photo("病人7")):
            send(archive, one)
        result = pacs("fetch", archive, "--patient", "患者7", "--out", tmp_path / "out")
    assert result.exit_code == 0, result.output
    pixels = {one.SOPInstanceUID: one.PixelData for one in files_in(tmp_path / "out")}
    assert pixels == {one.SOPInstanceUID: one.PixelData for one in photos}


def check_an_archive_that_uses_only_the_first_syntax_still_gives_its_jpegs(tmp_path):
    photos = [photo(jpeg=True), photo()]
    with archives.dcmqrscp(tmp_path, "+xy") as archive:
        pacs("send", archive, *saved(tmp_path / "in", *photos))
        assert pacs("fetch", archive, *TODAY, "--out", tmp_path / "out").exit_code == 0
    assert uids(files_in(tmp_path / "out")) == uids(photos)


def check_reports_join_the_photos_study_and_are_not_fetched_back(tmp_path, rgb):
    [source] = saved(tmp_path / "in", original := photo(rgb=rgb))
    export = ["predict", str(source), "--export=dicom", "--out"]
    for options in ([str(tmp_path / "named")], [str(tmp_path / "nameless"), "--anonymous"]):
        assert CliRunner().invoke(main, [*export, *options]).exit_code == 0
    for name in ("Orthanc", "dcmqrscp"):
        (folder := tmp_path / name).mkdir()
        with SERVERS[name](folder) as archive:
            assert pacs("send", archive, *tmp_path.glob("nameless/*.dcm")).exit_code == 1
            assert pacs("send", archive, source, *tmp_path.glob("named/*.dcm")).exit_code == 0
            assert pacs("fetch", archive, *TODAY, "--out", folder / "out").exit_code == 0
        assert uids(files_in(folder / "out")) == uids([original])
        files = (path for path in (folder / "storage").rglob("*") if path.is_file())
        stored = [dcmread(path) for path in files if not path.name.startswith("index")]
        assert [one.StudyInstanceUID for one in stored] == [original.StudyInstanceUID] * 3


def check_orthanc_over_tls_with_a_certificate_on_each_side(tmp_path):
    theirs, ours = certificate(tmp_path), certificate(tmp_path, "ours")
    settings = {
        "DicomTlsEnabled": True,
        "DicomTlsCertificate": theirs,
        "DicomTlsPrivateKey": theirs,
        "DicomTlsTrustedCertificates": ours,
    }
    with archives.orthanc(tmp_path, {"AllowGet": False, "UseDicomTls": True}, **settings) as plain:
        archive = replace(plain, tls=True, authority=theirs, certificate=ours)
        send(archive, sent := photo())
        files = "--authority", theirs, "--certificate", ours
        result = pacs("fetch", plain, *files, *TODAY, "--out", tmp_path / "out")
        assert uids(files_in(tmp_path / "out")) == uids([sent]), result.output
        wrong = {
            "not_dicom": plain,
            "untrusted": replace(archive, authority=ours),
            "tls": replace(archive, certificate=""),
        }
        for cause, set_up in wrong.items():
            with pytest.raises(ArchiveError) as raised:
                echo(set_up)
            assert raised.value.id in (cause, "not_dicom" if cause == "tls" else cause)


def check_the_test_of_a_set_up_finds_what_an_echo_alone_would_miss(tmp_path):
    with archives.orthanc(tmp_path, LimitFindResults=2) as archive:
        assert echo(archive)[1]
        assert not echo(replace(archive, own_title="STRANGER"))[1]
        assert pacs("echo", replace(archive, title="OTHER")).exit_code == 2
        for number in range(3):
            send(archive, photo(f"P{number}"))
        assert pacs("fetch", archive, *TODAY, "--out", tmp_path / "out").exit_code == 1
        assert len(files_in(tmp_path / "out")) == 2
