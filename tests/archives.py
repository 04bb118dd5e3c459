"""Archives for the tests: Orthanc, dcmqrscp, and a made-up one that misbehaves on demand.

The real ones listen on every interface, so they start only where loopback is the only one.
"""

import copy
import io
import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image
from pydicom import Dataset, dcmread, uid
from pydicom.encaps import encapsulate
from pynetdicom import AE, ALL_TRANSFER_SYNTAXES, build_context, evt

from maculamap.archive.checking import VERIFICATION
from maculamap.archive.fetching import PHOTO_CLASSES
from maculamap.archive.queries import FIND, GET, MOVE
from maculamap.archive.settings import Archive

ORTHANC = Path(__file__).parents[1] / ".tools/orthanc/usr/sbin/Orthanc"
"""Where `packaging/run.py --test` unpacks it."""
LOOPBACK, DAY = "127.0.0.1", "20260304"
PRIVATE_CLASS = "1.2.826.0.1.3680043.8.498.1"
ONLY_LOOPBACK = [
    *("unshare", "--user", "--map-root-user", "--net"),
    *("sh", "-c", 'ip link set lo up && exec "$@"', "sh"),
]
"""Runs the command that follows in a network namespace of its own."""


def photo(patient="P1", day=DAY, rgb=None, *, jpeg=False, series=1, **attributes):
    """A photo in that patient's study of that day."""
    rgb = np.full((16, 16, 3), (180, 70, 30), np.uint8) if rgb is None else rgb
    dataset = Dataset()
    dataset.SpecificCharacterSet = "ISO_IR 192"
    dataset.SOPClassUID, dataset.Modality = PHOTO_CLASSES[0], "OP"
    dataset.PatientID, dataset.PatientName, dataset.StudyDate = patient, "Zebra^Ann", day
    dataset.StudyInstanceUID = uid.generate_uid(entropy_srcs=[patient, day])
    dataset.SeriesInstanceUID = uid.generate_uid(entropy_srcs=[patient, day, str(series)])
    dataset.set_pixel_data(rgb, "RGB" if rgb.ndim == 3 else "MONOCHROME2", 8)
    if jpeg:
        Image.fromarray(rgb).save(buffer := io.BytesIO(), "JPEG", quality=92)
        dataset.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
        dataset.PhotometricInterpretation = "YBR_FULL_422"
        dataset.PixelData = encapsulate([buffer.getvalue()])
        dataset["PixelData"].is_undefined_length = True
    dataset.update(attributes)
    return dataset


def saved(folder, *datasets):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{one.SOPInstanceUID}.dcm" for one in datasets]
    for path, dataset in zip(paths, datasets, strict=True):
        dataset.save_as(path, enforce_file_format=True)
    return paths


def uids(datasets):
    return sorted(one.SOPInstanceUID for one in datasets)


def files_in(folder):
    return [dcmread(path) for path in sorted(folder.glob("[!.]*"))]


def free_port():
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def certificate(folder, name="archive", address=LOOPBACK):
    """A PEM file with a self-signed certificate and its key."""
    path, key = folder / f"{name}.pem", folder / f"{name}.key"
    request = f"req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN={name}".split()
    names = "-addext", f"subjectAltName=IP:{address}"
    command = ["openssl", *request, *names, "-keyout", key, "-out", path]
    subprocess.run(command, check=True, capture_output=True)
    path.write_text(path.read_text() + key.read_text())
    return str(path)


def has_only_loopback():
    if sys.platform != "linux":
        return False
    links = subprocess.check_output(["ip", "-json", "link", "show", "up"])
    return [link["ifname"] for link in json.loads(links) if link] == ["lo"]


@contextmanager
def _running(command, archive, folder):
    assert has_only_loopback()
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | {"LC_ALL": "C"})
    try:
        deadline = time.monotonic() + 60
        while not is_listening(archive.port):
            assert server.poll() is None, (folder / "log").read_text()
            assert time.monotonic() < deadline
            time.sleep(0.02)
        yield archive
    finally:
        server.kill()
        server.wait()


