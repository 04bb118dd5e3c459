"""Time `maculamap pacs fetch` beside dcmtk's getscu, on a day of 100 patients and 200 photos.

    python tests/benchmarks/archive_speed.py PHOTO [--uncompressed]

It runs itself in a network namespace with only loopback. Each time is a whole command's, and the
median of three turns. Set TCP_NODELAY=1 to tune getscu and the archives, which all use dcmtk.
"""

import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1]))

import archives
from maculamap.archive.sending import send
from maculamap.installation import maculamap_command

PATIENTS, TURNS = 100, 3
GETSCU = "/usr/bin/getscu"
"""pynetdicom puts a program of the same name on the PATH."""


def timed(command, out):
    """Seconds until the first patient's two photos are there, and until the command ends."""
    out.mkdir()
    start, first = time.perf_counter(), None
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        while first is None and child.poll() is None:
            time.sleep(0.01)
            if sum(not path.name.startswith("UNFINISHED") for path in out.iterdir()) >= 2:
                first = time.perf_counter() - start
    whole = time.perf_counter() - start
    assert (count := len(list(out.iterdir()))) == 2 * PATIENTS, f"{command[0]} got {count}"
    shutil.rmtree(out)
    return first, whole


def compare(archive, out, studies, *, jpeg):
    ours = [
        *maculamap_command(),
        "pacs",
        "fetch",
        archive.address,
        "--date=2026-03-04",
        "--out",
        out,
    ]
    getscu = [GETSCU, "-S", "-aet", archive.own_title, "-aec", archive.title, "-od", out]
    getscu += ["-pdu", "131072", *["+xy"] * jpeg, archive.host, str(archive.port)]
    # It cannot search, so it is told every study, and gets them all by one request.
    getscu += ["-k", "QueryRetrieveLevel=STUDY", "-k", "StudyInstanceUID=" + "\\".join(studies)]
    runs = {"pacs fetch": ours, "getscu": getscu}
    times = {name: [] for name in runs}
    for _ in range(TURNS):
        for name, command in runs.items():
            times[name].append(timed(command, out))
    for name, turns in times.items():
        first, whole = map(median, zip(*turns, strict=True))
        print(f"  {name}: {whole:.2f} s, the first patient after {first:.2f} s", flush=True)


def main(path, *, jpeg):
    template = archives.photo(rgb=np.asarray(Image.open(path)), jpeg=jpeg)
    print(f"Each photo has {len(template.PixelData) / 1e6:.1f} MB")
    for server in (archives.orthanc, archives.dcmqrscp):
        options = ["+xy"] * (jpeg and server is archives.dcmqrscp)
        with TemporaryDirectory() as name, server(folder := Path(name), *options) as archive:
            studies = set()
            for number in range(2 * PATIENTS):
                one = archives.photo(f"P{number // 2}", series=number)
                for keyword in (
                    "PatientID",
                    *(f"{x}InstanceUID" for x in ("Study", "Series", "SOP")),
                ):
                    template[keyword] = one[keyword]
                send(archive, template)
                studies.add(one.StudyInstanceUID)
            print(server.__name__)
            compare(archive, folder / "out", sorted(studies), jpeg=jpeg)


if __name__ == "__main__":
    if not archives.has_only_loopback():
        sys.exit(subprocess.call([*archives.ONLY_LOOPBACK, sys.executable, *sys.argv]))
    main(sys.argv[1], jpeg="--uncompressed" not in sys.argv)