def orthanc(folder, rights=None, **settings):
    archive = Archive("ORTHANC", LOOPBACK, free_port(), own_port=free_port())
    us = {"AET": archive.own_title, "Host": LOOPBACK, "Port": archive.own_port, **(rights or {})}
    configuration = {
        "StorageDirectory": str(folder / "storage"),
        "IndexDirectory": str(folder / "storage"),
        "SyncStorageArea": False,
        "HttpServerEnabled": False,
        "DicomPort": archive.port,
        "DicomCheckCalledAet": True,
        "UnknownSopClassAccepted": True,
        "DicomModalities": {"us": us},
    }
    (path := folder / "orthanc.json").write_text(json.dumps(configuration | settings))
    return _running([ORTHANC, path], archive, folder)


def dcmqrscp(folder, *options):
    archive = Archive("DCMQR", LOOPBACK, free_port(), own_port=free_port())
    (folder / "storage").mkdir(exist_ok=True)
    (path := folder / "dcmqrscp.cfg").write_text(
        f"NetworkTCPPort = {archive.port}\nMaxPDUSize = 131072\nMaxAssociations = 16\n"
        f"HostTable BEGIN\nus = ({archive.own_title}, {LOOPBACK}, {archive.own_port})\n"
        "HostTable END\nVendorTable BEGIN\nVendorTable END\n"
        f"AETable BEGIN\nDCMQR {folder / 'storage'} RW (500, 1024mb) ANY\nAETable END\n"
    )
    return _running(["dcmqrscp", "--config", path, *options], archive, folder)


class MadeUpArchive:
    """An archive in this process, on loopback. A test replaces a method to make it misbehave."""

    def __init__(
        self, instances=(), services=(FIND, GET, MOVE, uid.EncapsulatedPDFStorage), tls=None
    ):
        self.instances, self.requests, self.delivered, self.stored = list(instances), [], [], []
        self.store_status, self.on_sent = 0, lambda event: None
        self._watch = evt.EVT_DATA_SENT, lambda event: self.on_sent(event)
        self.entity = AE("MADEUP")
        self.entity.require_called_aet = True
        for service in (VERIFICATION, *services):
            self.entity.add_supported_context(service)
        for kind in (*PHOTO_CLASSES, PRIVATE_CLASS):
            self.entity.add_supported_context(kind, ALL_TRANSFER_SYNTAXES, True, True)
        handlers = [
            (evt.EVT_C_FIND, lambda event: self.find(event)),
            (evt.EVT_C_GET, lambda event: self.get(event)),
            (evt.EVT_C_MOVE, lambda event: self.move(event)),
            (evt.EVT_C_STORE, lambda event: self.store(event)),
            (evt.EVT_CONN_OPEN, _send_at_once),
            self._watch,
        ]
        server = self.entity.start_server((LOOPBACK, 0), False, tls, handlers)
        self.archive = Archive("MADEUP", LOOPBACK, server.server_address[1], own_port=free_port())

    def matches(self, request):
        self.requests.append(request)
        skipped = "QueryRetrieveLevel", "SpecificCharacterSet"
        keys = [one for one in request if one.value and one.keyword not in skipped]
        return [one for one in self.instances if all(one.get(k.keyword) == k.value for k in keys)]

    def find(self, event):
        request, answers = event.identifier, {}
        unique = {"STUDY": "Study", "SERIES": "Series", "IMAGE": "SOP"}[request.QueryRetrieveLevel]
        for match in self.matches(request):
            answer = answers[match.get(f"{unique}InstanceUID")] = copy.deepcopy(request)
            answer.update({key.tag: match[key.tag] for key in request if key.tag in match})
        yield from ((0xFF00, answer) for answer in answers.values())

    def get(self, event):
        matches = self.matches(event.identifier)
        yield len(matches)
        for match in matches:
            self.delivered.append(match)
            yield 0xFF00, match

    def move(self, event):
        contexts = [build_context(kind, uid.ExplicitVRLittleEndian) for kind in PHOTO_CLASSES]
        yield LOOPBACK, self.archive.own_port, {"contexts": contexts, "evt_handlers": [self._watch]}
        yield from self.get(event)

    def store(self, event):
        if self.store_status >> 12 in (0, 0xB):
            self.stored.append(event.dataset)
        return self.store_status


def _send_at_once(event):
    event.assoc.dul.socket.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


@contextmanager
def made_up_archives():
    """Yields a function that starts one. All are stopped at the end."""
    started = []

    def start(*arguments, **options):
        started.append(MadeUpArchive(*arguments, **options))
        return started[-1]

    try:
        yield start
    finally:
        for one in started:
            threading.Thread(target=one.entity.shutdown).start()  # It takes half a second.
